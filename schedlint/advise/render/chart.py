"""A timeline as SVG. Positions are percentages, so it fits any width and its text keeps its size."""

from html import escape

from schedlint.advise.timeline import TICKS, Chart, Outcome
from schedlint.report.plain import counted

_LEFT, _RIGHT = 8.0, 99.5
_TOP, _LANE = 30, 17
_SHAPES: dict[Outcome, str] = {
    "skip": '<circle class="skip" r="3"/>',
    "repeat": '<path class="repeat" d="M0-6 6 0 0 6-6 0z"/>',
    "run": '<circle class="run" r="5"/>',
}
_KEYS = (
    (_SHAPES["run"], "a run"),
    (_SHAPES["repeat"], "a repeat"),
    (_SHAPES["skip"], "turned away"),
    ('<rect class="held" x="-7" y="-4" width="14" height="8"/>', "lock held"),
)
LEGEND = (
    '<p class="legend">'
    + "".join(
        f'<span><svg viewBox="-7 -7 14 14" aria-hidden="true">{shape}</svg>{word}</span>' for shape, word in _KEYS
    )
    + "<span>Each row is a replica with all its workers, and each column a tick.</span></p>"
)


def figure(chart: Chart) -> str:
    bottom = _TOP + _LANE * len(chart.lanes)
    parts = []
    for lane, name in enumerate(chart.lanes):
        parts.append(f'<line x1="{_LEFT}%" x2="{_RIGHT}%" y1="{_y(lane)}" y2="{_y(lane)}"/>')
        parts.append(f'<text x="0" y="{_y(lane) + 4}">{name}</text>')
    for tick, (label, runs) in enumerate(zip(chart.ticks, chart.runs, strict=True)):
        x, tone = _x(tick), "open" if chart.wanted is None else "good" if runs == chart.wanted else "bad"
        day, _, time = escape(label).rpartition(" ")
        parts.append(f'<line x1="{x}" x2="{x}" y1="{_TOP - 4}" y2="{bottom}"/>')
        parts.append(f'<text x="{x}" dx="-4" y="10">{day}</text><text x="{x}" dx="-4" y="22">{time}</text>')
        parts.append(f'<text class="count {tone}" x="{x}" dx="-4" y="{bottom + 14}">{runs}&#215;</text>')
    for mark in chart.marks:
        if mark.held_until is not None:
            width = (mark.held_until - mark.at) / TICKS * (_RIGHT - _LEFT)
            place = f'x="{_x(mark.at)}" y="{_y(mark.lane) - 4}"'
            parts.append(f'<rect class="held" {place} width="{width:.2f}%" height="8"/>')
    # A run is drawn last, so that the repeats of its own replica do not hide it.
    for outcome, shape in _SHAPES.items():
        marks = (mark for mark in chart.marks if mark.outcome == outcome)
        parts += dict.fromkeys(f'<svg x="{_x(mark.at)}" y="{_y(mark.lane)}">{shape}</svg>' for mark in marks)
    summary = _summary(chart)
    drawing = f'<svg role="img" aria-label="{summary}" width="100%" height="{bottom + 20}">{"".join(parts)}</svg>'
    return f"<figure><figcaption><b>{chart.title}:</b> {summary}</figcaption>{drawing}</figure>"


def _summary(chart: Chart) -> str:
    text = f"{counted(sum(chart.runs), 'run')} in {TICKS} ticks"
    if chart.wanted is None:
        return text
    extra = sum(max(runs - chart.wanted, 0) for runs in chart.runs)
    missed = sum(max(chart.wanted - runs, 0) for runs in chart.runs)
    faults = [*([counted(extra, "repeat")] if extra else []), *([f"{missed} missed"] if missed else [])]
    return f"{text}, {' and '.join(faults) or 'as it should be'}"


def _x(ticks: float) -> str:
    return f"{_LEFT + ticks / TICKS * (_RIGHT - _LEFT):.1f}%"


def _y(lane: int) -> int:
    return _TOP + _LANE * lane + _LANE // 2
