"""JOB302: the hold is longer than the lease."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job
from schedlint.model.duration import describe_duration


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    hold, lease = lock.hold, lock.lease
    if hold is None or hold.seconds is None or lease is None or lease.seconds is None:
        return None
    if hold.seconds <= lease.seconds or (lock.every and lock.every.seconds == job.schedule.period_s):
        return None
    least, most = describe_duration(hold.seconds), describe_duration(lease.seconds)
    return Problem(
        f"the lock on {wording.name(job)} is to be held for at least {least}, but at most {most}",
        "The lock library rejects these times, so the job never runs.",
        f"Raise the lease to {least} or more, or shorten the hold.",
        (wording.scheduled_here(job), wording.lock_time(hold, "at least"), wording.lock_time(lease, "at most")),
        fixable=facts.can_repair_times(job, lock),
    )


_BODY = """
        @scheduler.scheduled_job("interval", minutes=5)
        @locks.singleton("expire-orders", lock_at_most_for="%s", lock_at_least_for="270s")
        def expire():
            expire_orders()

        scheduler.start()
"""

RULE = Rule(
    "JOB302",
    "hold-exceeds-lease",
    "error",
    summary="The hold is longer than the lease, which ShedLock and `schedlint.runtime` reject.",
    production="ShedLock throws on every tick while the application stays up. `schedlint.runtime` raises on import. "
    "Often only one of the two times is written on the job, and the other is an inherited default.",
    remedy="Make the lease (`lockAtMostFor`) at least as long as the hold (`lockAtLeastFor`).",
    flagged=examples.app_with_locks(_BODY % "2m") | examples.ORDERS,
    clean=examples.app_with_locks(_BODY % "10m"),
    check=check,
)
