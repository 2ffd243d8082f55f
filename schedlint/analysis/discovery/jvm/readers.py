"""The schedules of Spring and the JDK. An entry asks for one of these with `reader`."""

from __future__ import annotations

from collections.abc import Callable

from schedlint.analysis import cron
from schedlint.analysis.cron_dialects import DIALECTS
from schedlint.analysis.discovery.arguments import Given
from schedlint.analysis.discovery.timing import calendar, interval
from schedlint.model import Schedule
from schedlint.source.jvm.durations import spring_duration
from schedlint.source.jvm.library import unit_seconds
from schedlint.source.jvm.placeholders import expanded
from schedlint.source.values import UNKNOWN, Value

_MILLISECOND = 0.001


def _setting(given: Given, name: str) -> Value:
    ref = given.named.get(name)
    return expanded(ref.frame, ref.value) if ref else UNKNOWN


def _unit(given: Given, name: str) -> float | None:
    return unit_seconds(given.value(name)) if name in given.named else _MILLISECOND


def _scheduled(given: Given) -> Schedule | None:
    """Spring's `@Scheduled`. An empty string or a negative number leaves an attribute unset."""
    expression = _setting(given, "cron")
    if "cron" in given.named and expression.text != "":
        if expression.text == "-":
            return _disabled_by_default(given)
        schedule = calendar(cron.from_expression(expression.text or "", DIALECTS["spring"]), expression)
        return schedule._replace(timezone=_setting(given, "zone").text or None)
    unit = _unit(given, "timeUnit")
    for name in ("fixedDelay", "fixedDelayString", "fixedRate", "fixedRateString"):
        value = _setting(given, name)
        if name in given.named and value.text != "" and (value.number or 0) >= 0:
            seconds = unit and (value.seconds(unit) if value.text is None else spring_duration(value.text, unit))
            return interval(seconds, value)._replace(fixed_delay="Delay" in name)
    return None


def _disabled_by_default(given: Given) -> Schedule | None:
    """`${job.cron:-}` is a job that its deployment switches on. A plain `-` is none."""
    return None if given.value("cron").text == "-" else Schedule(aligned=True, overridable=True)


def _last_period(given: Given) -> Schedule:
    """After the task and perhaps a first delay: a `Duration`, milliseconds, or a count and its `TimeUnit`."""
    *_, before, last = [UNKNOWN, UNKNOWN, *(ref.value for ref in given.extra)]
    unit = unit_seconds(last)
    if unit is not None or len(given.extra) > 2:
        return interval(unit and before.seconds(unit), before)
    return interval(last.seconds(_MILLISECOND), last)


READERS: dict[str, Callable[[Given], Schedule | None]] = {
    "last-period": _last_period,
    "spring-scheduled": _scheduled,
}
