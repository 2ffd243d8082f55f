"""Follows the outcome of a take up through the callers, to find what runs only for the winner."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from typing import Literal, NamedTuple

from schedlint.analysis.guards.takes import Take
from schedlint.analysis.steps import Step, Trace
from schedlint.analysis.trace import is_logging
from schedlint.source.facts import Attr, Call, Const, Exit, Expr, Name, Op, Region, Site, Write, written
from schedlint.source.frame import Frame
from schedlint.source.values import Func

_FETCHES = ("fetchone", "fetchall", "fetchval", "first", "one", "scalar")
# These give a row or a cursor, which is true whatever the lock function answered.
_GIVES_ROW = re.compile(r"execute|fetchone|fetchall|fetchrow|fetch|first|one")
_HARMLESS = frozenset({"print", "bool", "int", "str", "equals", "equalsIgnoreCase", "println", "isTrue"})
# These run their function only if the receiver holds a value.
_IF_PRESENT = frozenset({"ifPresent", "ifPresentOrElse", "map", "flatMap", "forEach"})


class _Signal(NamedTuple):
    """How a function's caller can tell a loser from the winner."""

    result: bool  # by the value that it gets
    stops: Literal["raises", "waits", None]  # a loser does not get any further
    block: bool  # the lock is held for a `with` block


class Reach:
    def __init__(self, take: Take, trace: Trace, releases: list[Step], loop: Region | None = None) -> None:
        self.take = take
        self.held: dict[Frame, set[Site]] = defaultdict(set)
        self.tests: set[Expr] = set()  # the conditions that the outcome decides
        self.escapes = take.pipelined  # the outcome goes somewhere that we do not follow
        self.spins: Step | None = None  # a loop tries until it wins
        self.top = take.step  # the outermost step that stands for the take
        self.block: Region | None = None  # the outermost `with` that holds the lock
        self.signal = _Signal(False, None, False)  # what the outermost function passes on
        self.releases = releases
        self.loop = loop
        self.stores: set[Site] = set()  # the assignments that keep the outcome
        self.fields: set[str] = set()
        if take.wraps:
            self.held[take.step.frame].add(take.step.site)
        elif take.form != "decorator":
            self._follow()
            self._follow_fields(trace)
        self._scopes = {
            step.callee.scope
            for step in trace.steps
            if isinstance(step.callee, Func) and not step.inner and step.depth < 2 and self._holds(step)
        }

    @property
    def aborts(self) -> bool:
        """Whether a loser leaves the outermost function with an exception."""
        return self.signal.stops == "raises"

    @property
    def governs_a_call(self) -> bool:
        """Whether the winner, and only the winner, makes some call other than to log or to release."""
        ends = {above.site for release in self.releases for above in release.stack()}
        return any(
            isinstance(site, Call) and not site.used and not is_logging(site) and site.name not in _HARMLESS
            for site in self.held[self.top.frame] - ends
            if not any(r.expr in self.tests and _is_negated(r.expr) == r.holds for r in site.regions())
        )

    def is_for_losers(self, step: Step) -> bool:
        return any(each.holds and each.expr in self.tests and _is_negated(each.expr) for each, _ in step.regions())

    def hold_all(self, frame: Frame) -> None:
        self.held[frame].update(frame.scope.body.sites)

    def covers(self, step: Step) -> bool:
        # A function is traced once, so a call under the lock may have left its steps with another call.
        return self._holds(step) or any(above.frame.scope in self._scopes for above in step.stack())

    def _holds(self, step: Step) -> bool:
        return any(above.site in self.held.get(above.frame, ()) for above in step.stack())

    def _follow(self) -> None:
        take = self.take
        wait, loser = take.wait, take.loser
        waits = wait is None or wait == math.inf
        stops: Literal["raises", "waits", None] = "raises" if loser == "raises" else None
        signal = _Signal(stops is None, "waits" if (waits and not stops) or loser == "nothing" else stops, False)
        signal = signal._replace(block=take.form == "block")
        for step in take.step.stack():
            self.top = step
            signal = self.signal = _Level(self, step, signal).outcome()
            if not any(signal):
                return

    def _follow_fields(self, trace: Trace) -> None:
        for step in trace.steps[self.take.step.order :] if self.fields else ():
            for region in step.site.regions():
                parts = region.expr.walk() if region.kind == "if" and region.expr else ()
                if region.expr and any(isinstance(p, (Name, Attr)) and p.name in self.fields for p in parts):
                    self.tests.add(region.expr)
                    self.held[step.frame].add(step.site)


