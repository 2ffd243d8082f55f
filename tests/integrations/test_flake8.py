"""The real flake8, with the plugin as it is installed."""

import subprocess
import sys
from pathlib import Path

import pytest

from schedlint.analysis.discovery import catalogue
from schedlint.flake8_plugin import has_signs, needs_analysis
from tests.command_line import schedlint, write
from tests.projects import write as write_as_is
from tests.properties.test_same_findings import PROJECTS
from tests.shop import CODES, copy_shop, edit, findings

WATCHED = """
import sys
from flake8.main.cli import main
walks = []
sys.setprofile(lambda frame, event, _: event == "call" and frame.f_code.co_name == "analyse_source" and walks.append(1))
main(["--select=JOB", "--jobs=1", "--quiet", "--quiet", *sys.argv[1:]])
print(len(walks), *sorted(name for name in sys.modules if name.startswith(("schedlint.", "tree_sitter", "yaml"))))
"""


def flake8(*arguments, text=None):
    command = [sys.executable, "-m", "flake8", "--isolated", "--select=JOB", "--format=%(path)s %(row)d %(code)s"]
    done = subprocess.run([*command, *arguments], input=text, capture_output=True, text=True)
    assert done.stderr == ""
    return sorted(line.removeprefix("./") for line in done.stdout.splitlines())


def by_check(*arguments):
    return sorted(f"{each['path']} {each['line']} {each['code']}" for each in findings(*arguments))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_shop(tmp_path))
    return tmp_path


def test_every_rules_example_gives_the_findings_of_check_in_parallel(tmp_path, monkeypatch):
    examples = {name: files for name, files in PROJECTS.items() if name.endswith("-flagged") and "app.py" in files}
    expected = []
    for name, files in examples.items():
        found = findings(write_as_is(tmp_path / name, {"schedlint.toml": "", **files}))
        expected += [f"{name}/{each['path']} {each['line']} {each['code']}" for each in found]
    monkeypatch.chdir(tmp_path)
    in_python = sorted(line for line in expected if ".py " in line and "JOB901" not in line)  # flake8 has E999 there
    assert len(in_python) > 20
    assert flake8("--jobs=2", "--schedlint-show-notes") == in_python


def test_standard_input_is_checked_and_not_the_saved_file(shop):
    saved = (shop / "shop/app.py").read_text()
    assert flake8("-", "--stdin-display-name=shop/app.py", text=saved) == by_check()
    changed = "\n" + saved.replace("minute=0)", "minute=0)  # schedlint: ignore[missing-lock]")
    expected = ["shop/app.py 16 JOB401", "shop/app.py 17 JOB101"]
    assert flake8("-", "--stdin-display-name=shop/app.py", text=changed) == expected
    assert {line.split()[0] for line in flake8("-", text=saved)} == {"stdin"}


def test_noqa_the_config_and_the_baseline_apply(shop):
    edit(shop / "shop/app.py", "minutes=15)", "minutes=15)  # noqa: JOB101")
    assert (len(flake8()), len(flake8("--disable-noqa"))) == (2, len(CODES))
    schedlint("check", "--select=JOB1", "--write-baseline")
    assert flake8() == ["shop/app.py 15 JOB401"]
    write(shop, {"schedlint.toml": "ignore = ['JOB4']"})
    assert flake8() == []


def test_a_bad_config_is_reported_and_does_not_end_the_run(shop, monkeypatch):
    monkeypatch.delenv("SCHEDLINT_DEBUG", raising=False)
    write(shop, {"schedlint.toml": "instance = 1", "other.py": "import os"})
    assert flake8("--select=JOB,F") == ["other.py 1 F401", "shop/app.py 1 JOB900"]


def watched(*arguments):
    return subprocess.run([sys.executable, "-c", WATCHED, *arguments], capture_output=True, text=True).stdout.split()


def test_a_file_with_no_job_imports_nothing_else(shop):
    assert watched("shop/prices.py", "shop/carts.py") == ["0", "schedlint.flake8_plugin"]


def test_a_project_is_analysed_once(shop):
    assert watched(".")[0] == "1"


def test_a_file_that_only_calls_a_helper(shop):
    edit(
        shop / "shop/app.py", "scheduler.start()", "def often(f):\n    scheduler.add_job(f, 'cron')\nscheduler.start()"
    )
    write(shop, {"shop/more.py": "from . import app, carts\napp.often(carts.delete_stale_carts)"})
    assert flake8("shop/more.py") == by_check("shop/more.py") == ["shop/more.py 2 JOB101"]


def test_a_scheduler_of_the_projects_own_may_have_any_name(tmp_path):
    write(tmp_path, {"pyproject.toml": "[[tool.schedlint.schedulers]]"})
    assert needs_analysis(tmp_path / "src" / "app.py", "acme.often(sync)")
    assert not needs_analysis(Path("/app.py"), "acme.often(sync)")


def test_every_scheduler_that_we_know_leaves_a_sign():
    unnamed = (form["example"]["code"].replace("job()", "f()") for form in catalogue.forms("python", {}))
    assert [code for code in unnamed if not has_signs(code.replace("(job", "(f").replace(" job", " f"))] == []
