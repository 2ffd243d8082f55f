"""Which expressions feed a value, through variables, arguments and the results of the project's functions."""

from collections.abc import Iterator

from schedlint.source.facts import Attr, Call, Expr, Name, Op, Write
from schedlint.source.frame import Frame
from schedlint.source.members import field_writes
from schedlint.source.values import Func, Obj, Ref

_MAX_SOURCES = 400


def sources(
    start: Ref, through_calls: bool = True, through_fields: bool = True, through_items: bool = True
) -> Iterator[Ref]:
    """The expression's own parts, and then all that they may have been computed from, nearest first."""
    pending = [start]
    seen: set[tuple[Expr, Frame]] = set()
    for ref in pending:
        if not through_items and _is_item(ref.expr):
            continue
        for expr in ref.expr.walk():
            if (expr, ref.frame) in seen or len(seen) > _MAX_SOURCES:
                continue
            seen.add((expr, ref.frame))
            yield Ref(expr, ref.frame)
            if isinstance(expr, Name):
                pending.extend(_behind_name(ref.frame, expr, through_fields))
            elif isinstance(expr, Call) and through_calls:
                pending.extend(_behind_call(ref.frame, expr))
            elif isinstance(expr, Attr) and through_fields:
                pending.extend(_behind_field(ref.frame, expr))


def _is_item(expr: Expr) -> bool:
    """Whether it is a loop's item, or one name of `for a, b in ...`."""
    return isinstance(expr, Op) and (expr.op == "item" or (expr.op == "index" and _is_item(expr.operands[0])))


def _values(frame: Frame, writes: list[Write]) -> Iterator[Ref]:
    return (Ref(write.value, frame) for write in writes if write.value is not None)


def _behind_name(frame: Frame, name: Name, through_fields: bool) -> Iterator[Ref]:
    holder = frame.binder(name.name)
    if holder is not None:
        yield from _values(holder, holder.scope.body.bindings.get(name.name, []))
        if holder.bound and name.name in holder.bound:
            yield holder.bound[name.name]
    elif through_fields:
        # A module's variable or, where `this` is implied, a field.
        for scope in frame.scope.outward():
            if scope.kind == "module" or (scope.kind == "class" and not scope.module.dialect.explicit_self):
                yield from _values(frame.index.frame(scope), scope.body.bindings.get(name.name, []))


def _behind_call(frame: Frame, call: Call) -> Iterator[Ref]:
    callee = frame.value(call.callee)
    if isinstance(callee, Func):
        inner = frame.enter(callee, frame.args(call))
        for exit in inner.scope.body.exits("return", "yield"):
            if exit.value is not None:
                yield Ref(exit.value, inner)


def _behind_field(frame: Frame, attr: Attr) -> Iterator[Ref]:
    base = frame.value(attr.base) if isinstance(attr.base, Name) else None
    if isinstance(base, Obj):
        for cls in frame.index.lineage(base.scope):
            yield from _values(frame.index.frame(cls), cls.body.bindings.get(attr.name, []))
            for method, write in field_writes(cls, attr.name):
                yield from _values(frame.index.frame(method), [write])
