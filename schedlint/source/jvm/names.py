"""What a name means in Java or Kotlin: a member of a class around it, an import, or part of a package."""

from __future__ import annotations

from collections.abc import Iterator

from schedlint.source.facts import Define, Import
from schedlint.source.frame import Frame
from schedlint.source.index import Index
from schedlint.source.jvm.library_types import guessed_type, listed_type
from schedlint.source.jvm.lowering import RECEIVER
from schedlint.source.jvm.packages import Packages
from schedlint.source.scope import Module, Scope
from schedlint.source.values import UNKNOWN, Cls, Func, Obj, Outside, Package, Value

_PRIMITIVES = frozenset({"boolean", "byte", "char", "double", "float", "int", "long", "short", "void"})
_TOP_PACKAGES = frozenset(
    {"cn", "com", "io", "jakarta", "java", "javax", "kotlin", "kotlinx", "net", "org", "software", "tech"}
)


class Names:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.packages = Packages(index.files)
        self._visible: dict[tuple[Module, str], Value | None] = {}

    def free(self, frame: Frame, name: str) -> Value:
        if name in _PRIMITIVES:
            return UNKNOWN
        receivers = list(self._receivers(frame))
        if name == "this":
            return next(iter(receivers), UNKNOWN)
        if name == "super":
            cls, this = next((scope for scope in frame.scope.outward() if scope.kind == "class"), None), frame.this()
            return Obj(this.scope, this.args, this.closure, after=cls) if isinstance(this, Obj) else UNKNOWN
        for receiver in receivers:
            if isinstance(receiver, Obj) and self.declares(receiver.scope, name):
                return frame.member(receiver, name)
        module = frame.scope.module
        if (found := self.visible(module, name)) is not None:
            return found
        if name[0].islower():
            if name in self.packages.prefixes or name in _TOP_PACKAGES:
                return Package(name) if name in self.packages.prefixes else Outside(name)
            if name == "log":  # Lombok's
                return Outside("org.slf4j.Logger")
            # A member that a library's class hands down, or that Lombok writes.
            inherited = (frame.member(receiver, name) for receiver in receivers)
            if found := next((value for value in inherited if value.known), None):
                return found
        outside = [each for each in module.body.wildcards if not self._is_own(each, module)]
        return Outside(guessed_type(name, outside) or f"?.{name}")

    def declares(self, cls: Scope, name: str) -> bool:
        return any(name in each.body.bindings for each in self.index.lineage(cls))

    def visible(self, module: Module, name: str) -> Value | None:
        """What a file declares, imports or shares a package with."""
        key = module, name
        if key not in self._visible:
            self._visible[key] = None  # what a cycle sees
            # Kept for every later question, so it must not inherit a nearly spent allowance.
            index = self.index
            spent, index.steps = index.steps, 0
            self._visible[key] = self._look_up(module, name)
            index.steps = spent
        return self._visible[key]

    def extension(self, frame: Frame, name: str) -> Func | None:
        """The extension function of this name that Kotlin code can see."""
        for scope in frame.scope.outward():
            for write in scope.body.bindings.get(name, ()) if scope.kind != "module" else ():
                if isinstance(write.value, Define) and "extension" in write.value.scope.header.modifiers:
                    return Func(write.value.scope)
        found = self.visible(frame.scope.module, name)
        return found if isinstance(found, Func) and "extension" in found.scope.header.modifiers else None

    def qualified(self, path: str, near: Module) -> Value:
        """What a full name such as `com.acme.Outer.Inner.FIELD` stands for."""
        names = path.split(".")
        for length in range(len(names) - 1, 0, -1):
            value = self.in_package(".".join(names[:length]), names[length], near.path)
            if value is not None:
                for name in names[length + 1 :]:
                    value = self.index.frame(near).member(value, name)
                return value
        return Outside(path)

    def in_package(self, package: str, name: str, near: str) -> Value | None:
        for path in self.packages.declaring(package, name, near) if package in self.packages.members else ():
            module = self.index.module(path)
            writes = module.body.bindings.get(name, ()) if module else ()
            if module and (own := [write for write in writes if not isinstance(write.value, Import)]):
                return self.index.frame(module).written(reversed(own))
        # To Java, the top level of `Times.kt` is the class `TimesKt`.
        is_file = name.endswith("Kt") and package in self.packages.members
        return Package(package) if is_file and self.packages.declaring(package, name[:-2], near) else None

    def package_member(self, package: Package, name: str) -> Value:
        path = f"{package.path}.{name}"
        if path in self.packages.prefixes:
            return Package(path)
        return self.in_package(package.path, name, "") or Outside(path)

    def _look_up(self, module: Module, name: str) -> Value | None:
        if name in module.body.bindings:
            return self.index.frame(module).assigned(name)
        wildcards = module.body.wildcards
        for package in (self.packages.of(module.path), *wildcards):
            if (found := self.in_package(package, name, module.path)) is not None:
                return found
        for path in wildcards:
            holder = self.qualified(path, module) if path.rpartition(".")[2][:1].isupper() else None
            if isinstance(holder, Cls) and self.declares(holder.scope, name):
                return self.index.frame(module).member(holder, name)
        library = listed_type(name, wildcards)
        return Outside(library) if library else None

    def _is_own(self, wildcard: str, module: Module) -> bool:
        return wildcard in self.packages.members or not isinstance(self.qualified(wildcard, module), Outside)

    def _receivers(self, frame: Frame) -> Iterator[Value]:
        """The objects whose members need no qualifier, nearest first."""
        current: Frame | None = frame
        given: Value | None = None
        while current is not None:
            scope = current.scope
            if scope.kind == "class":
                fits = isinstance(given, Obj) and scope in self.index.lineage(given.scope)
                yield given if given and fits else self.index.instance(scope, frame.from_callers)
                given = None
            elif scope.kind == "function":
                if scope.module.language == "kotlin" and RECEIVER in scope.body.bindings:
                    passed = current.receiver if scope.name else None
                    yield passed if isinstance(passed, Obj) else current.assigned(RECEIVER)
                else:
                    given = current.receiver or given
            # A class that is declared in a function sees that function's frame, which its methods hold.
            inside = (
                scope.owner is not None and current.closure is not None and current.closure.scope is not scope.owner
            )
            current = Frame(self.index, scope.owner, current.closure) if inside and scope.owner else current.outer()
