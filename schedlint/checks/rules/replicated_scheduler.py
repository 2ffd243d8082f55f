"""JOB104: a central scheduler runs more than once."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Guard, Job


def _is_deduplicated(job: Job, guard: Guard) -> bool:
    if facts.guards_one_run(guard):
        return facts.turns_rivals_away(guard) and facts.stops_repeats(job, guard)
    return guard.kind in ("lock", "leader", "claim")


@each_job
def check(job: Job) -> Problem | None:
    copies, title = job.copies, job.scheduler.title
    if job.scheduler.coordination != "central" or any(_is_deduplicated(job, guard) for guard in job.guards):
        return None
    if facts.is_replicated(copies):
        message = f"{title} runs in {copies.steady or 'several'} processes, and each one fires every job"
        advice = "Run it in a process of its own, with one replica."
    elif copies.overlap:
        message = f"{title} runs twice during a deploy"
        advice = "Stop the old process before the new one starts: on Kubernetes, `strategy: {type: Recreate}`."
    elif (copies.peak or 0) > 1:
        message = f"{title} can be scaled to {copies.peak} processes, and each one fires every job"
        advice = "Run it in a process of its own, with one replica and no autoscaler."
    else:
        return None
    return Problem(
        message,
        f"{wording.extra_runs(job)} {wording.harm(job)}",
        advice,
        (wording.scheduled_here(job), *copies.evidence),
        cause=(job.service, job.scheduler.name, copies.evidence),
    )


_BEAT = """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: beat}
    spec:
      replicas: 1
      strategy: {type: %s}
      template:
        spec:
          containers:
            - name: beat
              image: shop
              command: [celery, -A, tasks, beat]
"""

RULE = Rule(
    "JOB104",
    "replicated-scheduler",
    "error",
    summary="A central scheduler runs more than once, if only during a rolling deploy or inside scaled workers.",
    production="A central scheduler assumes that it is alone, so two of them queue every task twice. A Kubernetes "
    "Deployment with one replica still runs two pods during each rolling update. Schedulers that de-duplicate, "
    "executors of an outside server, and jobs whose own lock or claim stops the repeat are not reported.",
    remedy="Give the scheduler a process of its own with one replica, and stop the old one before the new one starts.",
    ways_out={
        "Celery": "Do not pass `-B` to scaled workers. Or use RedBeat, whose lock lets only one beat fire.",
        "huey": "Start every consumer but one with `--no-periodic`.",
    },
    flagged={
        "tasks.py": """
            from celery import Celery
            from orders import expire_orders

            app = Celery("tasks")
            app.conf.beat_schedule = {"expire": {"task": "tasks.expire", "schedule": 300}}

            @app.task
            def expire():
                expire_orders()
        """,
        "beat.yaml": _BEAT % "RollingUpdate",
    }
    | examples.ORDERS,
    clean={"beat.yaml": _BEAT % "Recreate"},
    check=check,
    extra_runs=True,
    replaces=("missing-lock",),
)
