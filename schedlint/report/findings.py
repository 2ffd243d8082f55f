"""Findings as text: what is wrong, the lines that show it, what happens in production, and what to do."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from schedlint.model import Evidence, Finding, Job, Span
from schedlint.report.plain import counted
from schedlint.report.terminal import Terminal

_COLOURS = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
_MOST_SOURCE_LINES = 3
_MOST_OTHER_JOBS = 6
_GUTTER = "    | "


def print_findings(
    findings: Iterable[Finding], jobs: Sequence[Job], root: Path, overlay: Mapping[str, str] | None = None
) -> None:
    terminal = Terminal(root, overlay)
    names = {job.id: job.target or job.id for job in jobs}
    quoted: set[Span] = set()
    advised: set[str] = set()
    for finding in findings:
        doubt = "" if finding.confidence == "high" else f" ({finding.confidence} confidence)"
        terminal.line(
            (f"{finding.severity}[{finding.code} {finding.rule}]", _COLOURS[finding.severity]),
            (f": {finding.message}", "bold"),
            (doubt, "dim"),
        )
        for span, label in _one_per_line(finding.evidence):
            terminal.line("  ", (terminal.place(span), "cyan"), "  ", label)
            # Many findings cite the same manifest lines. Quoting each once keeps a long report short.
            if span == finding.span or span not in quoted:
                _quote(terminal, span, _MOST_SOURCE_LINES if span == finding.span else 1)
            quoted.add(span)
        terminal.field("  Also affects:  ", _list([names[job] for job in finding.jobs[1:]]))
        terminal.field("  In production: ", finding.consequence)
        terminal.field("  What to do:    ", _new_advice(finding.help, advised), "bold green")
        terminal.line()


def _new_advice(advice: str, advised: set[str]) -> str:
    """The main advice, and the asides that the reader has not met yet."""
    first, *asides = re.split(r"(?<=\.) (?=[A-Z`])", advice)
    new = [aside for aside in asides if aside not in advised]
    advised.update(asides)
    return " ".join([first, *new])


def _one_per_line(evidence: Iterable[Evidence]) -> list[Evidence]:
    lines: dict[tuple[str, int], tuple[Span, list[str]]] = {}
    for span, label in evidence:
        lines.setdefault((span.path, span.line), (span, []))[1].append(label)
    return [Evidence(span, "; ".join(labels)) for span, labels in lines.values()]


def _quote(terminal: Terminal, span: Span, most: int) -> None:
    room = terminal.width - len(_GUTTER)
    for line in terminal.source(span, most):
        terminal.line((_GUTTER, "dim"), line if len(line) <= room else f"{line[: room - 3]}...")


def _list(names: list[str]) -> str:
    more = len(names) - _MOST_OTHER_JOBS
    return ", ".join(names[:_MOST_OTHER_JOBS]) + (f" and {counted(more, 'other job')}" if more > 0 else "")
