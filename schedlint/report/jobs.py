"""The list of jobs as text."""

from collections.abc import Iterable
from pathlib import Path

from schedlint.checks.wording import how_often
from schedlint.model import Copies, Guard, Job
from schedlint.model.duration import describe_duration
from schedlint.report.terminal import Terminal

_COLOURS = {"singleton": "magenta", "per-node": "green", "unclear": "yellow"}
_PHASES = {True: "by the clock", False: "from process start", None: ""}
_FIRING = {
    "process": "fires in every process that starts it",
    "central": "fires once per scheduler process",
    "dedup": "its schedulers agree on one run",
    "external": "an outside server picks the process",
}


def print_jobs(jobs: Iterable[Job], root: Path) -> None:
    terminal = Terminal(root)
    for job in jobs:
        verdict = job.verdict
        sureness = "declared" if verdict.declared else f"{verdict.confidence} confidence"
        terminal.line((job.target or job.id, "bold"), "  ", (terminal.place(job.span), "cyan"))
        terminal.field("  schedule  ", _schedule(job), "dim")
        kind = job.kind if job.kind == "unclear" else f"{job.kind} ({sureness})"
        terminal.field("  kind      ", f"{kind}: {verdict.reason}", _COLOURS[job.kind])
        for span, label in verdict.evidence[:2]:
            terminal.line(" " * 12, (terminal.place(span), "cyan"), "  ", label)
        for guard in [f"{_guard(guard)} ({terminal.place(guard.span)})" for guard in job.guards] or ["none"]:
            terminal.field("  guard     ", guard, "dim")
        terminal.field("  copies    ", "none: nothing starts it" if job.never_started else _copies(job.copies), "dim")
        terminal.line()


def _schedule(job: Job) -> str:
    when = ", ".join(filter(None, (how_often(job.schedule) or "period unknown", _PHASES[job.schedule.aligned])))
    return f"{when}; {job.scheduler.title}, {_FIRING[job.scheduler.coordination]}"


def _guard(guard: Guard) -> str:
    details = [guard.label, *([f"named `{guard.name}`"] if guard.name else [])]
    for what, time in (("once per", guard.every), ("lease", guard.lease), ("hold", guard.hold)):
        if time and time.seconds:
            details.append(f"{what} {describe_duration(time.seconds)}")
    return f"{guard.kind}{', not in force' if guard.bypassed else ''}: {', '.join(details)}"


def _copies(copies: Copies) -> str:
    count = str(copies.steady) if copies.steady is not None else "several" if copies.several else "unknown"
    text = count + (f" in {copies.environment}" if copies.environment else "")
    text += f": {copies.summary}" if copies.summary else ""
    text += f"; up to {copies.peak}" if (copies.peak or 0) > (copies.steady or 0) else ""
    return text + ("; old and new overlap during a deploy" if copies.overlap else "")
