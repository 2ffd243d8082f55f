"""Adds imports where an import sorter would put them."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from itertools import pairwise

import libcst as cst
from libcst.helpers import get_full_name_for_node

_HEADING = re.compile(r"party|standard|stdlib|local|imports", re.IGNORECASE)
# Calls that have to come before other imports.
_PREPARES = re.compile(r"^[\w.]*(patch_all|monkey_patch|sys\.path\.\w+)\(", re.MULTILINE)
_Order = tuple[int, bool, str]  # section, whether it is a `from`, module


def add_imports(
    tree: cst.Module, wanted: Mapping[str, Collection[str]], limit: int, is_own: Callable[[str], bool]
) -> cst.Module:
    """`wanted` holds names by module. They go before the statement at `limit`."""
    body: list[cst.BaseStatement] = list(tree.body)
    for module in sorted(wanted, key=lambda module: _order(module, True, is_own)):
        if wanted[module] and not _extend(body, module, wanted[module], limit):
            text = f"from {module} import {', '.join(sorted(wanted[module]))}{tree.default_newline}"
            _insert(body, cst.parse_statement(text, tree.config_for_parsing), limit, is_own, tree)
            limit += 1
    return tree.with_changes(body=body)


def _extend(body: list[cst.BaseStatement], module: str, names: Collection[str], limit: int) -> bool:
    """Adds the names to a one-line import from the same module, if there is one."""
    for position, statement in enumerate(body[:limit]):
        line = statement.body if isinstance(statement, cst.SimpleStatementLine) else ()
        old = line[0] if len(line) == 1 and isinstance(line[0], cst.ImportFrom) else None
        if old is None or old.lpar or isinstance(old.names, cst.ImportStar) or _source(old) != module:
            continue
        added = cst.parse_statement(f"from _ import {', '.join(names)}").children[0].children
        aliases = [*old.names, *(alias for alias in added if isinstance(alias, cst.ImportAlias))]
        aliases.sort(key=lambda alias: alias.evaluated_name)
        new = old.with_changes(names=[alias.with_changes(comma=cst.MaybeSentinel.DEFAULT) for alias in aliases])
        body[position] = statement.with_changes(body=[new])
        return True
    return False


def _source(statement: cst.ImportFrom) -> str:
    return "." * len(statement.relative) + ((statement.module and get_full_name_for_node(statement.module)) or "")


def _insert(
    body: list[cst.BaseStatement], new: cst.BaseStatement, limit: int, is_own: Callable[[str], bool], tree: cst.Module
) -> None:
    own = _order_of(new, is_own) or (0, True, "")
    simple = (i for i in range(limit) if isinstance(body[i], cst.SimpleStatementLine))
    start = max((i + 1 for i in simple if _PREPARES.search(tree.code_for_node(body[i]))), default=0)
    orders = {i: order for i in range(start, limit) if (order := _order_of(body[i], is_own))}
    fellows = [i for i, order in orders.items() if order[0] == own[0]]
    run = _first_run(fellows or list(orders), orders)
    # Some projects sort `import a` and `from a import b` as one list.
    mixed = any(orders[a][0] == orders[b][0] and orders[a][1] > orders[b][1] for a, b in pairwise(run))
    earlier = [i for i in run if (orders[i][::2] <= own[::2] if mixed else orders[i] <= own)]
    blank = (cst.EmptyLine(indent=False),)
    if earlier:
        at = earlier[-1] + 1
        spaced = not fellows and (orders[at - 1][0] < 2 or any(_leading(body[i]) for i in run[1:]))
        body.insert(at, new.with_changes(leading_lines=blank if spaced else ()))
    elif run and any(line.comment and not _HEADING.search(line.comment.value) for line in _leading(body[run[0]])):
        body.insert(run[-1] + 1, new)  # the comment stays above what it is about
    elif run:
        first = body[run[0]]
        body[run[0] : run[0] + 1] = [
            new.with_changes(leading_lines=_leading(first)),
            first.with_changes(leading_lines=() if fellows else blank),
        ]
    else:
        at = start or int(tree.get_docstring() is not None)
        if not _leading(body[at]):
            body[at] = body[at].with_changes(leading_lines=blank * (1 + isinstance(body[at], cst.FunctionDef)))
        body.insert(at, new.with_changes(leading_lines=blank if at else ()))


def _first_run(positions: list[int], orders: Mapping[int, _Order]) -> list[int]:
    """Those that no other kind of statement parts from the first."""
    return [i for i in positions if all(between in orders for between in range(positions[0], i))]


def _leading(statement: cst.BaseStatement) -> tuple[cst.EmptyLine, ...]:
    return tuple(getattr(statement, "leading_lines", ()))


def _order_of(statement: cst.BaseStatement, is_own: Callable[[str], bool]) -> _Order | None:
    first = statement.body[0] if isinstance(statement, cst.SimpleStatementLine) else None
    if isinstance(first, cst.Import):
        return _order(first.names[0].evaluated_name, False, is_own)
    if isinstance(first, cst.ImportFrom):
        return _order(_source(first), True, is_own)
    return None


def _order(module: str, is_from: bool, is_own: Callable[[str], bool]) -> _Order:
    top = module.partition(".")[0]
    if top == "__future__" or top in sys.stdlib_module_names:
        return int(top != "__future__"), is_from, module
    return 4 if not top else 3 if is_own(top) else 2, is_from, module.lower()
