"""JOB304: the job can outlast its lease."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job
from schedlint.model.duration import describe_duration


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    lease, worst = lock.lease, job.worst_case
    if not facts.guards_one_run(lock) or lock.renews or lease is None or lease.seconds is None or worst is None:
        return None
    if worst.seconds <= lease.seconds:
        return None
    longest, most = describe_duration(worst.seconds), describe_duration(lease.seconds)
    return Problem(
        f"{wording.name(job)} can run for {longest}, but its lock expires after {most}",
        "A slow run loses its lock without being told, and the next tick starts a second run beside it.",
        f"Make the lease longer than {longest}, or renew it while the job runs.",
        (wording.scheduled_here(job), wording.lock_time(lease, "expires after"), worst.evidence),
        fixable=facts.can_repair_times(job, lock),
    )


_BODY = """
        @scheduler.scheduled_job("cron", minute=0)  # schedlint: worst-case=20m
        def expire():
            if store.set("lock:expire", "1", nx=True, ex=%d):
                expire_orders()

        scheduler.start()
"""

RULE = Rule(
    "JOB304",
    "lease-too-short",
    "warning",
    summary="Without renewal, the job can outlast its lease.",
    production="The lock expires under a running job, and another process starts the same work. It happens on the "
    "slowest day, when there is most to do. The job's own sleeps and time limits count, and so does a "
    "`schedlint: worst-case=20m` comment.",
    remedy="Make the lease longer than the worst case, or use a lock that renews itself.",
    ways_out={
        "Celery": "Keep the task's `time_limit` below the lease.",
        "Spring": "ShedLock's `KeepAliveLockProvider` renews a lease.",
    },
    flagged=examples.app_with_redis(_BODY % 300) | examples.ORDERS,
    clean=examples.app_with_redis(_BODY % 1800),
    check=check,
)
