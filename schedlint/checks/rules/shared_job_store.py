"""JOB105: several schedulers share a persistent store that does not coordinate them."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    store = job.scheduler.persistent_store
    if store is None or job.fires != "every-process" or facts.has_cluster_guard(job):
        return None
    return Problem(
        f"{job.scheduler.title} starts in {wording.processes(job)} on one job store, which does not coordinate them",
        f"The schedulers race for each due job, so it runs more than once or is missed. {wording.harm(job)}",
        f"Start the scheduler in one process only, or add {wording.lock_to_add(job)}.",
        (wording.scheduled_here(job), store, *job.copies.evidence),
        confidence=facts.harm_confidence(job),
        cause=store.span,
        fixable=facts.can_add_lock(job),
    )


RULE = Rule(
    "JOB105",
    "shared-job-store",
    "error",
    summary="Several schedulers share a persistent store that does not coordinate them.",
    production="A job store in the database looks like coordination, but it only remembers the jobs. Each scheduler "
    "reads the due job and runs it before any of them has written the next run time.",
    remedy="Run one scheduler against the store, or keep the schedule in memory and lock each job.",
    ways_out={
        "APScheduler": "APScheduler 3 does not support sharing a job store between processes.",
        "Quartz": "Or set `org.quartz.jobStore.isClustered=true`.",
    },
    flagged=examples.app_with_orders(
        """
        scheduler.add_jobstore(SQLAlchemyJobStore(url=os.environ["DATABASE_URL"]))
        scheduler.add_job(expire_orders, "interval", minutes=5, id="expire", replace_existing=True)
        scheduler.start()
        """,
        "import os\nfrom apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore\n",
    )
    | examples.ORDERS
    | examples.WEB,
    clean=examples.LOCKED,
    check=check,
    extra_runs=True,
    replaces=("missing-lock",),
)
