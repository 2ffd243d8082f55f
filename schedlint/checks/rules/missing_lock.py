"""JOB101: a singleton fires in every process and nothing guards it."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    if not facts.is_exposed_singleton(job) or job.guards:
        return None
    lock, per_node = wording.lock_to_add(job), wording.annotation(job, "per-node")
    if job.verdict.confidence == "high":
        advice = f"Add {lock}. If each process needs its own run, mark it {per_node}."
    else:  # a lock on a per-node job loses data, so the doubt comes first
        advice = f"If each process needs its own run, mark it {per_node}; otherwise add {lock}."
    caveat = f" The lock has to be placed by hand: {job.unfixable}." if job.unfixable else ""
    return Problem(
        f"{wording.name(job)} runs in {wording.processes(job)} and takes no lock",
        f"{wording.extra_runs(job)} {wording.harm(job)}",
        advice + caveat,
        (wording.scheduled_here(job), *wording.work(job), *job.copies.evidence),
        confidence=job.verdict.confidence,
        fixable=facts.can_add_lock(job),
    )


RULE = Rule(
    "JOB101",
    "missing-lock",
    "error",
    summary="A singleton fires in every process and nothing guards it.",
    production="A scheduler inside an application starts in every worker of every replica. With 3 replicas of 4 "
    "workers, the nightly invoice run happens 12 times, and the copies race over the same rows.",
    remedy="Take a lock in a store that all copies share, and hold it long enough to turn the late ones away. Or move "
    "the scheduler to a process of its own, with one replica and no overlap on deploy. If each process does need its "
    "own run, say so with a `schedlint: per-node` comment.",
    ways_out={
        "APScheduler": "`max_instances` and `coalesce` act within one process, so they do not help.",
        "Quartz": "Or give Quartz a JDBC job store and set `org.quartz.jobStore.isClustered=true`.",
        "Spring": "The annotation needs `@EnableSchedulerLock` and a `LockProvider` bean.",
    },
    flagged=examples.app_with_orders("""
        scheduler.add_job(expire_orders, "interval", minutes=5)
        scheduler.start()
    """)
    | examples.ORDERS
    | examples.WEB,
    clean=examples.LOCKED,
    check=check,
    extra_runs=True,
)
