"""Answers questions about a whole project, parsing only the files that an answer needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from schedlint.model import Evidence, Span
from schedlint.source.dialect import Dialect
from schedlint.source.facts import Attr, Call, Define, Expr, Site
from schedlint.source.files import MAX_FILE_BYTES, Files
from schedlint.source.frame import Frame
from schedlint.source.references import References, Use, references
from schedlint.source.scope import Module, Scope
from schedlint.source.values import UNKNOWN, Cls, Func, Obj, Outside, Value

__all__ = ["Index", "Use", "distinctive"]

# A name that more files than this mention is too common to search for.
MAX_FILES_PER_NAME = 25


class Index:
    def __init__(self, files: Files, dialects: Sequence[Callable[[Index], Dialect]]) -> None:
        self.files = files
        self.modules: dict[str, Module | None] = {}
        self.depth = self.steps = 0  # of the value being worked out
        self._frames: dict[tuple[Scope, bool], Frame] = {}
        self._instances: dict[tuple[Scope, bool], Obj] = {}
        self._bases: dict[Scope, list[Value]] = {}
        self._lineage: dict[Scope, list[Scope]] = {}
        self._subclasses: dict[Scope, list[Scope]] = {}
        self._uses: dict[Scope, list[Use]] = {}
        self._references: dict[Scope, References] = {}
        self._declared: dict[Dialect, dict[bytes, list[str]]] = {}
        self.dialects = [make(self) for make in dialects]

    def module(self, path: str) -> Module | None:
        """A parsed file, or None with the cause noted in `files.unreadable`."""
        if path not in self.modules:
            self.modules[path] = self._parse(path)
        return self.modules[path]

    def frame(self, scope: Scope, from_callers: bool = False) -> Frame:
        """A scope's frame when no particular call is meant."""
        key = scope, from_callers
        if key not in self._frames:
            self._frames[key] = Frame(self, scope, from_callers=from_callers)
        return self._frames[key]

    def instance(self, cls: Scope, from_callers: bool = False) -> Obj:
        """What stands for any instance of a class."""
        key = cls, from_callers
        if key not in self._instances:
            self._instances[key] = Obj(cls)
        return self._instances[key]

    def function(self, scope: Scope) -> Func:
        """A function as a value; a method is bound to any instance."""
        bound = scope.owner is not None and "staticmethod" not in scope.decorator_names
        return Func(scope, receiver=self.instance(scope.owner) if bound and scope.owner else None)

    def scopes_mentioning(self, needle: str, paths: Sequence[str]) -> Iterator[Scope]:
        for path in paths:
            if (module := self.module(path)) is not None:
                yield from module.scopes_mentioning(needle)

    def lineage(self, cls: Scope) -> list[Scope]:
        """A class and those of the project that it inherits from, nearest first."""
        if cls not in self._lineage:
            self._lineage[cls] = [cls]
            above = [up for base in self._base_values(cls) if isinstance(base, Cls) for up in self.lineage(base.scope)]
            # A base that two parents share comes after both.
            self._lineage[cls] = [cls, *reversed(dict.fromkeys(up for up in reversed(above) if up is not cls))]
        return self._lineage[cls]

    def library_bases(self, cls: Scope) -> list[str]:
        return [base.path for up in self.lineage(cls) for base in self._base_values(up) if isinstance(base, Outside)]

    def subclasses(self, cls: Scope) -> list[Scope]:
        if cls not in self._subclasses:
            self._subclasses[cls] = []
            paths = cls.module.dialect.files_that_may_use(cls)
            direct = [
                scope
                for path in paths[: 4 * MAX_FILES_PER_NAME]
                if cls.module.dialect.may_extend(self.files.read(path), cls.name) and (module := self.module(path))
                for scope in module.scopes_mentioning(cls.name)
                if scope.kind == "class" and scope is not cls and cls in self.lineage(scope)
            ]
            self._subclasses[cls] = list(dict.fromkeys([*direct, *(s for d in direct for s in self.subclasses(d))]))
        return self._subclasses[cls]

    def overrides(self, method: Scope) -> list[Scope]:
        """The methods of this name in the subclasses of its class."""
        if method.owner is None:
            return []
        dialect = method.module.dialect
        namesakes = self.definitions(method.name, dialect, limit=MAX_FILES_PER_NAME) if dialect.explicit_self else []
        if namesakes:
            return [
                s
                for s in namesakes
                if s.owner and s.owner is not method.owner and method.owner in self.lineage(s.owner)
            ]
        # One for each class: `enter` picks among overloads.
        owners = self.subclasses(method.owner)
        writes = [cls.body.bindings[method.name][-1] for cls in owners if method.name in cls.body.bindings]
        return [write.value.scope for write in writes if isinstance(write.value, Define)]

    def definitions(self, name: str, dialect: Dialect, limit: int, near: str = "") -> list[Scope]:
        """The functions and methods of this name that the file `near` may run; none if over `limit` files have one."""
        if dialect not in self._declared:
            table = self._declared[dialect] = {}
            for path in self.files.ending(*dialect.suffixes):
                for declared in set(dialect.declared_names(self.files.read(path))):
                    table.setdefault(declared, []).append(path)
        paths = self.files.beside(near, self._declared[dialect].get(name.encode(), []))
        modules = [module for path in paths if (module := self.module(path))] if len(paths) <= limit else []
        return [scope for module in modules for scope in _named_functions(module, name)]

    def uses(self, scope: Scope) -> list[Use]:
        """Where a function or class is called or passed on. A constructor's uses are those of its class."""
        if scope not in self._uses:
            self._uses[scope] = []
            named = scope.owner if scope.owner and scope.name == scope.module.dialect.constructor else scope
            if not named.name or (named.parent is not None and named.parent.kind == "function"):
                holders = named.parent.scopes_mentioning(named.name) if named.parent else []
            else:
                paths = scope.module.dialect.files_that_may_use(named)
                nearby = paths if len(paths) <= MAX_FILES_PER_NAME else [scope.module.path]
                holders = list(self.scopes_mentioning(named.name, nearby))
            self._uses[scope] = [use for holder in holders for use in self._uses_in(holder, named)]
        return self._uses[scope]

    def supplied(self, function: Scope, parameter: str) -> Value:
        """The first informative value that any caller passes for a parameter."""
        for use in self.uses(function):
            if use.called and isinstance(use.site, Call):
                caller = self.frame(use.frame.scope, from_callers=True)
                bound = caller.enter(self.function(function), caller.args(use.site)).bound or {}
                if parameter in bound and bound[parameter].value.known:
                    return bound[parameter].value
        return UNKNOWN

    def _uses_in(self, holder: Scope, used: Scope) -> list[Use]:
        if holder not in self._references:
            self._references[holder] = references(self.frame(holder))
        by_name = self._references[holder]
        names = (used.name, *holder.module.aliases(used.name)) if used.name else (used,)
        found = (use for name in names for expr, use in by_name.get(name, ()) if self._refers(use.frame, expr, used))
        first: dict[Site, Use] = {}
        for use in found:
            first.setdefault(use.site, use)
        return list(first.values())

    def _refers(self, frame: Frame, expr: Expr, used: Scope) -> bool:
        value = frame.value(expr)
        if isinstance(value, (Func, Cls)):
            owner = value.scope.owner
            overridden = owner is not None and used.owner is not None and owner in self.lineage(used.owner)
            return value.scope is used or overridden
        # On a receiver of unknown type, a method with a name that nothing else has is that method.
        unresolved = isinstance(value, Outside) and not value.known and isinstance(expr, Attr)
        if not unresolved or not distinctive(used.name):
            return False
        return self.definitions(used.name, used.module.dialect, 1, used.module.path) == [used]

    def _base_values(self, cls: Scope) -> list[Value]:
        if cls not in self._bases:
            self._bases[cls] = []
            # Asked once and kept, so it must not inherit a nearly spent allowance.
            steps, self.steps = self.steps, 0
            self._bases[cls] = [self.frame(cls.parent or cls).value(base) for base in cls.header.bases]
            self.steps = steps
        return self._bases[cls]

    def _parse(self, path: str) -> Module | None:
        data = self.files.read(path)
        if len(data) > MAX_FILE_BYTES:
            cause = f"is larger than the limit of {MAX_FILE_BYTES >> 20} MB"
        else:
            try:
                return next(dialect for dialect in self.dialects if path.endswith(dialect.suffixes)).parse(path, data)
            except (SyntaxError, UnicodeError, LookupError) as error:
                cause = f"cannot be decoded: {error}"
        self.files.unreadable[path] = Evidence(Span.at(path, 1), cause)
        return None


def distinctive(name: str) -> bool:
    """Whether a method's name has several words, so that a library is unlikely to use it too."""
    return len(name) >= 9 and not name.startswith("__") and ("_" in name.strip("_") or name.lower() != name)


def _named_functions(scope: Scope, name: str) -> Iterator[Scope]:
    for inner in scope.body.scopes:
        if inner.kind == "class" and inner.mentions(name):
            yield from _named_functions(inner, name)
        elif inner.kind == "function" and inner.name == name:
            yield inner
