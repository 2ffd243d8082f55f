"""Text that needs no styling, so that a clean run never imports rich."""

from collections import Counter
from collections.abc import Sequence

from schedlint.model import Finding, Job


def printable(text: str) -> str:
    """One line that a terminal shows as it is: control characters and direction overrides become visible escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c in "\t\n\xa0" else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def summary(jobs: int, findings: Sequence[Finding], *, notes_shown: bool, accepted: int = 0) -> str:
    if not jobs and not findings and not accepted:
        return "Found no scheduled jobs."
    counts = Counter(finding.severity for finding in findings)
    parts = [counted(counts[severity], severity) for severity in ("error", "warning") if counts[severity]]
    line = f"Checked {counted(jobs, 'job')}: {', '.join(parts) or 'no errors or warnings'}"
    if counts["note"]:
        line += f", {counted(counts['note'], 'note')}{'' if notes_shown else ' (see --show-notes)'}"
    if accepted:
        line += f", {accepted} in the baseline"
    return f"{line}.{' `schedlint explain RULE` says more about a rule.' if parts else ''}"


def job_totals(jobs: Sequence[Job]) -> str:
    if not jobs:
        return "Found no scheduled jobs."
    counts = Counter(job.kind for job in jobs)
    kinds = ", ".join(f"{counts[kind]} {kind}" for kind in ("singleton", "per-node", "unclear") if counts[kind])
    return f"{counted(len(jobs), 'job')}: {kinds}."
