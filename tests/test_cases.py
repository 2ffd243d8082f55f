"""Small model-labelled projects, many retelling a public bug report, each with the rules that must and must not fire."""

import json
from pathlib import Path

import pytest

from schedlint.analysis import analyse
from schedlint.checks import check
from schedlint.model import Settings

CASES = sorted((Path(__file__).parents[1] / "fixtures" / "cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    expect = json.loads((case / "expect.json").read_text())
    settings = Settings(root=case, exclude=("expect.json",))
    project = analyse(settings)
    raised = {finding.rule for finding in check(project, settings) if finding.severity != "note"}
    assert project.jobs
    assert raised >= set(expect["must"])
    assert not (raised if expect.get("clean") else raised & set(expect["must_not"]))
