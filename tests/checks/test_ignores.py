import pytest

from schedlint.checks.catalog import enabled_rules
from schedlint.model import Copies, Ignore
from tests.builders import BEAT, CHARGE, UNCLEAR, at, findings, job, verdicts

LOCK, UNUSED = "error missing-lock", "warning unused-ignore"


def on_job(*rules, line=9, noqa=False):
    return [Ignore(at(line), rules, ("app.py::sync",), noqa)]


@pytest.mark.parametrize(
    ("ignores", "expected"),
    [
        (on_job("missing-lock"), []),
        (on_job("job101"), []),
        (on_job(), []),
        (on_job("missing-lock", "local-lock"), [UNUSED]),
        (on_job("local-lock"), [LOCK, UNUSED]),
        (on_job("local-lock", "unused-ignore"), [LOCK]),
        (on_job("E501", "JOB101", noqa=True), []),
        (on_job("E501", noqa=True), [LOCK]),
        (on_job("JOB102", noqa=True), [LOCK, UNUSED]),
        (on_job(noqa=True, line=10), []),
        (on_job(noqa=True, line=20), [LOCK]),
        ([Ignore(at(20), ("missing-lock",))], []),
        ([Ignore(at(10, "other.py"), ("missing-lock",))], [LOCK, UNUSED]),
    ],
)
def test_what_a_comment_hides(ignores, expected):
    assert verdicts(job(), ignores=ignores) == expected


def test_a_comment_is_judged_only_if_its_rule_ran():
    assert verdicts(job(), ignores=on_job("local-lock"), ignore=("JOB1",)) == []


def test_hiding_a_note_is_a_use():
    assert verdicts(job(verdict=UNCLEAR), ignores=on_job("unclassified-job")) == []


def test_a_misspelt_rule_names_the_nearest():
    assert "did you mean `missing-lock`" in findings(job(), ignores=on_job("mising-lock"))[1].message


def test_a_comment_on_one_job_leaves_the_others_in_a_shared_finding():
    jobs = [job(name, line, scheduler=BEAT, copies=Copies(3)) for name, line in (("sync", 10), ("bill", 11))]
    assert [finding.jobs for finding in findings(*jobs, ignores=on_job("JOB104"))] == [("app.py::bill",)]


def test_selection():
    assert verdicts(job(effects=(CHARGE,)), select=("JOB4",)) == ["error missing-idempotency-key"]
    assert enabled_rules(("JOB9", "JOB101"), ("JOB1", "unused-ignore")) == {"missing-lock", "unreadable-file"}
    assert enabled_rules(("JOB101",), ("missing-lock",)) == set()
