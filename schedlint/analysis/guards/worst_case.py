"""How long a run can take, by its own sleeps and time limits."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.analysis.guards.catalog import Catalog, Idiom
from schedlint.analysis.guards.takes import in_seconds
from schedlint.analysis.registration import Registration
from schedlint.analysis.steps import Step
from schedlint.model import Evidence, Runtime
from schedlint.model.duration import describe_duration
from schedlint.source.facts import Call, Name, Op, Region
from schedlint.source.frame import Frame
from schedlint.source.values import Args

_MAX_DEPTH = 3


def worst_case(catalog: Catalog, registration: Registration, steps: list[Step]) -> Runtime | None:
    """The longest time that these steps show. A limit on the whole task cuts everything else short."""
    near = [step for step in steps if step.depth <= _MAX_DEPTH and not step.guessed]
    found = [*_sleeps(catalog, near), *_step_limits(catalog, near)]
    return task_limit(catalog, registration) or max(found, key=lambda each: each.seconds, default=None)


def task_limit(catalog: Catalog, registration: Registration) -> Runtime | None:
    target = registration.target
    calls = [(use.frame, use.site) for use in registration.sites]
    if target is not None and target.scope.parent is not None and registration.sites:
        outer = registration.sites[0].frame.index.frame(target.scope.parent)
        calls += [(outer, each) for each in target.scope.header.decorators if isinstance(each, Call)]
    for frame, call in calls:
        idiom = catalog.idiom(frame, call, "limit") if isinstance(call, Call) else None
        if idiom and isinstance(call, Call) and (seconds := _seconds(idiom, frame.args(call))):
            return Runtime(seconds, Evidence(frame.span(call), f"may run for {describe_duration(seconds)}"))
    return None


def _seconds(idiom: Idiom, args: Args) -> float | None:
    given = args.named(idiom.params)
    if "unit" in idiom.params and "unit" not in given:
        return None  # a namesake, such as a map's `get`
    seconds = next((in_seconds(given[name], given.get("unit"), idiom.unit) for name in idiom.limit if name in given), 0)
    return seconds if seconds and seconds > idiom.above else None


def _step_limits(catalog: Catalog, steps: list[Step]) -> Iterator[Runtime]:
    for step in steps:
        idiom = catalog.step_idiom(step, "limit")
        if idiom and (seconds := _seconds(idiom, step.args)):
            yield Runtime(seconds, Evidence(step.span, f"may take {describe_duration(seconds)}"))


def _sleeps(catalog: Catalog, steps: list[Step]) -> Iterator[Runtime]:
    """Each sleep with all its passes, added to the earlier sleeps that every run which gets there has made."""
    earlier: list[tuple[set[Region], float]] = []
    for step in steps:
        idiom = catalog.step_idiom(step, "sleep")
        seconds = _seconds(idiom, step.args) if idiom else None
        if seconds is None or any(catalog.step_idiom(above, "hand-off") for above in step.stack()):
            continue
        branches = {region for region, _ in step.regions() if region.kind in ("if", "except")}
        earlier.append((branches, seconds * _passes(step)))
        total = sum(length for needs, length in earlier if needs <= branches)
        yield Runtime(total, Evidence(step.span, f"can sleep for {describe_duration(total)} in all"))


def _passes(step: Step) -> float:
    passes = 1.0
    for region, frame in step.regions():
        loop = region.expr
        if region.kind == "for" and isinstance(loop, Call) and loop.name == "range" and len(loop.args) in (1, 2):
            *start, stop = [ref.value.number for ref in frame.args(loop).positional] or [None]
            if stop is not None and None not in start:
                passes *= max(stop - sum(each or 0 for each in start), 0)
        elif region.kind == "for" and isinstance(loop, Op):
            passes *= _count(loop, frame) or 1
    for above in step.stack():
        if above.callback and above.path == "kotlin.repeat":
            passes *= above.args.value(0).number or 1
    return passes


def _count(loop: Op, frame: Frame) -> float | None:
    """The passes of `for (int i = 0; i < 5; i++)`, or over `1..5` or `0 until 5`."""
    test = loop.operands[0] if len(loop.operands) == 1 and loop.op == "?" else loop
    if not isinstance(test, Op) or test.op not in ("<", "<=", "..", "..<", "?") or len(test.operands) != 2:
        return None
    first, last = test.operands
    if test is not loop and isinstance(first, Name):
        writes = [write for write in frame.scope.body.bindings.get(first.name, ()) if write.line == first.line]
        first = writes[0].value if writes and writes[0].value else first
    start, stop = frame.value(first).number, frame.value(last).number
    return None if start is None or stop is None else max(stop - start + (test.op in ("<=", "..")), 0)
