"""JOB111: a request handler adds the job to an in-memory scheduler."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Evidence, Job


@each_job
def check(job: Job) -> Problem | None:
    if job.fires != "every-process" or job.scheduler.persistent_store or job.kind == "per-node":
        return None
    if any(guard.kind in ("gate", "leader") and guard.at_start for guard in job.guards):
        return None  # one chosen process takes all such requests
    if {start.phase for start in job.starts} - {"unknown"} != {"request"}:
        return None
    handler = next(start.span for start in job.starts if start.phase == "request")
    return Problem(
        f"a request schedules {wording.name(job)} in the memory of whichever process serves it",
        "A request to stop it reaches another process, a second request to start it adds a copy, "
        "and a restart forgets it.",
        "Have the handler save what is wanted in the database, and let one locked job act on those rows.",
        (wording.scheduled_here(job), Evidence(handler, "reached from this request handler"), *job.copies.evidence),
        confidence=facts.harm_confidence(job),
    )


RULE = Rule(
    "JOB111",
    "scheduled-by-request",
    "warning",
    summary="A request handler adds the job to an in-memory scheduler.",
    production="The job lives in the one process that served the request. The load balancer sends the request that "
    "stops or changes it somewhere else, so it keeps running, and the next deploy drops it.",
    remedy="Store what the user asked for in the database. Schedule one locked job at start-up that acts on those "
    "rows.",
    flagged=examples.app_with_orders("""
        scheduler.start()

        @app.post("/expiry/start")
        def start_expiry():
            scheduler.add_job(expire_orders, "interval", minutes=5, id="expire")
            return "started"
    """)
    | examples.ORDERS
    | examples.WEB,
    clean=examples.LOCKED,
    check=check,
    extra_runs=True,
    replaces=("missing-lock",),
)
