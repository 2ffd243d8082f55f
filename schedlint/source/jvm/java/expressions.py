"""Lowers Java's expressions and statements."""

from __future__ import annotations

import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

from tree_sitter import Node

from schedlint.source.body import Lower
from schedlint.source.facts import Attr, Call, Const, Exit, Expr, Name, Op, Region, Typed, Write
from schedlint.source.jvm.lowering import (
    CONSTRUCTOR,
    PER_ITEM,
    Lowering,
    child_of,
    parts_of,
    repeated,
    unescaped,
)
from schedlint.source.scope import MAX_DEPTH, Param
from schedlint.source.syntax import first_line, last_line, region_of

_ANNOTATIONS = ("annotation", "marker_annotation")


class Expressions(Lowering):
    def annotations(self, node: Node) -> tuple[Expr, ...]:
        modifiers = child_of(node, "modifiers")
        return repeated(self._annotation(part) for part in parts_of(modifiers) if part.type in _ANNOTATIONS)

    def params(self, node: Node | None) -> tuple[Param, ...]:
        params = []
        for part in [node] if node and node.type == "identifier" else parts_of(node):
            if part.type == "identifier":
                params.append(Param(self.text(part)))
            elif part.type == "spread_parameter":
                params.append(Param(self.text(part.children[-1]), spread="*"))
            elif name := part.child_by_field_name("name"):
                declared = self.declared(part.child_by_field_name("type"))
                params.append(Param(self.text(name), declared, decorators=self.annotations(part)))
        return tuple(params)

    def arguments(self, node: Node, given: Expr | None = None) -> list[Expr]:
        functions = {"lambda_expression": self._lambda, "method_reference": self._reference}
        parts = parts_of(node.child_by_field_name("arguments"))
        return [functions[part.type](part, given) if part.type in functions else self.expr(part) for part in parts]

    def _annotation(self, node: Node) -> Call:
        args: list[Expr] = []
        kwargs: dict[str, Expr] = {}
        for part in parts_of(node.child_by_field_name("arguments")):
            key = part.child_by_field_name("key")
            if key is None or self.text(key) == "value":
                args.append(self.field(part, "value") if key else self.expr(part))
            else:
                kwargs[self.text(key)] = self.field(part, "value")
        name = self.type_name(node.child_by_field_name("name"))
        return Call(name, args, kwargs, first_line(node), last_line(node))

    def _name(self, node: Node) -> Expr:
        return Name(self.text(node), first_line(node))

    def _string(self, node: Node) -> Expr:
        text = self.text(node)
        content = textwrap.dedent(text[3:-3].partition("\n")[2]) if text.startswith('"""') else text[1:-1]
        return Const(unescaped(content), first_line(node))

    def _field_access(self, node: Node) -> Expr:
        return Attr(self.field(node, "object"), self.text(node.children[-1]))

    def _invocation(self, node: Node) -> Expr:
        name, receiver = node.child_by_field_name("name") or node, node.child_by_field_name("object")
        if receiver is None:
            return self.call(self._name(name), self.arguments(node), node)
        callee = Attr(self.expr(receiver), self.text(name))
        return self.call(
            callee, self.arguments(node, Op("item", callee.base) if callee.name in PER_ITEM else None), node
        )

    def _constructor_call(self, node: Node) -> Expr:
        return self.call(Attr(self.field(node, "constructor"), CONSTRUCTOR), self.arguments(node), node)

    def _lambda(self, node: Node, given: Expr | None = None) -> Expr:
        def body(inner: Expressions) -> None:
            block = node.child_by_field_name("body")
            if block is None or block.type == "block":
                inner.block(block)
            else:
                inner.body.leave(Exit("return", inner.expr(block), first_line(block)))

        return self.closure(node, self.params(node.child_by_field_name("parameters")), body, given)

    def _reference(self, node: Node, given: Expr | None = None) -> Expr:
        first, name = node.children[0], self.text(node.children[-1])
        base = self.type_name(first) if "type" in first.type else self.expr(first)
        return self.reference(base if name == "new" else Attr(base, name), node, given)

    def _binary(self, node: Node) -> Expr:
        # A long sum, such as a statement built line by line, leans left and is no deep nesting.
        spine = [node]
        while (left := spine[-1].child_by_field_name("left")) and left.type == "binary_expression":
            spine.append(left)
        operators = [self.text(each.child_by_field_name("operator") or each) for each in reversed(spine)]
        value = self.expr(left)
        for op, each in zip(operators, reversed(spine), strict=True):
            value = _concatenated(self.binary(op, value, first_line(each), partial(self.field, each, "right")))
        return value if len(spine) < MAX_DEPTH or isinstance(value, Const) else Op("?")

    def _unary(self, node: Node) -> Expr:
        operator = next((child for child in node.children if not child.is_named), node)
        return self.unary(operator.type, self.first(node), first_line(node))

    def _ternary(self, node: Node) -> Expr:
        test, line = self.field(node, "condition"), first_line(node)
        then = self.body.value_if(test, True, line, partial(self.field, node, "consequence"))
        return Op("if", then, test, self.body.value_if(test, False, line, partial(self.field, node, "alternative")))

    def _cast(self, node: Node) -> Expr:
        return Op("cast", self.field(node, "value"), self.declared(node.child_by_field_name("type")) or Op("?"))

    def _instanceof(self, node: Node) -> Expr:
        value = self.field(node, "left")
        if name := node.child_by_field_name("name"):
            self.declare(name, value, self.declared(node.child_by_field_name("right")))
        return Op("?", value)

    def _variables(self, node: Node) -> None:
        declared, annotations = self.declared(node.child_by_field_name("type")), self.annotations(node)
        for declarator in node.children_by_field_name("declarator") or [node]:
            value = declarator.child_by_field_name("value")
            if name := declarator.child_by_field_name("name"):
                self.declare(name, value and self.expr(value), declared, annotations)

    def _if(self, node: Node) -> None:
        arms: list[tuple[Callable[[], Expr] | None, Lower]] = []
        clause: Node | None = node
        while clause is not None and clause.type == "if_statement":
            arms.append(
                (partial(self.field, clause, "condition"), self.later(clause.child_by_field_name("consequence")))
            )
            clause = clause.child_by_field_name("alternative")
        self.cases(node, [*arms, (None, self.later(clause))] if clause else arms)

    def _for(self, node: Node) -> None:
        for init in node.children_by_field_name("init"):
            self.statement(init)
        test, block = node.child_by_field_name("condition"), node.child_by_field_name("body")
        if node.child_by_field_name("update") is None or test is None:
            self.loop(node, test, block)
        else:  # it counts, so it ends
            self.body.inside(region_of("for", Op("?", self.expr(test)), node), self.later(block))

    def _for_each(self, node: Node) -> None:
        source = self.field(node, "value")
        name = node.child_by_field_name("name") or node
        self.declare(name, Op("item", source), self.declared(node.child_by_field_name("type")))
        self.body.inside(region_of("for", source, node), self.later(node.child_by_field_name("body")))

    def _while(self, node: Node) -> None:
        self.loop(node, node.child_by_field_name("condition"), node.child_by_field_name("body"))

    def _switch(self, node: Node) -> Expr:
        subject = self.field(node, "condition")
        values: list[Expr] = []

        def lower(statements: list[Node]) -> None:
            for each in statements:
                if each.type == "expression_statement" and len(statements) == 1:
                    values.append(self.first(each))
                elif each.type != "break_statement":  # it leaves the switch, not a loop
                    self.statement(each)

        for arm in parts_of(node.child_by_field_name("body")):
            statements = [part for part in parts_of(arm) if part.type != "switch_label"]
            if len(statements) == 1 and statements[0].type == "block":
                statements = parts_of(statements[0])
            self.body.inside(region_of("if", Op("?", subject), arm), partial(lower, statements))
        return Op("if", values[0], Op("?"), values[-1]) if values else Op("?")

    def _synchronized(self, node: Node) -> None:
        self.synchronized(self.first(node), node, self.later(node.child_by_field_name("body")))

    def _try(self, node: Node) -> None:
        clauses: list[tuple[Region, Lower]] = []
        for clause in parts_of(node):
            if clause.type == "catch_clause":
                parameter = child_of(clause, "catch_formal_parameter")
                types = parts_of(child_of(parameter, "catch_type"))
                caught = self.type_name(types[0]) if len(types) == 1 else Op("list", *map(self.type_name, types))
                self.caught(child_of(parameter, "identifier"), self.type_name(next(iter(types), None)))
                clauses.append((region_of("except", caught, clause), self.later(clause.child_by_field_name("body"))))
            elif clause.type == "finally_clause":
                clauses.append((region_of("finally", None, clause), self.later(child_of(clause, "block"))))
        lower = partial(self._resources, node, parts_of(node.child_by_field_name("resources"))[:MAX_DEPTH])
        if clauses:
            self.body.attempt(region_of("try", None, node), lower, clauses)
        else:
            lower()

    def _resources(self, node: Node, resources: list[Node]) -> None:
        if not resources:
            self.statement(node.child_by_field_name("body"))
            return
        resource, name = resources[0], resources[0].child_by_field_name("name")
        manager = self.field(resource, "value") if name else self.first(resource)
        self.body.write(Write(Op("?"), Op("enter", manager), first_line(resource)))
        if name is not None:
            self.declare(name, manager, self.declared(resource.child_by_field_name("type")))
        self.body.inside(region_of("with", manager, node), partial(self._resources, node, resources[1:]))


