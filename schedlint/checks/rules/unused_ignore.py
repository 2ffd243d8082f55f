"""JOB902: an ignore comment hides nothing."""

from schedlint.checks import examples
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Evidence, Ignore


def problem(ignore: Ignore, message: str) -> Problem:
    return Problem(
        message,
        "A leftover comment would hide the problem if it came back, and a misspelt one never hid it.",
        "Remove it, or correct the rule that it names.",
        (Evidence(ignore.span, "the comment"),),
    )


RULE = Rule(
    "JOB902",
    "unused-ignore",
    "warning",
    summary="An ignore comment hides nothing.",
    production="The comment outlives the problem, and hides it when it comes back. A comment is judged only when its "
    "rule is selected, and a `noqa` only for its `JOB` codes.",
    remedy="Remove the comment, or correct the rule that it names.",
    flagged=examples.app_with_locks("""
        @scheduler.scheduled_job("interval", minutes=5)  # schedlint: ignore[missing-lock] one replica for now
        @locks.singleton("expire-orders", every="5m")
        def expire():
            expire_orders()

        scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.LOCKED,
    check=None,
)
