"""Lowers Kotlin's loops, and the `if`, `when` and `try` that may also be values."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tree_sitter import Node

from schedlint.source.body import Lower
from schedlint.source.facts import Const, Expr, Op, Region
from schedlint.source.jvm.lowering import Lowering, child_of, parts_of
from schedlint.source.syntax import first_line, last_line, region_of

TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
VARIABLES = ("variable_declaration", "multi_variable_declaration")

_Arm = Callable[[Node | None], None]


class Control(Lowering):
    def statement(self, node: Node | None) -> None:
        if node is not None and node.type in _BRANCHING:
            with self.deeper():
                _BRANCHING[node.type](self, node, self.statement)
        else:
            super().statement(node)

    def last_value(self, node: Node | None) -> Expr:
        """Lower a block whose last expression is its value."""
        if node is None or node.type not in ("block", "lambda_literal"):
            return self.expr(node)
        statements = [part for part in parts_of(node) if part.type != "lambda_parameters"]
        for each in statements[:-1]:
            self.statement(each)
        return self.expr(statements[-1] if statements else None)

    def bind(self, node: Node | None, value: Expr | None, decorators: tuple[Expr, ...] = ()) -> None:
        if node is not None and node.type == "multi_variable_declaration":
            for position, part in enumerate(parts_of(node)):
                self.bind(part, Op("index", value or Op("?"), Const(position, first_line(part))))
        elif name := child_of(node, "identifier"):
            self.declare(name, value, self.declared(child_of(node, *TYPES)), decorators)

    def _valued(self, node: Node) -> Expr:
        values: list[Expr] = []
        test = _BRANCHING[node.type](self, node, lambda arm: values.append(self.last_value(arm)))
        if len(values) == 2:
            return Op("if", values[0], test or Op("?"), values[1])
        return Op("if", values[0], Op("?"), values[-1]) if values else Op("?")

    def _if(self, node: Node, arm: _Arm) -> Expr:
        condition, keyword = node.child_by_field_name("condition"), child_of(node, "else")
        test = self.expr(condition)
        blocks = [part for part in parts_of(node) if part != condition]
        then = next((part for part in blocks if keyword is None or part.start_byte < keyword.start_byte), None)
        otherwise = partial(arm, blocks[-1]) if keyword and blocks and blocks[-1] != then else None
        self.body.branch(test, first_line(node), last_line(node), partial(arm, then), otherwise)
        return test

    def _when(self, node: Node, arm: _Arm) -> None:
        about = child_of(node, "when_subject")
        subject = self.expr(parts_of(about)[-1]) if parts_of(about) else None
        self.bind(child_of(about, *VARIABLES), subject)

        def test(conditions: list[Node]) -> Expr:
            if len(conditions) > 1 or conditions[0].type in ("type_test", "range_test"):
                return Op("?", subject or Op("?"))
            value = self.expr(conditions[0])
            if subject is not None and isinstance(value, Const) and isinstance(value.value, bool):
                return subject if value.value else Op("not", subject)
            return Op("==", subject, value) if subject else value

        arms: list[tuple[Callable[[], Expr] | None, Lower]] = []
        for entry in parts_of(node):
            if entry.type == "when_entry" and parts_of(entry):
                conditions = entry.children_by_field_name("condition")
                arms.append((partial(test, conditions) if conditions else None, partial(arm, parts_of(entry)[-1])))
        self.cases(node, arms)

    def _try(self, node: Node, arm: _Arm) -> None:
        clauses: list[tuple[Region, Lower]] = []
        for clause in parts_of(node):
            block = child_of(clause, "block")
            if clause.type == "catch_block":
                caught = self.type_name(child_of(clause, *TYPES))
                self.caught(child_of(clause, "identifier"), caught)
                clauses.append((region_of("except", caught, clause), partial(arm, block)))
            elif clause.type == "finally_block":
                clauses.append((region_of("finally", None, clause), self.later(block)))
        self.body.attempt(region_of("try", None, node), partial(arm, child_of(node, "block")), clauses)

    def _for(self, node: Node) -> None:
        variable = child_of(node, *VARIABLES)
        rest = [part for part in parts_of(node) if variable and part.start_byte > variable.start_byte]
        items = self.expr(rest[0] if rest else None)
        self.bind(variable, Op("item", items))
        self.body.inside(region_of("for", items, node), self.later(rest[-1] if rest[1:] else None))

    def _while(self, node: Node) -> None:
        test = node.child_by_field_name("condition")
        self.loop(node, test, *(part for part in parts_of(node) if part != test and part.type != "label"))


_BRANCHING: dict[str, Callable[[Control, Node, _Arm], Expr | None]] = {
    "if_expression": Control._if,
    "try_expression": Control._try,
    "when_expression": Control._when,
}

HANDLERS: dict[str, Callable[[Any, Node], Expr | None]] = {
    "assignment": Control.assignment,
    "for_statement": Control._for,
    "return_expression": partial(Control.leave, kind="return"),
    "throw_expression": partial(Control.leave, kind="raise"),
    **dict.fromkeys(_BRANCHING, Control._valued),
    **dict.fromkeys(("ERROR", "block", "class_body"), Control.block),
    **dict.fromkeys(("do_while_statement", "while_statement"), Control._while),
}
