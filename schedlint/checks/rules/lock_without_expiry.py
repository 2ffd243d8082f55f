"""JOB204: a crash leaves the lock held for ever."""

from schedlint.checks import examples, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.never_expires is None:
        return None
    return Problem(
        f"the lock on {wording.name(job)} never expires",
        "If the holder is killed mid-run, the lock stays taken and the job never runs again until someone deletes it.",
        "Set an expiry longer than the slowest run, in the same command that takes the lock.",
        wording.lock_defect(job, lock, lock.never_expires),
        cause=lock.never_expires.span,
    )


RULE = Rule(
    "JOB204",
    "lock-without-expiry",
    "error",
    summary="A crash leaves the lock held for ever.",
    production="A killed process runs no `finally` block. Its lock stays, every later tick skips, and nothing fails. "
    "Locks that are bound to a connection or renewed by a watchdog do expire, and are not reported.",
    remedy="Give the lock an expiry in the command that takes it. A separate command leaves a gap for the crash.",
    flagged=examples.app_with_redis("""
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            if store.setnx("lock:expire", "1"):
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
