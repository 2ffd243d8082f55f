"""Small questions about a tree-sitter node, for the front ends and for the code that plans edits."""

from tree_sitter import Node

from schedlint.source.facts import Expr, Region, RegionKind


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


def region_of(kind: RegionKind, expr: Expr | None, node: Node) -> Region:
    return Region(kind, expr, first_line(node), last_line(node))


def definition_of(node: Node) -> Node:
    """A Python definition without its decorators."""
    return node.child_by_field_name("definition") or node
