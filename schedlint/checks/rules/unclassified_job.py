"""JOB110: an unguarded job's kind is unclear."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    if job.kind != "unclear" or job.fires != "every-process" or facts.has_cluster_guard(job):
        return None
    if job.verdict.mixed:
        advice = "Split it: one job for the process's own state, and a locked one for the shared work."
    else:
        advice = f"Mark it {wording.annotation(job, 'singleton')} or {wording.annotation(job, 'per-node')}."
    return Problem(
        f"cannot tell whether {wording.name(job)} should run once or in every process: {job.verdict.reason}",
        wording.extra_runs(job),
        advice,
        (wording.scheduled_here(job), *job.verdict.evidence),
        confidence="low",
    )


_BODY = """
        @scheduler.scheduled_job("interval", hours=1)%s
        def tidy():
            subprocess.run(["./tidy.sh"], check=True)

        scheduler.start()
"""

RULE = Rule(
    "JOB110",
    "unclassified-job",
    "note",
    summary="An unguarded job's kind is unclear.",
    production="The job runs in every process. That is right if it looks after the process's own state, and wrong if "
    "it changes shared state. The code does not show which, or shows both.",
    remedy="Say which with a `schedlint: singleton` or `schedlint: per-node` comment, or in the config. Split a job "
    "that does both kinds of work.",
    flagged=examples.flask_app(_BODY % "", "import subprocess\n"),
    clean=examples.flask_app(_BODY % "  # schedlint: per-node clears this host's scratch disk", "import subprocess\n"),
    check=check,
)
