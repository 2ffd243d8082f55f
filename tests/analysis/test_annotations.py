import pytest

from schedlint.model import Declaration, Span
from tests.projects import analysed, only_job

APP = """
from apscheduler.schedulers.background import BackgroundScheduler
scheduler = BackgroundScheduler()

{above}
def work():  {head}
    {first}
    vendor.sync()
    {later}

{before_call}
scheduler.add_job(
    work,  {in_call}
    "interval",
    minutes=5,
)
scheduler.start()
"""


def app(**comments):
    return APP.format(**dict.fromkeys(("above", "head", "first", "later", "before_call", "in_call"), "") | comments)


@pytest.mark.parametrize("place", ["above", "head", "first", "before_call", "in_call"])
def test_a_comment_on_the_job_or_its_registration(tmp_path, place):
    job = only_job(tmp_path, app(**{place: "# schedlint: singleton as the vendor asks"}))
    assert (job.kind, job.verdict.declared) == ("singleton", True)


@pytest.mark.parametrize("comments", [{"later": "# schedlint: singleton"}, {"first": "'# schedlint: singleton'"}])
def test_elsewhere_it_says_nothing(tmp_path, comments):
    assert only_job(tmp_path, app(**comments)).kind == "unclear"


def test_several_in_one_comment(tmp_path):
    job = only_job(tmp_path, app(above="#schedlint:per-node, idempotent, worst-case=4m because of the export"))
    assert (job.kind, job.idempotent, job.worst_case.seconds) == ("per-node", True, 240)


def test_a_comment_outranks_the_config(tmp_path):
    configured = (("w*", Declaration(Span.at("schedlint.toml", 1), "singleton", idempotent=True)),)
    job = only_job(tmp_path, app(head="# schedlint: per-node"), declarations=configured)
    assert (job.kind, job.idempotent) == ("per-node", True)


@pytest.mark.parametrize(
    ("comment", "rules"),
    [
        ("# schedlint: ignore[missing-lock, JOB401] agreed", ("missing-lock", "JOB401")),
        ("# noqa: E501, JOB101", ("JOB101",)),
    ],
)
def test_ignores_name_their_job(tmp_path, comment, rules):
    (ignore,) = analysed(tmp_path, app(head=comment)).ignores
    assert (ignore.rules, ignore.jobs) == (rules, ("app.py::work",))


def test_another_linters_noqa_is_not_ours(tmp_path):
    assert analysed(tmp_path, app(head="# noqa: E501")).ignores == ()