def _concatenated(expr: Expr) -> Expr:
    if isinstance(expr, Op) and expr.op == "+":
        left, right = expr.operands
        if isinstance(left, Const) and isinstance(right, Const) and type(left.value) is type(right.value) is str:
            return Const(f"{left.value}{right.value}", left.line)
    return expr


def _constant(value: object) -> Callable[[Expressions, Node], Expr]:
    return lambda _, node: Const(value, first_line(node))


def _array(self: Expressions, node: Node) -> Expr:
    items = node.child_by_field_name("value")
    return self.expr(items) if items else Typed(Name("list", first_line(node)), Typed(Op("?")))


HANDLERS: dict[str, Callable[[Any, Node], Expr | None]] = {
    "array_access": lambda self, node: Op("index", self.field(node, "array"), self.field(node, "index")),
    "array_creation_expression": _array,
    "assignment_expression": Expressions.assignment,
    "binary_expression": Expressions._binary,
    "break_statement": partial(Expressions.leave, kind="break"),
    "cast_expression": Expressions._cast,
    "character_literal": Expressions.character,
    "class_literal": lambda self, node: self.type_name(node.children[0]),
    "continue_statement": partial(Expressions.leave, kind="continue"),
    "enhanced_for_statement": Expressions._for_each,
    "explicit_constructor_invocation": Expressions._constructor_call,
    "false": _constant(False),
    "field_access": Expressions._field_access,
    "for_statement": Expressions._for,
    "if_statement": Expressions._if,
    "instanceof_expression": Expressions._instanceof,
    "lambda_expression": Expressions._lambda,
    "method_invocation": Expressions._invocation,
    "method_reference": Expressions._reference,
    "null_literal": _constant(None),
    "return_statement": partial(Expressions.leave, kind="return"),
    "string_literal": Expressions._string,
    "switch_expression": Expressions._switch,
    "synchronized_statement": Expressions._synchronized,
    "ternary_expression": Expressions._ternary,
    "throw_statement": partial(Expressions.leave, kind="raise"),
    "true": _constant(True),
    **dict.fromkeys(_ANNOTATIONS, Expressions._annotation),
    **dict.fromkeys(("ERROR", "block", "constructor_body", "labeled_statement", "static_initializer"),
     Expressions.block),
    **dict.fromkeys(("do_statement", "while_statement"), Expressions._while),
    **dict.fromkeys(("expression_statement", "parenthesized_expression"), Expressions.first),
    **dict.fromkeys(("identifier", "super", "this"), Expressions._name),
    **dict.fromkeys(("try_statement", "try_with_resources_statement"), Expressions._try),
    **dict.fromkeys(("unary_expression", "update_expression"), Expressions._unary),
    **dict.fromkeys(
        ("annotation_type_element_declaration", "constant_declaration", "field_declaration",
         "local_variable_declaration"),
        Expressions._variables,
    ),
    **dict.fromkeys(
        ("array_initializer", "element_value_array_initializer"),
        lambda self, node: Op("list", *map(self.expr, parts_of(node))),
    ),
    **dict.fromkeys(
        ("binary_integer_literal", "decimal_floating_point_literal", "decimal_integer_literal", "hex_integer_literal",
         "octal_integer_literal"),
        Expressions.number,
    ),
}  # fmt: skip
