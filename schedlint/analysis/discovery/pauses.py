"""The pause that sets a hand-written loop's pace, and how long it is."""

from __future__ import annotations

import re
from typing import NamedTuple

from schedlint.analysis import cron
from schedlint.analysis.cron_dialects import DIALECTS
from schedlint.analysis.discovery import timing
from schedlint.analysis.discovery.catalogue import UNITS
from schedlint.analysis.discovery.lifetime import inside, is_stop_test, time_limit
from schedlint.analysis.flow import sources
from schedlint.model import Schedule
from schedlint.source.facts import Attr, Call, Expr, Name, Op, Region, Site, Write, written
from schedlint.source.frame import Frame
from schedlint.source.operators import derived
from schedlint.source.scope import Module
from schedlint.source.values import UNKNOWN, Known, Ref, Value

_SLEEP = re.compile(r"(\w*_)?a?sleep(_\w+)?|_*wait(_or_\w+|_interval)?|delay")
_RETRY_DELAY = re.compile(r"backoff|retry_(delay|after|wait)|retries|reconnect|attempt|restart", re.IGNORECASE)
_TIME_LEFT = re.compile(r"elapsed|remaining|time_?(left|taken|spent)", re.IGNORECASE)
_MAX_STEPS_BACK = 4


class Pause(NamedTuple):
    call: Call
    length: Expr
    times: Expr | None = None  # it is cut in slices, to notice a shutdown sooner: the argument of their `range`


def pause_in(call: Call, module: Module | None = None) -> Pause | None:
    length = None
    if module and isinstance(call.callee, Name) and call.name in module.aliases("sleep"):
        length = next(iter((*call.args, *call.kwargs.values())), None)
    elif call.name == "wait_for":  # asyncio.wait_for(stop.wait(), timeout)
        waited = call.args[0] if call.args else None
        if isinstance(waited, Call) and waited.name == "wait":
            length = call.kwargs.get("timeout") or next(iter(call.args[1:]), None)
    elif call.name == "wait" and time_limit(call.region) is not None:
        length = time_limit(call.region)
    elif call.name == "next" and isinstance(call.callee, Attr) and isinstance(schedule := call.callee.base, Call):
        length = schedule.args[0] if schedule.name == "crontab" and schedule.args else None
    elif call.name == "delay" and isinstance(call.callee, Attr):  # a Celery task's, not Kotlin's
        return None
    elif _SLEEP.fullmatch(call.name) and written(call.callee) not in ("asyncio.wait", "futures.wait", "wait"):
        named = (call.kwargs.get(name) for name in ("timeout", "delay", "seconds"))
        length = next(filter(None, (*named, *call.args[-1:])), None)
    return Pause(call, length) if length is not None else None


def regular(pauses: list[Pause], loop: Region, sites: list[Site]) -> list[Pause]:
    """Those that every ordinary pass takes, unlike those after a failure or when there is nothing to do."""
    found = []
    branches: dict[Expr | None, dict[bool, tuple[Pause, int]]] = {}
    for pause in pauses:
        around = [r for r in inside(pause.call, loop) if not r.early and r.kind not in ("try", "with", "finally")]
        around = [r for r in around if not (r.kind == "if" and _is_formality(r, pause))]
        if not around:
            found.append(pause)
        elif len(around) == 1 and around[0].kind == "if":
            branches.setdefault(around[0].expr, {})[around[0].holds] = pause, _calls_in(around[0], sites)
        elif len(around) == 1 and isinstance(count := around[0].expr, Call) and count.name == "range":
            sliced = [site for site in sites if isinstance(site, Call) and site.within(around[0])]
            if len(count.args) == 1 and all(call is pause.call or is_stop_test(call) for call in sliced):
                found.append(pause._replace(times=count.args[0]))
    # Where both branches pause, the one that does the work sets the pace.
    both = (sides for sides in branches.values() if len(sides) == 2)
    return found or [max(sides.values(), key=lambda side: side[1])[0] for sides in both]