class _Level:
    """The outcome's way through one function."""

    def __init__(self, reach: Reach, step: Step, signal: _Signal) -> None:
        self.reach = reach
        self.step = step
        self.signal = signal
        site = step.site
        sites = step.frame.scope.body.sites
        self.after = sites[sites.index(site) + 1 :]
        self.around = set(site.regions())
        self.seed: Expr | None = site if isinstance(site, Call) else site.value if isinstance(site, Write) else None
        self.held = reach.held[step.frame]
        self.steered: set[Site] = set()  # held, or run only by a loser
        self.names: set[str] = set()
        self.rows: set[str] = set()
        self.stops = signal.stops
        self._verdicts: dict[Region, bool] = {}
        self.first = step is reach.take.step
        self.asks = self.first and reach.take.recipe.kind != "claim" and self._in_query()

    def outcome(self) -> _Signal:
        if self.first:
            self._name_the_cursor()
        block = self._block() if self.signal.block else None
        self.reach.block = block or self.reach.block
        if self.stops:
            self._hold_what_follows(block)
        result = self._follow_values()
        yields = [site for site in self.after if isinstance(site, Exit) and site.kind == "yield"]
        if yields and not (block and not any(site.within(block) for site in yields) and self.signal.stops):
            return self._yielded(yields)
        if block is not None or self._released_here():
            return _Signal(result, None, False)
        entering = self.step.caller is not None and isinstance(self.step.caller.site, Write)
        return _Signal(result, self.stops, entering)

    def _yielded(self, yields: list[Exit]) -> _Signal:
        held = any(site in self.held for site in yields)
        every = self.step.frame.scope.body.exits("yield")
        result = any(self._tainted(site.value) for site in yields) or (
            held and len(every) > 1 and all(site.value is not None for site in every)
        )
        stops = "waits" if self.stops == "waits" and held else "raises" if held and not result else None
        return _Signal(result, stops, True)  # type: ignore[arg-type]

    def _block(self) -> Region | None:
        manager = self.seed.operands[0] if isinstance(self.seed, Op) else self.seed
        regions = (region for site in self.after for region in site.regions())
        return next((r for r in regions if r.kind == "with" and r.expr and manager in [*r.expr.walk()]), None)

    def _hold_what_follows(self, block: Region | None) -> None:
        following = [site for site in self.after if block is None or site.within(block)]
        attempt = next((region for region in self.step.site.regions() if region.handlers), None)
        if self.stops == "raises" and attempt is not None:
            handler = attempt.handlers[0]
            self.steered.update(site for site in self.after if any(map(site.within, attempt.handlers)))
            if handler.exit is None:
                following = [site for site in following if site.within(attempt)]
            if handler.exit is None or handler.exit.kind != "raise":
                self.stops = None
        elif self.stops == "waits" and block is None:
            ends = [s.site for release in self.reach.releases for s in release.stack() if s.frame is self.step.frame]
            last = max((following.index(site) for site in ends if site in following), default=None)
            following = following if last is None else following[: last + 1]
        self.held.update(site for site in following if not self._apart(site))

    def _apart(self, site: Site) -> bool:
        """Whether it is in another branch than the take, or in a clause that a loser reaches too."""
        tests = {region.expr: region.holds for region in self.around if region.kind == "if"}
        return any(
            (region.attempt in self.around and region not in self.around)
            or (region.kind == "if" and tests.get(region.expr, region.holds) != region.holds)
            for region in site.regions()
        )

    def _follow_values(self) -> bool:
        """Mark what the outcome decides, and tell whether it shapes the function's result."""
        result = False
        for site in self.after:
            if any(self._decides(region) for region in site.regions()):
                self.held.add(site)
            steered = site in self.held or site in self.steered
            if isinstance(site, Write):
                self._assign(site, steered)
            elif isinstance(site, Exit):
                result |= site.kind == "return" and (steered or self._tainted(site.value))
                self._leave(site)
            elif isinstance(site, Call) and not is_logging(site) and site.name not in _HARMLESS:
                if site.name in _IF_PRESENT and self._tainted(site.callee):
                    self.held.add(site)
                self.stops = self.stops or ("raises" if site.name == "orElseThrow" and self._tainted(site) else None)
                passed = [arg for arg in (*site.args, *site.kwargs.values()) if isinstance(arg, (Name, Attr))]
                self.reach.escapes |= any(map(self._tainted, passed))
        loop = self.step.site.region
        if loop is not None and loop.kind == "while" and self._tainted(loop.expr) and _is_negated(loop.expr):
            self._spin(loop)
        self.reach.escapes |= self.signal.result and self.step.frame.scope.mentions("assert ")
        return result

    def _assign(self, write: Write, steered: bool) -> None:
        is_flag = steered and isinstance(write.value, Const) and isinstance(write.value.value, bool)
        if not isinstance(write.target, (Name, Attr)):
            return
        if self.asks and self._is_row(write.value):
            self.rows.add(written(write.target))
        if is_flag or self._tainted(write.value):
            self.names.add(written(write.target))
            self.reach.stores.add(write)
            body, name = self.step.frame.scope.body, write.target.name
            if isinstance(write.target, Attr) or name in body.outer_names or name not in body.bindings:
                self.reach.fields.add(write.target.name)

    def _leave(self, exit: Exit) -> None:
        test = next((region for region in exit.regions() if self._decides(region)), None)
        if test is None or exit.kind == "yield":
            return
        loop = next((region for region in exit.regions() if region.kind in ("for", "while")), None)
        retries = loop is not None and loop in self.around
        if exit.kind == "raise" and (test is exit.region or retries):
            self.stops = self.stops or "raises"
        if test.early or test.kind != "if":
            return
        if _is_negated(test.expr) == test.holds:
            # The loser leaves. That also governs what follows an outer `if`, such as "if there is a lock store".
            rest = self.after[self.after.index(exit) + 1 :]
            self.held.update(s for s in rest if not self._apart(s) and (loop is None or s.within(loop)))
        elif loop is not None and retries and exit.kind in ("break", "return"):
            self._spin(loop)

    def _spin(self, loop: Region) -> None:
        if loop is self.reach.loop or self.reach.take.recipe.kind == "claim":
            return
        self.held.update(site for site in self.after if not site.within(loop))
        exits = [site for site in self.step.frame.scope.body.exits("break", "return", "raise") if site.within(loop)]
        endless = isinstance(loop.expr, Const) and len(exits) == 1
        if loop.kind == "while" and (endless or (isinstance(loop.expr, Op) and loop.expr.op == "not" and not exits)):
            self.reach.spins = self.step
            self.stops = "waits"

    def _decides(self, region: Region) -> bool:
        if region not in self._verdicts:
            # In `while row := claim():` the take is itself inside the loop that it decides.
            ahead = region not in self.around or (region.kind == "while" and region.expr is self.seed)
            tested = region.kind in ("if", "for", "while") and ahead and region.expr is not None
            tested = tested and not self._tests_only_null(region.expr)
            verdict = self._verdicts[region] = tested and self._tainted(region.expr) and not self._is_row(region.expr)
            if verdict and region.expr is not None:
                self.reach.tests.add(region.expr)
        return self._verdicts[region]

    def _tainted(self, expr: Expr | None) -> bool:
        if expr is None:
            return False
        if self.first and self.reach.take.loser == "second" and isinstance(expr, Op) and expr.op == "index":
            source, position = expr.operands
            if source is self.seed and isinstance(position, Const) and position.value == 0:
                return False
        if expr is self.seed:
            return self.signal.result and not self._never_awaited()
        if isinstance(expr, (Name, Attr)) and self.names and written(expr) in self.names:
            return True
        return any(map(self._tainted, expr.children()))

    def _tests_only_null(self, expr: Expr | None) -> bool:
        """A boxed `Boolean` is not null for the loser either."""
        is_boxed = self.first and self.step.written.endswith(".setIfAbsent")
        compared = expr.operands[-1] if isinstance(expr, Op) and expr.op in ("==", "!=") else None
        return is_boxed and isinstance(compared, Const) and compared.value is None

    def _never_awaited(self) -> bool:
        """Whether the call gives a coroutine that is tested, not awaited: that is always true."""
        call, callee = self.step.site, self.step.callee
        if not isinstance(call, Call) or call.awaited or "async" not in self.step.frame.scope.header.modifiers:
            return False
        is_async = (
            "async" in callee.scope.header.modifiers if isinstance(callee, Func) else ".asyncio." in self.step.path
        )
        tests = (_without_not(region.expr) for site in self.after for region in site.regions() if region.kind == "if")
        return is_async and call in tests

    def _in_query(self) -> bool:
        take = self.reach.take
        return bool(take.sql or take.recipe["sql"]) and take.loser == "result" and "where" not in take.sql

    def _is_row(self, expr: Expr | None) -> bool:
        expr = _without_not(expr)
        if not self.asks or expr is None:
            return False
        if isinstance(expr, Call):
            return _GIVES_ROW.fullmatch(expr.name) is not None and self._tainted(expr)
        return isinstance(expr, Name) and expr.name in self.rows

    def _name_the_cursor(self) -> None:
        call, take = self.step.site, self.reach.take
        if take.sql and isinstance(call, Call) and isinstance(call.callee, Attr) and not call.used:
            gives_rows = take.loser != "count" or "returning" in take.sql
            cursor = written(call.callee.base)
            self.names.update(f"{cursor}.{name}" for name in ("rowcount", *(_FETCHES if gives_rows else ())))

    def _released_here(self) -> bool:
        return any(
            above.frame is self.step.frame and not any(region.kind == "except" for region in above.site.regions())
            for release in self.reach.releases
            for above in release.stack()
        )


def _without_not(expr: Expr | None) -> Expr | None:
    return _without_not(expr.operands[0]) if isinstance(expr, Op) and expr.op == "not" else expr


def _is_negated(expr: Expr | None) -> bool:
    """Whether it is true for a loser."""
    if isinstance(expr, Call):
        return expr.name in ("isEmpty", "isFalse") or written(expr).endswith("FALSE.equals")
    if isinstance(expr, Op) and expr.op in ("==", "!=") and isinstance(other := expr.operands[-1], Const):
        return (expr.op == "==") != bool(other.value)
    if isinstance(expr, Op) and expr.op in ("<", "<=") and isinstance(other := expr.operands[-1], Const):
        return other.value == (expr.op == "<")  # no row was changed
    return isinstance(expr, Op) and expr.op == "not" and not _is_negated(expr.operands[0])
