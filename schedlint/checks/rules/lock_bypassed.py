"""JOB201: the lock is written but not in force."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    lock = next((guard for guard in job.guards if guard.bypassed), None)
    if lock is None or lock.bypassed is None:
        return None
    if job.language == "python":
        advice = "Put the lock's decorator below the scheduler's, so that the scheduler is given the locked function."
    else:
        advice = (
            "Enable ShedLock with `@EnableSchedulerLock`, and lock the scheduled method itself or one of another bean."
        )
    return Problem(
        f"the lock on {wording.name(job)} is never taken",
        f"{wording.extra_runs(job)} {wording.harm(job)}",
        advice,
        (*wording.lock_defect(job, lock, lock.bypassed), *job.copies.evidence),
        confidence="low" if job.kind == "per-node" else "high",
        fixable=facts.can_enforce(job, lock),
    )


RULE = Rule(
    "JOB201",
    "lock-bypassed",
    "error",
    summary="The lock is written but not in force.",
    production="The code reads as locked and every replica runs the job. A scheduler's decorator registers the "
    "function as it is at that point, without the decorators above. Spring applies a lock only to calls that pass its "
    "proxy, and only once ShedLock is enabled.",
    remedy="In Python, put the lock below the scheduler's decorator. In Spring, add `@EnableSchedulerLock`, and put "
    "`@SchedulerLock` on the scheduled method or on an overridable method of another bean.",
    flagged=examples.app_with_locks("""
        @locks.singleton("expire-orders", every="5m")
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            expire_orders()

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.LOCKED,
    check=check,
    replaces=("missing-lock",),
)
