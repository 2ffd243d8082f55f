"""Each rule's own examples, through the real `check`."""

from pathlib import Path

import pytest

from schedlint.checks import rules
from schedlint.checks.catalog import RULES
from schedlint.report.pages import manual
from tests.command_line import schedlint, write

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


def report(root, files):
    return schedlint("check", "--format", "json", "--root", write(root, files)).json


@each_rule
def test_the_flagged_example_is_reported(rule, tmp_path):
    assert rule.name in [finding["rule"] for finding in report(tmp_path, rule.flagged)["findings"]]


@each_rule
def test_the_clean_example_has_a_job_and_no_finding(rule, tmp_path):
    result = report(tmp_path, {**rule.flagged, **rule.clean})
    assert result["jobs"]
    assert [finding["message"] for finding in result["findings"]] == []


def test_every_rule_file_is_listed_in_code_order():
    files = {path.stem for path in Path(rules.__file__).parent.glob("[a-z]*.py")}
    assert {rule.name.replace("-", "_") for rule in RULES} == files
    assert [rule.code for rule in RULES] == sorted({rule.code for rule in RULES})


def test_the_manual_is_up_to_date():
    page = Path(__file__).parents[2] / "docs" / "rules.md"
    assert page.read_text(encoding="utf-8") == manual(RULES), "run scripts/document_rules.py"
