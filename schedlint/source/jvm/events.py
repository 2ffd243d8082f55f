"""The methods that Spring calls when an application event is published."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from schedlint.source.facts import written
from schedlint.source.jvm.packages import SUFFIXES
from schedlint.source.values import Cls, Func, Obj, Outside, Value

if TYPE_CHECKING:
    from schedlint.source.index import Index

_MARKS = frozenset({"EventListener", "TransactionalEventListener", "ApplicationModuleListener"})
_MAX_FILES = 8


def listeners(index: Index, event: Value) -> Iterator[Func]:
    """Those that take the event's own class."""
    made = event.origin if isinstance(event, Outside) and event.path.startswith("lombok.Builder.") else event
    if not isinstance(made, (Cls, Obj)):
        return
    name = made.scope.name
    paths = [path for path in index.files.containing(name, SUFFIXES) if b"Listener" in index.files.read(path)]
    for scope in index.scopes_mentioning(name, paths[:_MAX_FILES]):
        if scope.kind == "function" and (scope.decorator_names & _MARKS or scope.name == "onApplicationEvent"):
            declared = [param.declared for param in scope.header.params]
            if len(declared) == 1 and declared[0] and written(declared[0].type).rpartition(".")[2] == name:
                yield index.function(scope)
