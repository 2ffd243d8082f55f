"""JOB103: a flag picks the instance that runs the job, and none takes over."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Guard, Job


def _is_shared(job: Job, gate: Guard) -> bool:
    if any(guard.scope == "host" for guard in job.guards):
        return False  # a file lock picks one of the workers
    # A host name picks one replica, so only that replica's workers share it.
    return facts.is_replicated(job.copies) if gate.flag else (job.copies.workers or 0) > 1


@each_job
def check(job: Job) -> Problem | None:
    gate = job.guard
    if gate is None or gate.kind != "gate" or job.fires != "every-process" or job.kind == "per-node":
        return None
    switch = f"`{gate.flag.name}`" if gate.flag else "a flag or host name"
    shared = _is_shared(job, gate)
    if shared:
        message = f"{switch} lets {wording.name(job)} run in several processes"
        consequence = f"Every worker that sees the setting runs the job. {wording.harm(job)}"
    else:
        message = f"{switch} picks the instance that runs {wording.name(job)}, and none takes over"
        consequence = "While that instance is down the job does not run. If two get the setting, it runs twice."
    return Problem(
        message,
        consequence,
        f"Run the job on every instance, behind {wording.lock_to_add(job)}.",
        (gate.evidence, wording.scheduled_here(job), *job.copies.evidence),
        confidence=facts.harm_confidence(job),
        severity="error" if shared else "warning",
        cause=gate.span,
    )


RULE = Rule(
    "JOB103",
    "single-instance-gate",
    "error",
    summary="A flag, profile or host name picks one of several like instances, and none takes over when it dies.",
    production="The other instances keep serving while the chosen one is down, so nobody notices that the job has "
    "stopped. That is a warning. It is an error when several workers share the flag, because each of them runs the "
    "job.",
    remedy="Drop the gate and let every instance try for a shared lock. Whichever is alive then runs the job.",
    flagged=examples.app_with_orders(
        """
        if os.environ.get("RUN_SCHEDULER") == "1":
            scheduler.add_job(expire_orders, "interval", minutes=5)
            scheduler.start()
        """,
        "import os\n",
    )
    | examples.ORDERS
    | {
        "compose.yaml": """
            services:
              web-a:
                build: .
                command: gunicorn app:app
                environment: {RUN_SCHEDULER: "1"}
              web-b:
                build: .
                command: gunicorn app:app
        """
    },
    clean=examples.LOCKED,
    check=check,
    extra_runs=True,
    spares_lone_scheduler=False,
    replaces=("missing-lock",),
)
