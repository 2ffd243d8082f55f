"""JOB206: the work is handed on and outlives the lock."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.outlived is None or not facts.guards_one_run(lock):
        return None
    return Problem(
        f"{wording.name(job)} releases its lock while its work is still running",
        "The lock covers only the hand-over, so the next run can start beside the unfinished one.",
        "Wait for the work before returning, or take the lock inside the code that does it.",
        wording.lock_defect(job, lock, lock.outlived),
        cause=lock.outlived.span,
    )


RULE = Rule(
    "JOB206",
    "lock-released-early",
    "warning",
    summary="The work is handed to a thread, task or publisher and outlives the lock.",
    production="The locked function returns within milliseconds and the lock goes with it. The real work runs "
    "unguarded.",
    remedy="Do the work in the locked function, wait for it there, or move the lock to where the work is done.",
    ways_out={"Spring": "An `@Async` method and a `subscribe()` both return at once."},
    flagged=examples.app_with_locks(
        """
        @scheduler.scheduled_job("cron", minute=0)
        @locks.singleton("expire-orders", lock_at_most_for="10m")
        def expire():
            threading.Thread(target=expire_orders).start()

        scheduler.start()
        """,
        "import threading\n",
    )
    | examples.ORDERS,
    clean=examples.LOCKED,
    check=check,
)
