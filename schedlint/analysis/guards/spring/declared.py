"""The locks that annotations put on a job or on the methods that it calls."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.analysis.guards import defects
from schedlint.analysis.guards.attempts import Attempt
from schedlint.analysis.guards.catalog import Catalog, Recipe
from schedlint.analysis.guards.spring import shedlock
from schedlint.analysis.guards.spring.annotations import on_method
from schedlint.analysis.guards.takes import Take
from schedlint.analysis.registration import Registration
from schedlint.analysis.steps import Step, Trace
from schedlint.model import Guard
from schedlint.source.facts import Exit
from schedlint.source.frame import Frame

_MAX_DEPTH = 3
_ANNOTATED = Recipe({"name": "shedlock"})


def annotated_locks(catalog: Catalog, registration: Registration, trace: Trace, work: list[Step]) -> list[Guard]:
    """Several locked methods may share the work between them."""
    found: list[tuple[Guard, set[Step]]] = []
    for frame, caller in methods_in(trace):
        annotation = on_method(frame.index, frame.scope, "SchedulerLock")
        if annotation is None:
            continue
        attempt = whole_method(catalog, _ANNOTATED, frame, trace)
        covered = [step for step in work if attempt.reach.covers(step)]
        guard = shedlock.lock_of(annotation, frame, caller, registration)
        if any(outer.bypassed is None and outer.name == guard.name for outer, _ in found):
            continue  # the thread has that lock already
        outlived = (guard.outlived or defects.outlived(attempt, covered)) if defects.ends_with_run(guard) else None
        renews = guard.renews or any(step.path.endswith(".extendActiveLock") for step in trace.steps)
        guard = guard._replace(outlived=outlived, renews=renews)
        if caller is None and guard.bypassed is None:
            return [guard]
        found.append((guard, set(covered)))
    locked = {step for guard, covered in found if guard.bypassed is None for step in covered}
    meant = {step for _, covered in found for step in covered}
    if 2 * len(meant) < len(work):
        return []
    return [guard for guard, covered in found if guard.bypassed is None or not covered or not covered <= locked]


def methods_in(trace: Trace) -> Iterator[tuple[Frame, Step | None]]:
    """The job's own method, and then the methods near it, each with its call."""
    for frame, caller in trace.frames.items():
        if frame.scope.owner is not None and (caller is None or caller.depth < _MAX_DEPTH):
            yield frame, caller


def whole_method(catalog: Catalog, recipe: Recipe, frame: Frame, trace: Trace) -> Attempt:
    """A lock that is held for as long as a method runs."""
    caller = trace.frames[frame]
    step = Step(Exit("return", None, frame.scope.line), frame, caller, caller.depth + 1 if caller else 0)
    step.order = caller.order if caller else -1
    attempt = Attempt(catalog, Take(recipe, step, "decorator", None), trace, frame.scope, None)
    attempt.reach.hold_all(frame)
    return attempt
