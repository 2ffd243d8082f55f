"""JOB203: losers wait and then run the job in turn."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.blocks is None or not facts.guards_one_run(lock) or job.kind == "per-node":
        return None
    if any(guard.kind in ("leader", "claim") for guard in job.guards):
        return None
    # Under a central scheduler one copy fires, so a wait only puts overlapping runs in order.
    repeats = job.fires == "every-process"
    return Problem(
        f"the processes that lose the lock on {wording.name(job)} wait, and then run it too",
        f"The runs take turns, but none is skipped. {wording.extra_runs(job)}"
        if repeats
        else "When a run is slow, later ones queue up behind it and each ties up a worker.",
        "Try for the lock without waiting, skip the run when it is taken, and hold it past the last rival's tick.",
        (*wording.lock_defect(job, lock, lock.blocks), *job.copies.evidence),
        confidence="high" if repeats else "low",
        cause=lock.blocks.span,
    )


RULE = Rule(
    "JOB203",
    "blocking-lock",
    "warning",
    summary="Losers wait and then run the job in turn.",
    production="Most lock libraries wait by default. Three replicas then run the job three times, one after another.",
    remedy="Try once without waiting (`blocking=False`, `pg_try_advisory_lock`, `tryLock()`), and skip the run on "
    "failure.",
    flagged=examples.app_with_redis("""
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            with store.lock("lock:expire", timeout=270):
                expire_orders()

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.HELD_IN_REDIS,
    check=check,
)
