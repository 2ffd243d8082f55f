"""Each way to install schedlint, into a new environment outside the checkout."""

import json
import re
import shutil
import sys

import pytest
import yaml

from tests.integrations.support import run
from tests.shop import CODES, REPOSITORY, copy_shop

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_bytes())


@pytest.fixture(scope="module")
def built(published, tmp_path_factory):
    source = shutil.copytree(published, tmp_path_factory.mktemp("built") / "source")
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    return source / "dist"


@pytest.mark.slow
@pytest.mark.parametrize("way", ["*.whl", "*.tar.gz", "git"])
def test_an_installation_checks_fixes_and_advises(request, published, tmp_path, way):
    source = f"git+{published.as_uri()}" if way == "git" else next(request.getfixturevalue("built").glob(way))
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    run(sys.executable, "-m", "pip", "--python", "env", "install", "--quiet", source, cwd=tmp_path)
    program, shop = tmp_path / "env/bin/schedlint", copy_shop(tmp_path / "shop")

    assert re.findall(r"\[(JOB\d+)", run(program, "check", cwd=shop, expect=1)) == CODES
    assert "charge_renewals" in run(program, "advise", "--format=html", cwd=shop)
    run(program, "fix", cwd=shop)
    assert re.findall(r"\[(JOB\d+)", run(program, "check", cwd=shop, expect=1)) == ["JOB401"]
    assert (f"schedlint @ {source}" in (shop / "requirements.txt").read_text()) == (way == "git")


@pytest.mark.slow
def test_the_github_actions_scripts(published, tmp_path):
    """Each script as a runner calls it, with the expressions in its `env` filled in."""
    copy_shop(tmp_path / "work/my shop")
    given = {"path": "my shop", "args": "--ignore JOB4 --exclude *.txt", "sarif-file": "out/a.sarif"}
    values = {f"inputs.{name}": value for name, value in given.items()}
    values["steps.python.outputs.python-path"] = sys.executable
    action = shutil.copytree(published, tmp_path / "action")
    runner = {"RUNNER_TEMP": tmp_path, "RUNNER_OS": "Linux", "GITHUB_ACTION_PATH": action}
    for step, status in zip(ACTION["runs"]["steps"][1:], (0, 1), strict=True):
        env = {name: values[text.strip("${} ")] for name, text in step["env"].items()}
        log = run("bash", "-eo", "pipefail", "-c", step["run"], cwd=tmp_path / "work", expect=status, **runner, **env)
    assert [line.partition(",")[0] for line in log.splitlines()] == [
        "::error file=my shop/shop/app.py",
        "::warning file=my shop/shop/app.py",
    ]
    assert len(json.loads((tmp_path / "work/out/a.sarif").read_bytes())["runs"][0]["results"]) == 2


def test_the_action_and_the_manuals_snippets_fit_their_hosts_schemas(tmp_path):
    manual = (REPOSITORY / "docs/integrations.md").read_text(encoding="utf-8")
    files = {"github-actions": REPOSITORY / "action.yml"}
    for schema, name in (("github-workflows", ".github/workflows/schedlint.yml"), ("gitlab-ci", ".gitlab-ci.yml")):
        files[schema] = tmp_path / f"{schema}.yml"
        files[schema].write_text(re.search(rf"(?s)```yaml\n# {name}\n(.*?)```", manual)[1], encoding="utf-8")
    for schema, path in files.items():
        run(sys.executable, "-m", "check_jsonschema", f"--builtin-schema=vendor.{schema}", path, cwd=tmp_path)
