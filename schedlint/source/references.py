"""The names that a scope calls, passes on or stores."""

from collections.abc import Iterator
from typing import NamedTuple

from schedlint.source.facts import Attr, Call, Define, Exit, Expr, Name, Site, Write
from schedlint.source.frame import Frame
from schedlint.source.scope import Scope


class Use(NamedTuple):
    """A place that calls a function or class, or else passes it on or stores it."""

    frame: Frame
    site: Site
    called: bool
    decorates: Scope | None = None  # the site is, or is inside, a decorator of this function


# By name or, for a lambda, by its scope.
References = dict[str | Scope, list[tuple[Expr, Use]]]


def references(frame: Frame) -> References:
    found: References = {}
    for expr, use in _all_references(frame):
        if isinstance(expr, (Name, Attr, Define)):
            found.setdefault(expr.scope if isinstance(expr, Define) else expr.name, []).append((expr, use))
    return found


def _all_references(frame: Frame) -> Iterator[tuple[Expr, Use]]:
    holder = frame.scope
    for site in holder.body.sites:
        held: list[Expr] = []
        if isinstance(site, Call):
            yield site.callee, Use(frame, site, called=True)
            held = [*site.args, *site.kwargs.values()]
        elif isinstance(site, (Write, Exit)) and site.value is not None:
            held = [site.value]
        for expr in held:
            if not isinstance(expr, Call):  # a site of its own
                yield expr, Use(frame, site, called=False)
                held.extend(expr.children())
    if holder.parent is not None:
        outer, line = frame.index.frame(holder.parent), holder.first_line
        for decorator in holder.header.decorators:
            call = decorator if isinstance(decorator, Call) else Call(decorator, [], {}, line, line)
            yield call.callee, Use(outer, call, called=True, decorates=holder)
