"""JOB102: a singleton's only guard spans one process or host."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    if not facts.is_exposed_singleton(job) or not job.guards or facts.has_cluster_guard(job):
        return None
    lock = max(job.guards, key=lambda guard: guard.scope == "host")
    per_host = lock.scope == "host"
    one_host = per_host and job.copies.steady is not None and job.copies.steady == job.copies.workers
    if one_host:
        runs = "One instance runs today. That is safe until you scale or deploy."
    elif per_host:
        runs = f"Each replica wins its own copy of the lock and runs the job. {wording.harm(job)}"
    else:
        runs = f"Each process wins its own copy of the lock. {wording.extra_runs(job)} {wording.harm(job)}"
    return Problem(
        f"{wording.name(job)} is guarded only within one {'host' if per_host else 'process'}",
        runs,
        f"Use a lock that all replicas share, such as {wording.lock_to_add(job)}.",
        (wording.scheduled_here(job), lock.evidence, *wording.work(job), *job.copies.evidence),
        confidence=job.verdict.confidence,
        severity="warning" if one_host else None,
        fixable=facts.can_add_lock(job),
    )


RULE = Rule(
    "JOB102",
    "local-lock",
    "error",
    summary="A singleton's only guard spans one process or host.",
    production="A thread lock, `synchronized` or an in-memory cache exists once per process, and a file lock once per "
    "host. Each replica wins its own and runs the job. On one machine everything looks right.",
    remedy="Keep the lock in a store that every replica reaches: the application's database, or Redis.",
    flagged=examples.app_with_orders(
        """
        running = threading.Lock()

        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            with running:
                expire_orders()

        scheduler.start()
        """,
        "import threading\n",
    )
    | examples.ORDERS
    | examples.WEB,
    clean=examples.LOCKED,
    check=check,
    extra_runs=True,
    replaces=("missing-lock",),
)
