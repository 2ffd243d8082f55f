"""What each language supplies: its parser, its rules for names, and the library calls that give constants."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from schedlint.model import Span
    from schedlint.source.facts import Import, Write
    from schedlint.source.frame import Frame
    from schedlint.source.scope import Module, Scope
    from schedlint.source.values import Outside, Package, Value


class Dialect(Protocol):
    suffixes: tuple[str, ...]
    constructor: str  # the name under which a class's body binds its constructor
    explicit_self: bool  # a method's first parameter is its receiver

    def parse(self, path: str, data: bytes) -> Module:
        """Raises SyntaxError or UnicodeError for bytes that are not text."""

    def real_errors(self, module: Module) -> list[Span]:
        """The syntax errors that could hide a job or guard, as against gaps in our grammar."""

    def free_name(self, frame: Frame, name: str) -> Value:
        """A name that no enclosing function binds."""

    def imported(self, module: Module, what: Import) -> Value: ...

    def is_own(self, module: Module, what: Import) -> bool:
        """Whether an import is of the project's own code, without parsing that code."""

    def package_member(self, package: Package, name: str) -> Value: ...

    def field(self, frame: Frame, write: Write) -> Value | None:
        """A field's value where the framework sets it, not the code."""

    def fold(self, frame: Frame, link: Outside) -> Value:
        """A library's attribute or call result as something plainer, or else `link` itself."""

    def declared_names(self, data: bytes) -> Iterable[bytes]:
        """The names of the functions that a file may define, without parsing it."""

    def files_that_may_use(self, scope: Scope) -> list[str]:
        """The files that mention a function or class and could see it."""

    def may_extend(self, data: bytes, name: str) -> bool:
        """Whether a file may declare a subclass of this name, without parsing it."""
