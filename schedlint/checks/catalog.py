"""Every rule, and how users name them."""

from collections.abc import Iterable
from importlib import import_module

from schedlint.checks.rule import Rule
from schedlint.model import UsageError
from schedlint.model.spelling import did_you_mean

# Listed rather than discovered: scanning the package costs more start-up time than loading it.
_MODULES = (
    "missing_lock",
    "local_lock",
    "single_instance_gate",
    "replicated_scheduler",
    "shared_job_store",
    "duplicate_registration",
    "per_node_locked",
    "job_never_started",
    "one_shot_election",
    "unclassified_job",
    "scheduled_by_request",
    "lock_bypassed",
    "lock_result_ignored",
    "blocking_lock",
    "lock_without_expiry",
    "unsafe_release",
    "lock_released_early",
    "duplicate_lock_name",
    "unstable_lock_name",
    "invalid_lock",
    "unsafe_lock_store",
    "hold_exceeds_period",
    "hold_exceeds_lease",
    "hold_too_short",
    "lease_too_short",
    "missing_idempotency_key",
    "unstable_idempotency_key",
    "unbounded_batch",
    "unreadable_file",
    "unused_ignore",
)
RULES: tuple[Rule, ...] = tuple(import_module(f"schedlint.checks.rules.{name}").RULE for name in _MODULES)


def matching(selector: str) -> list[Rule]:
    """The rules that a name, a code, the start of a code or `ALL` stands for."""
    upper, name = selector.upper(), selector.lower().replace("_", "-")
    is_code = upper.startswith("JOB")
    return [rule for rule in RULES if upper == "ALL" or rule.name == name or (is_code and rule.code.startswith(upper))]


def unknown_rule(selector: str) -> str:
    known = [text for rule in RULES for text in (rule.name, rule.code)]
    return f"unknown rule `{selector}`{did_you_mean(selector, known)}"


def resolve(selectors: Iterable[str]) -> set[str]:
    """The names of the rules that the selectors stand for."""
    names = set()
    for selector in selectors:
        rules = matching(selector)
        if not rules:
            raise UsageError(unknown_rule(selector))
        names |= {rule.name for rule in rules}
    return names


def enabled_rules(select: Iterable[str] | None, ignore: Iterable[str]) -> set[str]:
    """As in ruff, the narrower selector wins, and `ignore` wins a tie."""
    choices = [(resolve([selector]), True) for selector in (("ALL",) if select is None else select)]
    choices += [(resolve([selector]), False) for selector in ignore]
    enabled: set[str] = set()
    for names, wanted in sorted(choices, key=lambda choice: -len(choice[0])):
        enabled = enabled | names if wanted else enabled - names
    return enabled
