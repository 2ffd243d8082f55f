"""`synchronized` methods and blocks, which exclude only the threads of one process."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.analysis.guards.attempts import Attempt
from schedlint.analysis.guards.catalog import Catalog, Recipe
from schedlint.analysis.guards.spring.declared import methods_in, whole_method
from schedlint.analysis.guards.takes import Take
from schedlint.analysis.steps import Trace
from schedlint.source.facts import Call

_MONITOR = Recipe({"name": "jdk", "title": "a `synchronized` lock", "scope": "process", "waits": True})
_ANNOTATIONS = frozenset({"Synchronized", "Locked"})  # Kotlin's and Lombok's


def monitors(catalog: Catalog, trace: Trace) -> Iterator[Attempt]:
    for frame, _ in methods_in(trace):
        scope = frame.scope
        lombok = scope.module.mentions("lombok") or scope.module.language == "kotlin"
        if "synchronized" in scope.header.modifiers or (lombok and scope.decorator_names & _ANNOTATIONS):
            yield whole_method(catalog, _MONITOR, frame, trace)
    for step in trace.steps:
        if isinstance(step.site, Call) and step.site.name == "synchronized":
            attempt = Attempt(catalog, Take(_MONITOR, step, "decorator", None), trace, None, None)
            sites = step.frame.scope.body.sites
            attempt.reach.held[step.frame].update(s for s in sites if any(r.expr is step.site for r in s.regions()))
            yield attempt
