"""JOB402: an idempotency key does not stop a repeat."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Confidence, Job


@each_job
def check(job: Job) -> Problem | None:
    flawed = facts.worst_first([effect for effect in job.effects if effect.key and effect.key.flaw])
    if job.idempotent or not flawed:
        return None
    effect = flawed[0]
    if effect.key is None or effect.key.flaw is None:
        return None
    # This rule replaces JOB401, so it gives way where that one has something worse to report.
    if facts.worst_first([effect, *facts.unkeyed_effects(job)[:1]])[0] is not effect:
        return None
    confidence: Confidence = "high" if effect.certain else "medium"
    return Problem(
        f"{wording.name(job)} {effect.label} under a key that does not stop a repeat",
        f"A retry or a second copy gets past the key and {wording.repeated_act(effect)}.",
        "Build the key only from business ids and dates. If your own database checks it, add a unique constraint.",
        (wording.scheduled_here(job), effect.key.flaw, *wording.trail(effect)),
        confidence="low" if effect.kind == "db-write" and not effect.grant else confidence,
        severity="error" if effect.kind == "payment" else "warning",
    )


RULE = Rule(
    "JOB402",
    "unstable-idempotency-key",
    "error",
    summary="A key changes between attempts, or is checked only in the project's database with no unique constraint.",
    production="A random or time-stamped key is new on each attempt, so the provider sees a new request. A look-up "
    "before an insert lets two overlapping runs both through. An error for payments, and otherwise a warning.",
    remedy="Build the key from what is being paid or sent: ids and the business date. Back a check in your own "
    "database with a unique constraint, as `locks.claim` and `locks.once` do.",
    runtime_example="""
        if locks.claim(f"reward:{day}:{member.id}", db):  # the business date, and not datetime.now()
            add_points(db, member)
    """,
    flagged=examples.billing(", idempotency_key=str(uuid.uuid4())", "import uuid\n"),
    clean=examples.KEYED_BILLING,
    check=check,
    replaces=("missing-idempotency-key",),
)
