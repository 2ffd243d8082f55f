"""JOB208: the lock's name differs between processes."""

from schedlint.checks import examples, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    # A per-node job is right to have a lock of its own in each process.
    if lock.unstable_name is None or job.kind == "per-node":
        return None
    return Problem(
        f"the name of the lock on {wording.name(job)} differs between processes",
        f"Each process wins a lock of its own, so none is turned away. {wording.harm(job)}",
        "Use a fixed name, or one built only from the job's arguments and the business date.",
        (*wording.lock_defect(job, lock, lock.unstable_name), *job.copies.evidence),
        cause=lock.unstable_name.span,
    )


RULE = Rule(
    "JOB208",
    "unstable-lock-name",
    "error",
    summary="The lock's name differs between processes.",
    production="A name that holds a process id, host name, random value or the current time is a different lock in "
    "each process, so all of them win. Python's `hash()` of a string also differs in each interpreter.",
    remedy="Use a fixed name. The job's arguments and the business date are safe to add. Put the process's identity in "
    "the lock's value.",
    flagged=examples.app_with_redis("""
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            if store.set(f"lock:expire:{os.getpid()}", "1", nx=True, ex=270):
                expire_orders()

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.HELD_IN_REDIS,
    check=check,
)
