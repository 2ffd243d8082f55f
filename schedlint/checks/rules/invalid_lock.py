"""JOB209: the library will reject or cut one of the lock's values."""

from schedlint.checks import examples, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.invalid is None:
        return None
    return Problem(
        f"the lock on {wording.name(job)} has a value that its library rejects or cuts",
        "The lock cannot be taken as written, so the job does not run.",
        'Write durations as a whole number and one unit, such as "90s" or "10m", and names of 1 to 64 characters.',
        wording.lock_defect(job, lock, lock.invalid),
        cause=lock.invalid.span,
    )


RULE = Rule(
    "JOB209",
    "invalid-lock",
    "error",
    summary="The library will reject or cut a value: a malformed duration, or an empty or over-long name.",
    production="ShedLock reads a method's values on each call, so the application starts and the job throws on every "
    "tick. `schedlint.runtime` raises when the module is imported. A name that is longer than its column is cut or "
    "refused.",
    remedy="Write a duration as a whole number and one of `ms`, `s`, `m`, `h` and `d`. Keep names to 64 characters.",
    flagged=examples.app_with_locks("""
        @scheduler.scheduled_job("interval", minutes=5)
        @locks.singleton("expire-orders", every="five minutes")
        def expire():
            expire_orders()

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.LOCKED,
    check=check,
)
