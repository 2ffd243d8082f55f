"""Composed annotations: a project's own annotation stands for those that it is annotated with."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.source.facts import Attr, Call, Const, Expr, Import, Op
from schedlint.source.frame import Frame
from schedlint.source.scope import Scope
from schedlint.source.values import Cls, Known, Outside, Value

_MAX_NESTING = 4


def implied(frame: Frame, annotation: Call, depth: int = 0) -> Iterator[Call]:
    """The library annotations behind one of the project's, as if written in its place, with `@AliasFor` applied."""
    own = frame.value(annotation.callee)
    if not isinstance(own, Cls) or depth > _MAX_NESTING:
        return
    home = frame.index.frame(own.scope.parent or own.scope)
    given = {name: ref.value for name, ref in frame.args(annotation).named(["value"]).items()}
    for meta in own.scope.header.decorators:
        if isinstance(meta, Call):
            values = {name: ref.value for name, ref in home.args(meta).named(["value"]).items()}
            values.update(_aliased(frame, own.scope, meta.name, given))
            kwargs = {name: _portable(value, annotation.line) for name, value in values.items()}
            args = [kwargs.pop("value")] if "value" in kwargs else []
            kind = home.value(meta.callee)
            if isinstance(kind, Outside):
                yield Call(_portable(kind, annotation.line), args, kwargs, annotation.line, annotation.end_line)
            else:
                yield from implied(
                    home, Call(meta.callee, args, kwargs, annotation.line, annotation.end_line), depth + 1
                )


def _aliased(frame: Frame, own: Scope, meta: str, given: dict[str, Value]) -> Iterator[tuple[str, Value]]:
    inside = frame.index.frame(own)
    for name, writes in own.body.bindings.items():
        for alias in writes[0].decorators:
            if (
                isinstance(alias, Call)
                and alias.name == "AliasFor"
                and getattr(alias.kwargs.get("annotation"), "name", "") == meta
            ):
                value = given.get(name) or inside.first_known(filter(None, [writes[0].value]))
                yield inside.args(alias).value(0, "attribute").text or name, value


def _portable(value: Value, line: int) -> Expr:
    """An expression that has this value in any file."""
    if isinstance(value, Known):
        return Const(value.value, line)
    if isinstance(value, Outside) and value.path.count(".") > 1:
        package, owner, name = value.path.rsplit(".", 2)
        return Attr(Import(package, owner), name)
    return Op("?")
