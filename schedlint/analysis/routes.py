"""The chains of calls that lead to a place, found by searching upward from it."""

from schedlint.source.index import Index, Use

# The place itself first, then each caller. The last is module-level code, or is in a function that no one calls.
Route = tuple[Use, ...]

_MAX_LENGTH = 7
_MAX_ROUTES = 8


def routes_to(index: Index, place: Use) -> list[Route]:
    finished: list[Route] = []
    pending: list[Route] = [(place,)]
    while pending and len(finished) < _MAX_ROUTES:
        route = pending.pop(0)
        scope = route[-1].frame.scope
        seen = {use.frame.scope for use in route}
        searchable = scope.kind == "function" and len(route) < _MAX_LENGTH
        callers = [use for use in index.uses(scope) if use.frame.scope not in seen] if searchable else []
        if callers:
            room = max(1, _MAX_ROUTES - len(finished) - len(pending))
            pending.extend((*route, caller) for caller in callers[:room])
        else:
            finished.append(route)
    return finished
