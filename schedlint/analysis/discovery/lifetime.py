"""Tells a loop that runs for as long as its process from one that retries, polls until done or serves a connection."""

from __future__ import annotations

import re
from collections.abc import Iterator

from schedlint.source.facts import Attr, Call, Const, Exit, Expr, Name, Op, Region, Site, written
from schedlint.source.scope import Scope

# Anything faster is polling for work, not keeping a schedule.
SHORTEST_PERIOD_S = 1
STOP_WORDS = (
    "stop|shut|clos(?:ed|ing)|cancel|exit|quit|terminat|kill|halt|abort|interrupt|dispos|destroy"
    "|running|alive|active|enabled|started|keep_|should_|continue|forever|is_set|isSet|wait"
)
_STOP = re.compile(STOP_WORDS + r"|(^|\.)_*(do_)?run$", re.IGNORECASE)
# A flag on one of these tells of its life, not of the process's.
_SHORT_LIVED = re.compile(
    r"(^|[._])(ws|websocket|sock|socket|conn|connection|connected|disconnected|stream|request|proc|process|thread|task"
    r"|future|done|finished|complete|completed|ready)($|[._])",
    re.IGNORECASE,
)
_BLOCKING = re.compile(
    r"recv\w*|receive\w*|accept|listen\w*|subscribe|get_message|consume|b[lr]pop\w*|xread\w*|readline|input|select"
    r"|_*(re)?connect\w*|run_forever|serve_forever|\w*polling|get_?[uU]pdates"
)
_QUEUE = re.compile(r"(queue|_q|\bq|inbox)\w*\.get$|consumer\.(poll|getmany|getone)$", re.IGNORECASE)
_NOT_A_JOB = re.compile(
    r"(^|_)(retry|retries|reconnect|wait_(for|until)|until|backoff|spinner|progress|animate|tail|follow|stream|typing"
    r"|websocket|ws|sse|supervis\w*)(_|$)",
    re.IGNORECASE,
)
_CONNECTION_PARAMS = frozenset({"ws", "websocket", "sock", "socket", "writer", "request", "stream"})


def lasts(scope: Scope, loop: Region, sites: list[Site], waits: list[Call]) -> bool:
    """`sites` are those inside the loop, and `waits` those of them that pause it."""
    if _NOT_A_JOB.search(scope.name) or any(param.name in _CONNECTION_PARAMS for param in scope.header.params):
        return False
    for site in sites:
        if isinstance(site, Exit) and not _is_harmless(site, loop, waits):
            return False
        if isinstance(site, Call) and _blocks(site, loop):
            return False
    return True


def inside(site: Site, loop: Region | None) -> Iterator[Region]:
    """The regions between a site and a loop around it, innermost first."""
    for region in site.regions():
        if region is loop:
            return
        yield region


def always_runs(site: Site) -> bool:
    """Whether nothing but a shutdown keeps its function from reaching it."""
    return all(r.kind in ("try", "with", "finally") or (r.kind == "if" and is_stop_test(r.expr)) for r in site.regions())


def is_stop_test(test: Expr | None) -> bool:
    """Whether it asks only if the program is shutting down."""
    if isinstance(test, Op) and test.op in ("not", "and", "or", "await"):
        return all(map(is_stop_test, test.operands))
    if isinstance(test, Op):
        return any(map(is_stop_test, test.operands)) and test.op != "index"
    if not isinstance(test, (Name, Attr, Call)):
        return False
    name = written(test)
    return _STOP.search(name) is not None and _SHORT_LIVED.search(name) is None


def is_endless(loop: Region) -> bool:
    if loop.kind == "for":
        return isinstance(loop.expr, Call) and loop.expr.name in ("count", "cycle")
    if isinstance(loop.expr, Const):
        return bool(loop.expr.value)
    comparisons = [p for p in loop.expr.walk() if isinstance(p, Op) and p.op in ("<", ">", "<=", ">=")] if loop.expr else []
    return is_stop_test(loop.expr) and not comparisons


def _is_harmless(exit: Exit, loop: Region, waits: list[Call]) -> bool:
    """Whether it leaves the loop going, or ends it only on shutdown or failure."""
    around = [region for region in inside(exit, loop) if not region.early]
    if exit.kind == "continue" or (exit.kind == "break" and any(r.kind in ("for", "while") for r in around)):
        return True
    if exit.kind == "yield":
        return False
    if exit.kind == "raise" and (any(r.handlers for r in around) or _ends_process(exit)):
        return True
    after_signal = any(wait.region is exit.region and wait.name == "wait_for" for wait in waits)
    return after_signal or any(r.kind == "except" or (r.kind == "if" and _may_stop(r.expr)) for r in around)


def _may_stop(test: Expr | None) -> bool:
    if isinstance(test, Op) and test.op == "and":
        return any(map(_may_stop, test.operands))
    return is_stop_test(test)


def _ends_process(exit: Exit) -> bool:
    return isinstance(exit.value, Call) and exit.value.name == "_exit"


def _blocks(call: Call, loop: Region) -> bool:
    """Whether each pass waits for outside input, so that the loop runs at the input's pace."""
    if _QUEUE.search(written(call.callee)):
        return not call.args or isinstance(call.args[0], Const)
    if not _BLOCKING.fullmatch(call.name) or any(r.kind in ("for", "except") for r in inside(call, loop)):
        return False
    # A database's `connect` and a query builder's `select` return at once.
    name = written(call.callee)
    return not re.search(r"^select$|(sql\w*|psycopg\w*|engine|db|pool|asyncpg|\bsa)\.(select|connect\w*)$", name)
