"""How severe a problem is, once confidence and the number of copies are counted in."""

from schedlint.checks.facts import is_replicated
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Confidence, Job, Settings, Severity

WORST_FIRST: tuple[Severity, ...] = ("error", "warning", "note")
_CAP_BY_CONFIDENCE: dict[Confidence, Severity] = {"high": "error", "medium": "warning", "low": "note"}


def reaches(severity: Severity, threshold: Severity) -> bool:
    return WORST_FIRST.index(severity) <= WORST_FIRST.index(threshold)


def severity_of(rule: Rule, problem: Problem, settings: Settings) -> Severity | None:
    """None when the problem is not worth a word."""
    caps = [problem.severity or rule.severity, _CAP_BY_CONFIDENCE[problem.confidence]]
    if rule.extra_runs and problem.job:
        cap = _cap_on_extra_runs(rule, problem.job, settings)
        if cap is None:
            return None
        caps.append(cap)
    return max(caps, key=WORST_FIRST.index)


def _cap_on_extra_runs(rule: Rule, job: Job, settings: Settings) -> Severity | None:
    copies = job.copies
    if settings.instances == 1 and settings.replicas in (None, 1):
        return None
    if rule.spares_lone_scheduler and copies.dedicated and not is_replicated(copies):
        if copies.uncounted and not copies.declared:
            return "note"
        if copies.steady == 1 and (copies.peak or 1) == 1 and not copies.overlap:
            return None
    return "warning" if copies.steady == 1 or job.harmless_to_repeat else "error"
