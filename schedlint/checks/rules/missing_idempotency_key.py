"""JOB401: a payment, message or grant has no key to make a repeat harmless."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    unkeyed = facts.unkeyed_effects(job)
    if job.idempotent or not unkeyed:
        return None
    effect = unkeyed[0]
    if effect.kind == "payment":
        advice = "Pass the provider an idempotency key made of business ids, such as the invoice's."
    elif effect.kind == "notify":
        advice = "Record each message under a unique key, such as recipient and date, and skip those already recorded."
    else:
        advice = "In the same transaction, insert a row under a unique key, such as member and date."
    return Problem(
        f"{wording.name(job)} {effect.label} with no idempotency key",
        f"Any repeat {wording.repeated_act(effect)}: a second copy, a retry, or the next run after a crash halfway.",
        f"{advice} If a repeat is already harmless, mark the job {wording.annotation(job, 'idempotent')}.",
        (wording.scheduled_here(job), *wording.trail(effect), *(other.evidence for other in unkeyed[1:3])),
        confidence="high" if effect.certain else "medium",
        severity="error" if effect.kind == "payment" else "warning",
    )


RULE = Rule(
    "JOB401",
    "missing-idempotency-key",
    "error",
    summary="A payment, a message to a person, or a credit or grant has no key to make a repeat harmless.",
    production="A lock makes repeats rare, not impossible. A process that dies between the charge and the write that "
    "records it charges again on the next run, and so does a retried task. So this is reported with or without a lock: "
    "as an error for payments, and otherwise as a warning.",
    remedy="Derive a key from business facts. Pass it to the provider, or record it under a unique constraint: "
    "`schedlint.runtime` has two ways to do that. If a repeat is already harmless, say so with a "
    "`schedlint: idempotent` comment.",
    runtime_example="""
        with db.transaction():  # for an effect in the database: the key commits with it
            if locks.claim(f"reward:{day}:{member.id}", db):
                add_points(db, member)

        @locks.once(key=lambda member, day: f"reminder:{day}:{member.id}")  # for an effect outside it
        def remind(member, day): ...
    """,
    flagged=examples.billing(""),
    clean=examples.KEYED_BILLING,
    check=check,
)
