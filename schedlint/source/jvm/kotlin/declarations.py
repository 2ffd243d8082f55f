"""Lowers Kotlin's imports, classes, functions and properties."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from tree_sitter import Node

from schedlint.source.body import Body
from schedlint.source.facts import Call, Exit, Expr, Import, Name, Op, Write
from schedlint.source.jvm.kotlin import control, expressions
from schedlint.source.jvm.kotlin.control import TYPES, VARIABLES
from schedlint.source.jvm.kotlin.expressions import Expressions
from schedlint.source.jvm.lowering import CONSTRUCTOR, RECEIVER, child_of, parts_of, repeated
from schedlint.source.scope import Header, Param, Scope
from schedlint.source.syntax import first_line, last_line

_CLASS_BODIES = ("class_body", "enum_class_body")


def lower_module(scope: Scope) -> Body:
    kotlin = Kotlin(scope)
    kotlin.block(scope.node)
    return kotlin.body


class Kotlin(Expressions):
    def _annotations(self, modifiers: Node | None) -> tuple[Expr, ...]:
        found = []
        for node in parts_of(modifiers):
            for part in parts_of(node) if node.type == "annotation" else ():
                if part.type != "use_site_target":
                    args, kwargs = self.arguments(part)
                    args += [kwargs.pop("value")] if "value" in kwargs else []
                    last = (parts_of(child_of(part, "value_arguments")) or [child_of(part, *TYPES) or part])[-1]
                    found.append(Call(self.type_name(part), args, kwargs, first_line(node), last_line(last)))
        return repeated(found)

    def _modifiers(self, node: Node) -> frozenset[str]:
        words = {self.text(part) for part in parts_of(child_of(node, "modifiers")) if part.type != "annotation"}
        words |= {part.type for part in node.children if part.type in ("interface", "object")}
        holder = node.parent and node.parent.parent
        if holder is not None and holder.type == "companion_object":
            words.add("static")
        return frozenset(words | {"async"} if "suspend" in words else words)

    def _params(self, node: Node | None) -> tuple[Param, ...]:
        params: list[Param] = []
        modifiers = None
        for part in parts_of(node):
            if part.type == "parameter_modifiers":
                modifiers = part
            elif part.type in ("parameter", "class_parameter"):
                modifiers = modifiers or child_of(part, "modifiers")
                spread = "*" if any(self.text(each) == "vararg" for each in parts_of(modifiers)) else ""
                default = self.expr(parts_of(part)[-1]) if child_of(part, "=") else None
                name, declared = self.text(child_of(part, "identifier") or part), self.declared(child_of(part, *TYPES))
                params.append(Param(name.strip("`"), declared, default, spread, False, self._annotations(modifiers)))
                modifiers = None
            elif params:
                params[-1] = params[-1]._replace(default=self.expr(part))
        return tuple(params)

    def _import(self, node: Node) -> None:
        path, *alias = ["".join(self.text(part).split()).replace("`", "") for part in parts_of(node)] or [""]
        if child_of(node, "*"):
            self.body.wildcards.append(path)
        else:
            package, _, name = path.rpartition(".")
            self.body.write(
                Write(Name(alias[0] if alias else name, first_line(node)), Import(package, name), first_line(node))
            )

    def _class(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")

        def header(kotlin: Kotlin) -> Header:
            return Header(
                decorators=kotlin._annotations(child_of(node, "modifiers")),
                bases=tuple(map(kotlin.type_name, parts_of(child_of(node, "delegation_specifiers")))),
                modifiers=kotlin._modifiers(node),
            )

        called = self.text(name).strip("`") if name else ""
        return self.define(
            "class", called, node, first_line(name or node), header, lambda kotlin: kotlin._members(node)
        )

    def _members(self, node: Node) -> None:
        primary, block = child_of(node, "primary_constructor"), child_of(node, *_CLASS_BODIES)
        if primary is not None:
            # Initialisers see every parameter, so each is a field here, with `val` or without.
            line, params = first_line(primary), Kotlin(self.scope)._params(child_of(primary, "class_parameters"))
            for param in params:
                default = param.default and Op("if", param.default, Op("?"), param.default)
                self.body.write(
                    Write(Name(param.name, line), default, line, param.declared)
                ).decorators = param.decorators
            header = Header(params=tuple(param._replace(default=None, decorators=()) for param in params))
            self.define("function", CONSTRUCTOR, primary, line, lambda _: header, Kotlin.store_parameters)
        self.block(block)

    def _enum_entry(self, node: Node) -> None:
        args, kwargs = self.arguments(node)
        made = self.call(Name(self.scope.name, first_line(node)), args, node, kwargs)
        self.declare(child_of(node, "identifier") or node, made)

    def _object(self, node: Node) -> Expr:
        members = parts_of(child_of(node, "class_body"))
        if len(members) == 1 and members[0].type == "function_declaration":
            return self._function(members[0], anonymous=True)
        return Call(self._class(node), [], {}, first_line(node), first_line(node))

    def _function(self, node: Node, anonymous: bool = False) -> Expr:
        name, params = node.child_by_field_name("name"), child_of(node, "function_value_parameters")
        block = child_of(node, "function_body", "block")
        types = [part for part in node.children if part.type in TYPES]
        receiver = next((each for each in types if params and each.start_byte < params.start_byte), None)

        def header(kotlin: Kotlin) -> Header:
            marks = {"abstract": block is None, "extension": receiver is not None}
            return Header(
                decorators=kotlin._annotations(child_of(node, "modifiers")),
                params=kotlin._params(params),
                returns=kotlin.declared(types[-1]) if types and types[-1] != receiver else None,
                modifiers=kotlin._modifiers(node) | {mark for mark, applies in marks.items() if applies},
            )

        def body(kotlin: Kotlin) -> None:
            line = first_line(node)
            if receiver is not None:
                kotlin.body.write(Write(Name(RECEIVER, line), None, line, kotlin.declared(receiver)))
            if block is not None and child_of(block, "="):
                kotlin.body.leave(Exit("return", kotlin.first(block), first_line(block)))
            else:
                kotlin.block(block)

        called = CONSTRUCTOR if node.type == "secondary_constructor" else self.text(name) if name else ""
        return self.define(
            "function", "" if anonymous else called.strip("`"), node, first_line(name or node), header, body
        )

    def _property(self, node: Node) -> None:
        equals, delegate, getter = (child_of(node, kind) for kind in ("=", "property_delegate", "getter"))
        value = None
        if equals is not None:
            value = self.expr(next((part for part in parts_of(node) if part.start_byte > equals.start_byte), None))
        elif delegate is not None:
            value = self.first(delegate)
        elif getter is not None and child_of(getter, "function_body"):
            value = Call(self._function(getter), [], {}, first_line(getter), first_line(getter))
        self.bind(child_of(node, *VARIABLES), value, self._annotations(child_of(node, "modifiers")))

    def _alias(self, node: Node) -> None:
        self.declare(node.child_by_field_name("type") or node, self.type_name(child_of(node, "user_type")))

    handlers: ClassVar[Mapping[str, Callable[[Any, Node], Expr | None]]] = {
        **control.HANDLERS,
        **expressions.HANDLERS,
        "annotated_expression": lambda self, node: self.expr(parts_of(node)[-1]),
        "anonymous_initializer": Expressions.block,
        # A companion's members are the static members of its class.
        "companion_object": lambda self, node: self.block(child_of(node, "class_body")),
        "enum_entry": _enum_entry,
        "import": _import,
        "object_literal": _object,
        "property_declaration": _property,
        "type_alias": _alias,
        **dict.fromkeys(("annotation", "file_annotation", "modifiers", "package_header", *TYPES), Expressions.skip),
        **dict.fromkeys(("anonymous_function", "function_declaration", "secondary_constructor"), _function),
        **dict.fromkeys(("class_declaration", "object_declaration"), _class),
    }
