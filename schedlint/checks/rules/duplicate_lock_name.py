"""JOB207: different work shares one lock name."""

from collections import defaultdict
from collections.abc import Iterator

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Evidence, Guard, Job, Project


def check(project: Project) -> Iterator[Problem]:
    users: dict[tuple[str, str | None, str], list[tuple[Job, Guard]]] = defaultdict(list)
    for job in project.jobs:
        for lock in job.guards:
            if lock.name and not lock.keyed and facts.guards_one_run(lock) and facts.turns_rivals_away(lock):
                users[job.service, lock.store, lock.name].append((job, lock))
    for cause, sharers in users.items():
        distinct = {_work(job): (job, lock) for job, lock in sharers}
        for job, lock in sharers:
            rival = next((pair for work, pair in distinct.items() if work != _work(job)), None)
            if rival or (job.per_item and _differs_by_item(job)):
                yield _problem(job, lock, rival)._replace(job=job, cause=cause)


def _differs_by_item(job: Job) -> bool:
    """By its arguments or, for a method or closure, by what it is bound to."""
    name = job.id.rpartition("::")[2]
    return bool(job.arguments) or "." in name or "<lambda>" in name


def _work(job: Job) -> tuple[object, str]:
    """The same call on two schedules is one piece of work, and is right to share a lock."""
    return job.definition or job.target or job.span, job.arguments


def _problem(job: Job, lock: Guard, rival: tuple[Job, Guard] | None) -> Problem:
    evidence: tuple[Evidence, ...] = (lock.evidence, wording.scheduled_here(job))
    if rival:
        evidence += (rival[1].evidence, wording.scheduled_here(rival[0]))
    if rival and (rival[0].target, rival[0].definition) != (job.target, job.definition):
        message = f"{wording.name(job)} and {wording.name(rival[0])} share the lock name `{lock.name}`"
        advice = "Give each job a name of its own."
    else:
        message = f"{wording.name(job)} is scheduled with different arguments under one lock name, `{lock.name}`"
        advice = "Make the arguments part of the name."
    return Problem(message, "When their ticks meet, one wins the lock and the other is skipped.", advice, evidence)


_BODY = """
        @scheduler.scheduled_job("interval", minutes=5)
        @locks.singleton("expire-orders", every="5m")
        def expire():
            expire_orders()

        @scheduler.scheduled_job("interval", hours=1)
        @locks.singleton("%s", every="1h")
        def purge():
            with psycopg.connect(os.environ["DATABASE_URL"]) as db:
                db.execute("DELETE FROM orders WHERE state = 'expired'")

        scheduler.start()
"""
_IMPORTS = "import os\nimport psycopg\n"

RULE = Rule(
    "JOB207",
    "duplicate-lock-name",
    "warning",
    summary="Different jobs, or one job with different arguments, share a lock name.",
    production="One job starves the other. A nightly job that shares its name with a frequent one may never run.",
    remedy="Give each job its own name, and add the arguments to the name of a job that is registered per tenant or "
    "row. If the jobs are meant to exclude each other, ignore the rule and say why.",
    flagged=examples.app_with_locks(_BODY % "expire-orders", _IMPORTS) | examples.ORDERS,
    clean=examples.app_with_locks(_BODY % "purge-orders", _IMPORTS),
    check=check,
)
