import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from schedlint.model import Span
from schedlint.report import hosts, lines
from schedlint.report.sarif import to_sarif
from schedlint.report.sources import Sources
from tests.builders import findings, job
from tests.command_line import schedlint
from tests.shop import CODES, copy_shop, edit

ODD = "a,b: 100%0A [x](1) {0} ::error::\n\r\x1b[2J\u2028"
ODD_FINDINGS = findings(job(ODD, span=Span.at(f"{ODD}.py", 1)))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """In a folder of a repository, checked from elsewhere in it."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(copy_shop(tmp_path / "my süß shop") / "deploy")
    return tmp_path / "my süß shop"


def test_concise(shop, monkeypatch):
    monkeypatch.chdir(shop)
    first, *_, last = schedlint("check", "--format=concise").out.splitlines()
    assert re.fullmatch(r"shop/app.py:15:1: error\[JOB101 missing-lock\]: `charge_renewals` .*", first)
    assert last.startswith("Checked 3 jobs")


def test_statistics(shop):
    result = schedlint("check", shop, "--statistics", "--quiet")
    assert result == (1, "2  JOB101  missing-lock\n1  JOB401  missing-idempotency-key\n", "")
    assert schedlint("check", shop, "--statistics", "--format=sarif").status == 2


def test_github(shop):
    commands = schedlint("check", shop, "--format=github").out.splitlines()
    assert [command.split()[0] for command in commands] == ["::error", "::error", "::warning"]
    assert commands[0].startswith("::error file=my süß shop/shop/app.py,line=15,endLine=15,title=JOB101 missing-lock::")
    assert "%0A  my süß shop/deploy/web.yaml:6  3 replicas%0A" in commands[0]


def test_gitlabs_fingerprints_are_distinct_and_survive_moved_lines(shop):
    before = schedlint("check", shop, "--format=gitlab").json
    assert before[0]["location"] == {"path": "my süß shop/shop/app.py", "lines": {"begin": 15}}
    assert [item["severity"] for item in before] == ["critical", "critical", "minor"]
    edit(shop / "shop/app.py", "app = Flask", "\napp = Flask")
    after = schedlint("check", shop, "--format=gitlab").json
    assert [item["fingerprint"] for item in after] == [item["fingerprint"] for item in before]
    assert len(set(hosts.fingerprints(ODD_FINDINGS * 2, ""))) == 2


def test_sarif_has_what_code_scanning_requires(shop):
    assert schedlint("check", shop, "--format=sarif", "-o", "out/report.sarif") == (1, "", "")
    (run,) = json.loads(Path("out/report.sarif").read_bytes())["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(0 < len(rule[key]["text"]) <= 1024 for rule in rules for key in ("shortDescription", "fullDescription"))
    assert [rules[result["ruleIndex"]]["id"] for result in run["results"]] == CODES
    result = run["results"][0]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20s%C3%BC%C3%9F%20shop/shop/app.py"
    assert place["region"] == {"startLine": 15, "startColumn": 1, "endLine": 15, "endColumn": 61}
    linked = [int(number) for number in re.findall(r"\]\((\d+)\)", result["message"]["text"])]
    assert linked == [related["id"] for related in result["relatedLocations"]] == [1, 2, 3, 4]


@pytest.mark.parametrize(("form", "expected"), [("gitlab", "[]\n"), ("github", "")])
def test_a_clean_report(shop, form, expected):
    assert schedlint("check", shop, "--ignore=ALL", f"--format={form}") == (0, expected, "")


def test_the_projects_text_stays_text_in_annotations():
    (command,) = hosts.github(ODD_FINDINGS, "")
    properties, _, message = command.removeprefix("::warning ").removeprefix("::error ").partition("::")
    values = dict(pair.split("=") for pair in properties.split(","))
    assert command.isprintable()
    assert list(values) == ["file", "line", "endLine", "title"]
    assert unquote(values["file"]).startswith("a,b: 100%0A [x](1) {0} ::error::")
    assert "`a,b: 100%0A [x]" in unquote(message)


def test_the_projects_text_stays_text_in_sarif_and_concise(tmp_path):
    (result,) = json.loads(to_sarif(ODD_FINDINGS, "", Sources(tmp_path)))["runs"][0]["results"]
    assert r"\[x\](1) {{0}}" in result["message"]["text"]
    assert unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) == f"{ODD}.py"
    assert all(map(str.isprintable, lines.concise(ODD_FINDINGS, Sources(tmp_path))))