def _calls_in(region: Region, sites: list[Site]) -> int:
    return sum(isinstance(site, Call) and site.within(region) for site in sites)


def backs_off(pause: Pause, frame: Frame, sites: list[Site]) -> bool:
    """Whether its length depends on how earlier passes went."""
    if any(_RETRY_DELAY.search(part.name) for part in pause.length.walk() if isinstance(part, (Name, Attr))):
        return True
    feeding = sources(Ref(pause.length, frame), through_calls=False, through_fields=False)
    variables = {written(ref.expr) for ref in feeding if isinstance(ref.expr, (Name, Attr))}
    for write in sites:
        if isinstance(write, Write) and write.value and (name := written(write.target)) in variables:
            from_itself = any(isinstance(p, (Name, Attr)) and written(p) == name for p in write.value.walk())
            if write.op in ("*", "**") or (from_itself and any(_multiplies(part) for part in write.value.walk())):
                return True
    return False


def set_by_parameter(pause: Pause, frame: Frame) -> bool:
    params = {param.name for param in frame.scope.header.params if param.default is not None}
    return any(isinstance(part, Name) and part.name in params for part in pause.length.walk())


def schedule(pauses: list[Pause], frame: Frame) -> Schedule:
    if pauses[0].call.name == "next":
        spec = frame.value(pauses[0].length)
        return timing.calendar(cron.from_expression(spec.text or "", DIALECTS["cronsim"]), spec)
    lengths = [_length(pause, frame) for pause in pauses]
    seconds = [length.seconds() for length in lengths]
    total = None if None in seconds else float(sum(filter(None, seconds)))
    return timing.interval(total, *lengths)._replace(fixed_delay=True, period_s=total)


def _is_formality(region: Region, pause: Pause) -> bool:
    """`if not stopped:`, `if not first_run:` or `if remaining > 0:` around a pause."""
    test = region.expr
    if test is None or region.exit is not None or "enabled" in written(test):
        return False
    if any(isinstance(part, Name) and "first" in part.name for part in test.walk()):
        return True
    names = [part.name for part in test.walk() if isinstance(part, (Name, Attr))]
    if isinstance(test, Op) and test.op in ("<", "<=", ">") and any(map(_TIME_LEFT.search, names)):
        return True
    compared = test.operands[0] if isinstance(test, Op) and test.op == ">" else test
    return is_stop_test(test) or (isinstance(compared, (Name, Attr)) and written(compared) == written(pause.length))


def _multiplies(expr: Expr) -> bool:
    return isinstance(expr, Op) and expr.op in ("*", "**")


def _length(pause: Pause, frame: Frame) -> Value:
    length = _nominal(pause.length, frame, 0)
    if frame.scope.module.language != "python" and length.number is not None:
        # `Thread.sleep(millis)`, or `TimeUnit.MINUTES.sleep(count)`
        unit = written(pause.call.callee).rpartition(".")[0].rpartition(".")[2].lower()
        length = derived(length.number * UNITS.get(unit, 0.001), length)
    if pause.times is None:
        return length
    times = frame.value(pause.times)
    return derived(times.number * length.number, times, length) if times.number and length.number else UNKNOWN


def _nominal(expr: Expr, frame: Frame, depth: int) -> Value:
    """A length without its jitter, and without the time that the pass took: `max(0, interval - elapsed)`."""
    value = frame.value(expr)
    if value.seconds() is not None or depth > _MAX_STEPS_BACK:
        return value
    parts: list[Expr] = []
    if isinstance(expr, Name):
        parts = [write.value for write in frame.scope.body.bindings.get(expr.name, ())[-1:] if write.value]
    elif isinstance(expr, Op) and expr.op in ("+", "-"):
        parts = [expr.operands[0]]
    elif isinstance(expr, Call) and expr.name == "max":
        parts = [arg for arg in expr.args if frame.value(arg).number is None]
    found = _nominal(parts[0], frame, depth + 1) if len(parts) == 1 else UNKNOWN
    return found if isinstance(found, Known) else UNKNOWN
