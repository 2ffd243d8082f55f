"""A scheduling annotation on one of the project's own annotations schedules each method that has that one."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.analysis.discovery.search import Match
from schedlint.source.facts import Call
from schedlint.source.index import Index, Use
from schedlint.source.jvm.annotations import implied
from schedlint.source.jvm.packages import SUFFIXES
from schedlint.source.scope import Scope


def applications(match: Match) -> Iterator[Match]:
    annotated, index = match.use.decorates, match.use.frame.index
    if annotated is None or annotated.kind != "class":
        yield match
        return
    for method, annotation in _methods_under(index, annotated, set()):
        frame = index.frame(method.parent or method)
        for call in implied(frame, annotation):
            if call.name == match.call.name:
                yield Match(match.form, Use(frame, call, True, method), call)


def _methods_under(index: Index, annotation: Scope, seen: set[Scope]) -> Iterator[tuple[Scope, Call]]:
    seen.add(annotation)
    needle = f"@{annotation.name}"
    for scope in index.scopes_mentioning(needle, index.files.containing(needle, SUFFIXES)):
        call = scope.decorator(annotation.name)
        if call is not None and scope.kind == "function":
            yield scope, call
        elif call is not None and scope not in seen:
            yield from _methods_under(index, scope, seen)
