"""JOB205: a process can release a lock that it does not own."""

from schedlint.checks import examples, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.unsafe_release is None:
        return None
    return Problem(
        f"{wording.name(job)} can release a lock that another process holds",
        "The rightful holder is still working when its lock disappears, so a further run starts beside it.",
        "Release only after winning, and only if the lock still carries this run's own token. Or let it expire.",
        wording.lock_defect(job, lock, lock.unsafe_release),
        cause=lock.unsafe_release.span,
    )


RULE = Rule(
    "JOB205",
    "unsafe-release",
    "warning",
    summary="A process can release a lock that it does not own.",
    production="A slow run outlives its lock, a second process takes it, and the first then deletes it. A release in a "
    "`finally` block that losers also reach does the same on every tick.",
    remedy="Store a token of the run's own in the lock, and compare and delete in one step, as lock libraries do. For "
    "a scheduled job it is often simpler never to release, and to let the lock expire just before the next tick.",
    flagged=examples.app_with_redis("""
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            if store.set("lock:expire", "1", nx=True, ex=60):
                try:
                    expire_orders()
                finally:
                    store.delete("lock:expire")

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.HELD_IN_REDIS,
    check=check,
)
