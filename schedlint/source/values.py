"""What an expression is known to be."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from schedlint.model import Span
from schedlint.source.facts import Call, Const, Expr, Name

if TYPE_CHECKING:
    from schedlint.source.frame import Frame
    from schedlint.source.scope import Scope


class Value:
    __slots__ = ()

    @property
    def known(self) -> bool:
        """Whether it tells more than that there is a value."""
        return True

    @property
    def text(self) -> str | None:
        return None

    @property
    def number(self) -> float | None:
        return None

    def seconds(self, unit: float = 1) -> float | None:
        """A duration, or a plain number of `unit`s, in seconds."""
        return None if self.number is None else self.number * unit


class Known(Value):
    """A constant. With `setting`, it is only the default of that variable or key ("" if it has no name)."""

    __slots__ = ("setting", "value")

    def __init__(self, value: object, setting: str | None = None) -> None:
        self.value = value
        self.setting = setting

    @property
    def known(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def number(self) -> float | None:
        return self.value if isinstance(self.value, (int, float)) and not isinstance(self.value, bool) else None

    def seconds(self, unit: float = 1) -> float | None:
        return self.value.total_seconds() if isinstance(self.value, timedelta) else super().seconds(unit)

    def __repr__(self) -> str:
        return f"Known({self.value!r})"


class Text(Value):
    """A string with parts that are not known."""

    __slots__ = ("parts",)

    def __init__(self, parts: Sequence[Value]) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        return f"Text({sketch(self)!r})"


class Items(Value):
    """A list, tuple or set. `element` stands for items that are known by type only."""

    __slots__ = ("element", "items")

    def __init__(self, items: Sequence[Ref] = (), element: Value | None = None) -> None:
        self.items = items
        self.element = element


class Table(Value):
    """A map. Entries whose key is not a constant are left out."""

    __slots__ = ("element", "entries")

    def __init__(self, entries: dict[object, Ref], element: Value | None = None) -> None:
        self.entries = entries
        self.element = element


class Func(Value):
    """One of the project's functions, with the object it is bound to and arguments given in advance."""

    __slots__ = ("closure", "preset", "receiver", "scope")

    def __init__(
        self, scope: Scope, closure: Frame | None = None, receiver: Value | None = None, preset: Args | None = None
    ) -> None:
        self.scope = scope
        self.closure = closure
        self.receiver = receiver
        self.preset = preset

    def __repr__(self) -> str:
        return f"Func({self.scope})"


class Cls(Value):
    __slots__ = ("closure", "scope")

    def __init__(self, scope: Scope, closure: Frame | None = None) -> None:
        self.scope = scope
        self.closure = closure

    def __repr__(self) -> str:
        return f"Cls({self.scope})"


class Obj(Value):
    """An instance of one of the project's classes. `args` is None unless we saw it made."""

    __slots__ = ("after", "args", "closure", "fields", "scope")

    def __init__(
        self, scope: Scope, args: Args | None = None, closure: Frame | None = None, after: Scope | None = None
    ) -> None:
        self.scope = scope
        self.args = args
        self.closure = closure
        self.after = after  # for `super`: members are looked up past this class
        self.fields: dict[str, Value] = {}

    def __repr__(self) -> str:
        return f"Obj({self.scope})"


class Package(Value):
    """One of the project's modules or packages, by its path without a suffix."""

    __slots__ = ("path",)

    def __init__(self, path: str) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"Package({self.path})"


class Outside(Value):
    """Something from a library, known by the names that lead to it: `redis.Redis.from_url.lock`.

    A path that starts with `?` is of unknown origin. `args` is set on the result of a call.
    """

    __slots__ = ("args", "parameter_of", "parent", "path")

    def __init__(
        self, path: str, parent: Value | None = None, args: Args | None = None, parameter_of: Scope | None = None
    ) -> None:
        self.path = path
        self.parent = parent
        self.args = args
        self.parameter_of = parameter_of  # it is a parameter of this function, and no caller is in view

    @property
    def known(self) -> bool:
        return self.path[0] != "?"

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    def links(self) -> Iterator[Outside]:
        """This link of the chain and those before it."""
        link: Value | None = self
        while isinstance(link, Outside):
            yield link
            link = link.parent

    @property
    def origin(self) -> Value | None:
        """The project's function, class or object on which the chain starts."""
        *_, first = self.links()
        return first.parent

    def __repr__(self) -> str:
        return f"Outside({self.path})"


UNKNOWN = Outside("?")


class Ref:
    """An expression in a frame: a value that is worked out only when asked for."""

    __slots__ = ("expr", "frame")

    def __init__(self, expr: Expr, frame: Frame) -> None:
        self.expr = expr
        self.frame = frame

    @property
    def value(self) -> Value:
        return self.frame.value(self.expr)

    @property
    def span(self) -> Span:
        lines = [expr.line for expr in self.expr.walk() if isinstance(expr, (Call, Const, Name))]
        return Span.at(self.frame.scope.module.path, min(lines, default=self.frame.scope.line))


class Args:
    """The arguments of one call. `open` says that a spread may hold more."""

    __slots__ = ("call", "frame", "frames", "keywords", "open", "positional")

    def __init__(
        self, frame: Frame, call: Call | None, positional: list[Ref], keywords: dict[str, Ref], open: bool = False
    ) -> None:
        self.frame = frame
        self.call = call
        self.positional = positional
        self.keywords = keywords
        self.open = open
        self.frames: dict[Scope, Frame] = {}

    def get(self, position: int | None, *names: str) -> Ref | None:
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        return self.positional[position] if position is not None and position < len(self.positional) else None

    def value(self, position: int | None, *names: str) -> Value:
        found = self.get(position, *names)
        return found.value if found else UNKNOWN

    def named(self, params: Sequence[str]) -> dict[str, Ref]:
        """All arguments by name, given the callee's positional parameters."""
        return dict(zip(params, self.positional, strict=False)) | self.keywords

    def all(self) -> list[Ref]:
        return [*self.positional, *self.keywords.values()]

    @property
    def span(self) -> Span:
        scope = self.frame.scope
        return Span(scope.module.path, self.call.line, self.call.end_line) if self.call else scope.span


def sketch(value: Value) -> str:
    """A string's text, with `?` for each part that is not known."""
    if isinstance(value, Text):
        return "".join(map(sketch, value.parts))
    return str(value.value) if isinstance(value, Known) else "?"
