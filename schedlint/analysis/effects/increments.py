"""Finds the writes that add to a stored number, so that a repeat adds again."""

from collections.abc import Iterator

from schedlint.analysis.steps import Step
from schedlint.source.facts import Attr, Call, Const, Expr, Op
from schedlint.source.values import Table, sketch


def incremented(step: Step) -> str | None:
    """The column that a library's write adds to, unless the same write takes its rows out of its own filter."""
    site = step.site
    if not isinstance(site, Call):
        return None
    if ".incr" in step.written or step.written.endswith("incrby"):  # Redis
        return sketch(step.args.value(int(site.name.startswith("h")))).strip(":?") or None
    values = [call for call in step.frame.scope.body.calls if call.name == "values" and site in call.callee.walk()]
    changes = dict(change for call in (site, *values) for change in _changes(call))
    added = next((name for name, value in changes.items() if is_increment(value, name)), None)
    if added is None:
        return _by_operator(step)
    filtered = {name for call in (site, *values) for name in _filtered(call)}
    return added if filtered.isdisjoint(changes.keys() - {added}) else None


def is_increment(expr: Expr, column: str) -> bool:
    """Whether a new value is the column's old one plus something, as in `F("points") + 5`."""
    return (
        isinstance(expr, Op)
        and expr.op == "+"
        and any(column in (getattr(part, "name", None), isinstance(part, Const) and part.value) for part in expr.walk())
    )


def _changes(call: Call) -> Iterator[tuple[str, Expr]]:
    yield from call.kwargs.items()
    for given in (arg for arg in call.args if isinstance(arg, Op) and arg.op == "map"):
        for key, value in zip(given.operands[::2], given.operands[1::2], strict=False):
            yield str(key.value) if isinstance(key, Const) else getattr(key, "name", ""), value


def _filtered(call: Call) -> Iterator[str]:
    for link in call.callee.walk():
        if isinstance(link, Call) and link.name in ("filter", "filter_by", "exclude", "where"):
            yield from (name.partition("__")[0] for name in link.kwargs)
            yield from (part.name for arg in link.args for part in arg.walk() if isinstance(part, Attr))


def _by_operator(step: Step) -> str | None:
    """MongoDB's `$inc`."""
    chosen, update = step.args.value(0, "filter"), step.args.value(1, "update")
    if not isinstance(update, Table) or "$inc" not in update.entries:
        return None
    columns = {operator: getattr(ref.value, "entries", {}) for operator, ref in update.entries.items()}
    added = columns.pop("$inc")
    settles = any(name in getattr(chosen, "entries", ()) for names in columns.values() for name in names)
    return None if settles else next(map(str, added), None)
