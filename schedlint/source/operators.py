"""The values of operators, templates and collections."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from schedlint.source.facts import Attr, Expr, Name, Op
from schedlint.source.values import UNKNOWN, Args, Func, Items, Known, Obj, Outside, Ref, Table, Text, Value

if TYPE_CHECKING:
    from schedlint.source.frame import Frame

_MAX_TEXT = 20_000
_MAX_ITEMS = 5_000
_MAX_NUMBER = 1e30
_DEVELOPMENT = frozenset({"debug", "dev", "development", "testing"})
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "**": lambda base, power: float(base) ** power, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "is": operator.is_, "is not": operator.is_not,
}  # fmt: skip


def evaluate(frame: Frame, expr: Op) -> Value:
    op, operands = expr.op, expr.operands
    if op in _ARITHMETIC and len(operands) == 2:
        return _binary(op, frame.value(operands[0]), frame.value(operands[1]))
    handler = _HANDLERS.get(op)
    return handler(frame, *operands) if handler else UNKNOWN


def derived(result: object, *sources: Value) -> Known:
    """A constant worked out from others: only a default if any of them is."""
    settings = [source.setting for source in sources if isinstance(source, Known) and source.setting is not None]
    return Known(result, max(settings, key=len, default=None))


def joined(parts: Sequence[Value]) -> Value:
    constants = [str(part.value) for part in parts if isinstance(part, Known) and part.known]
    if len(constants) == len(parts):
        return derived("".join(constants), *parts) if sum(map(len, constants)) < _MAX_TEXT else UNKNOWN
    flat = [inner for part in parts for inner in (part.parts if isinstance(part, Text) else (part,))]
    return Text(flat) if len(flat) < _MAX_ITEMS else UNKNOWN


def extreme(pick: Callable[[list[float]], float]) -> Callable[[Frame, Outside, Args], Value | None]:
    """Works out a call of `min` or `max`."""

    def fold(frame: Frame, link: Outside, args: Args) -> Value | None:
        values = [ref.value for ref in args.positional]
        numbers = [value.number for value in values if value.number is not None]
        return derived(pick(numbers), *values) if numbers and len(numbers) == len(values) else None

    return fold


def item_of(source: Value) -> Value:
    """What stands for any one item."""
    if isinstance(source, Items):
        if source.element is not None:
            return source.element
        first = source.items[0].value if source.items else UNKNOWN
        return UNKNOWN if isinstance(first, Known) and len(source.items) > 1 else first
    return Outside(f"{source.path}.[]", source) if isinstance(source, Outside) else UNKNOWN


def _binary(op: str, left: Value, right: Value) -> Value:
    textual = [isinstance(side, Text) or side.text is not None for side in (left, right)]
    if op == "+" and any(textual):
        return joined([left, right])
    if op == "%" and textual[0]:
        return _percent_format(left, right)
    if op == "+" and isinstance(left, Items) and isinstance(right, Items):
        return Items([*left.items, *right.items][:_MAX_ITEMS])
    if not isinstance(left, Known) or not isinstance(right, Known) or (op == "*" and any(textual)):
        return UNKNOWN
    try:
        result = _ARITHMETIC[op](left.value, right.value)
    except (ArithmeticError, TypeError, ValueError):
        return UNKNOWN
    return (
        UNKNOWN if isinstance(result, (int, float)) and not abs(result) < _MAX_NUMBER else derived(result, left, right)
    )


def _percent_format(pattern: Value, given: Value) -> Value:
    values = [ref.value for ref in given.items] if isinstance(given, Items) else [given]
    pieces = (pattern.text or "").replace("%d", "%s").split("%s")
    if len(pieces) != len(values) + 1:
        return Text([pattern, *values])
    return joined(
        [part for piece, value in zip(pieces, [*values, Known("")], strict=True) for part in (Known(piece), value)]
    )


def _index(frame: Frame, base: Expr, key: Expr) -> Value:
    source = frame.value(base)
    if isinstance(source, Outside):
        link = Outside(f"{source.path}.[]", source, Args(frame, None, [Ref(key, frame)], {}))
        return frame.scope.module.dialect.fold(frame, link)
    position = frame.value(key)
    wanted = position.value if isinstance(position, Known) else None
    if isinstance(source, Table):
        entry = source.entries.get(wanted)
        return entry.value if entry else source.element or UNKNOWN
    if isinstance(source, Items):
        if isinstance(wanted, int) and -len(source.items) <= wanted < len(source.items):
            return source.items[wanted].value
        return source.element or UNKNOWN
    return UNKNOWN


def _list(frame: Frame, *items: Expr) -> Value:
    refs: list[Ref] = []
    for item in items:
        if isinstance(item, Op) and item.op == "*" and len(item.operands) == 1:
            spread = frame.value(item.operands[0])
            refs.extend(spread.items[:_MAX_ITEMS] if isinstance(spread, Items) else ())
        else:
            refs.append(Ref(item, frame))
    return Items(refs[:_MAX_ITEMS])


def _map(frame: Frame, *operands: Expr) -> Value:
    entries: dict[object, Ref] = {}
    for key, value in zip(operands[::2], operands[1::2], strict=True):
        if isinstance(key, Op) and key.op == "**":
            spread = frame.value(value)
            entries.update(spread.entries if isinstance(spread, Table) else {})
        elif isinstance(name := frame.value(key), Known):
            entries[name.value] = Ref(value, frame)
    return Table(entries)


def _choice(frame: Frame, then: Expr, test: Expr, otherwise: Expr) -> Value:
    decided = Known(False, "") if _asks_for_development(test) else frame.value(test)
    if isinstance(decided, Known):
        value = frame.first_known((then, otherwise) if decided.value else (otherwise, then))
        return derived(value.value, value, decided) if isinstance(value, Known) else value
    value = frame.first_known((then, otherwise))
    return Known(value.value, value.setting or "") if isinstance(value, Known) else value


def _asks_for_development(test: Expr) -> bool:
    """What matters is the value in production."""
    parts = list(test.walk())
    words = (part.name if isinstance(part, (Name, Attr)) else getattr(part, "value", None) for part in parts)
    plain = all(part.op == "==" for part in parts if isinstance(part, Op))
    return plain and any(isinstance(word, str) and word.lower() in _DEVELOPMENT for word in words)


def _or(frame: Frame, left: Expr, right: Expr) -> Value:
    first = frame.value(left)
    if isinstance(first, Known) and not first.value:
        second = frame.value(right)
        return derived(second.value, first, second) if isinstance(second, Known) else second
    if first.known and not (isinstance(first, Outside) and isinstance(frame.value(right), Known)):
        return first
    second = frame.value(right)
    return Known(second.value, second.setting or "") if isinstance(second, Known) else second


def _and(frame: Frame, left: Expr, right: Expr) -> Value:
    first, second = frame.value(left), frame.value(right)
    if isinstance(first, Known) and isinstance(second, Known):
        return derived(first.value and second.value, first, second)
    return UNKNOWN


def _not(frame: Frame, operand: Expr) -> Value:
    value = frame.value(operand)
    return derived(not value.value, value) if isinstance(value, Known) else UNKNOWN


def _enter(frame: Frame, manager: Expr) -> Value:
    value = frame.value(manager)
    if isinstance(value, Obj):
        for name in ("__enter__", "__aenter__"):
            if isinstance(method := frame.member(value, name), Func):
                return frame.enter(method, None).result()
    return value


def _cast(frame: Frame, operand: Expr, declared: Expr) -> Value:
    value = frame.value(operand)
    return value if value.known else frame.first_known((declared, operand))


_HANDLERS: dict[str, Callable[..., Value]] = {
    "and": _and,
    "await": lambda frame, operand: frame.value(operand),
    "cast": _cast,
    "each": lambda frame, element, *sources: Items((), frame.value(element)),
    "enter": _enter,
    "if": _choice,
    "index": _index,
    "item": lambda frame, source: item_of(frame.value(source)),
    "list": _list,
    "map": _map,
    "neg": lambda frame, operand: _binary("*", Known(-1), frame.value(operand)),
    "not": _not,
    "or": _or,
    "template": lambda frame, *parts: joined([frame.value(part) for part in parts]),
}
