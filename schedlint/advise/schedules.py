"""A job's schedule in other schedulers' terms. Each function gives None where the target cannot say the same."""

import re
from datetime import datetime
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

from schedlint.model import Schedule

_DAY = 86400
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_MONDAY = datetime(2024, 1, 1)
_DATES_COMPARED = 120


class Cron(NamedTuple):
    """Weekday 0 is Sunday. If both `day` and `weekday` are set, either one is enough."""

    second: str
    minute: str
    hour: str
    day: str
    month: str
    weekday: str

    @property
    def plain(self) -> bool:
        """Whether it does without "the last" and "the nth"."""
        return not re.search("[L#]", self.day + self.weekday)

    @property
    def either_day(self) -> bool:
        return "*" not in (self.day, self.weekday)


def interval(schedule: Schedule) -> int | None:
    """The seconds between ticks, for a schedule that the clock does not set."""
    period = schedule.period_s
    return int(period) if period and period % 1 == 0 and not schedule.aligned else None


def as_cron(schedule: Schedule) -> Cron | None:
    """An interval has one only if it divides a minute, an hour or a day evenly."""
    if schedule.cron:
        return Cron(*schedule.cron.split())
    if (period := interval(schedule)) is None:
        return None
    for place, (size, count) in enumerate(((1, 60), (60, 60), (3600, 24))):
        step, rest = divmod(period, size)
        if not rest and step < count and count % step == 0:
            return Cron._make(["0"] * place + ["*" if step == 1 else f"*/{step}"] + ["*"] * (5 - place))
    return {_DAY: Cron("0", "0", "0", "*", "*", "*"), 7 * _DAY: Cron("0", "0", "0", "*", "*", "1")}.get(period)


def for_unix(schedule: Schedule) -> str | None:
    cron = as_cron(schedule)
    return " ".join(cron[1:]) if cron and cron.second == "0" and cron.plain else None


def for_procrastinate(schedule: Schedule) -> str | None:
    """It reads the clock in UTC, and takes seconds as a sixth field."""
    cron = as_cron(schedule)
    if cron is None or not cron.plain or (schedule.aligned and zone(schedule) != "UTC"):
        return None
    return " ".join([*cron[1:], *([] if cron.second == "0" else [cron.second])])


def for_celery(schedule: Schedule) -> str | None:
    if seconds := interval(schedule):
        return f"timedelta(seconds={seconds})"
    cron = as_cron(schedule)
    if cron is None or cron.second != "0" or not cron.plain or cron.either_day:
        return None
    named = zip(("minute", "hour", "day_of_month", "month_of_year", "day_of_week"), cron[1:], strict=True)
    return "crontab(" + ", ".join(f'{name}="{value}"' for name, value in named if value != "*") + ")"


def for_apscheduler(schedule: Schedule) -> str | None:
    """Weekdays go by name, since its numbers start on Monday."""
    if seconds := interval(schedule):
        return f"IntervalTrigger(seconds={seconds})"
    cron = as_cron(schedule)
    if cron is None or cron.either_day or re.search("[L#]", cron.weekday):
        return None
    weekdays = "*" if cron.weekday == "*" else ",".join(_WEEKDAYS[day] for day in _numbers(cron.weekday))
    values = cron._replace(day=cron.day.replace("L", "last"), weekday=weekdays)
    named = zip(("second", "minute", "hour", "day", "month", "day_of_week"), values, strict=True)
    # A field that is left out below the finest one given would mean its minimum, so the clock is always written.
    given = [f'{name}="{value}"' for place, (name, value) in enumerate(named) if place < 3 or value != "*"]
    return f'CronTrigger({", ".join(given)}, timezone="{zone(schedule)}")' if zone(schedule) else None


def for_spring(schedule: Schedule) -> str | None:
    cron = as_cron(schedule)
    return " ".join(cron) if cron and not cron.either_day else None


def for_jobrunr(schedule: Schedule) -> str | None:
    cron = as_cron(schedule)
    return " ".join(cron) if cron and cron.plain and not cron.either_day else None


def for_quartz(schedule: Schedule) -> str | None:
    """Its weekdays start at 1, one of the two day fields must be `?`, and `L` and `#` stand alone."""
    cron = as_cron(schedule)
    if cron is None or cron.either_day or (not cron.plain and "," in cron.day + cron.weekday):
        return None
    if cron.weekday == "*":
        return " ".join(cron._replace(weekday="?"))
    return " ".join(cron._replace(day="?", weekday=re.sub(r"(?<!#)\d", lambda day: str(int(day[0]) + 1), cron.weekday)))


def zone(schedule: Schedule) -> str | None:
    """UTC where the code names none, and None for a name that is no zone's."""
    name = schedule.timezone or "UTC"
    if not re.fullmatch(r"[A-Za-z][\w/+-]*", name, re.ASCII):
        return None
    return "UTC" if name.upper() in ("UTC", "ETC/UTC") else name


def longest_gap(schedule: Schedule) -> float | None:
    """The longest that a healthy job goes without a tick."""
    if schedule.cron:
        return _longest_gap(schedule.cron)
    return None if schedule.aligned else schedule.period_s


@cache
def _longest_gap(expression: str) -> float | None:
    from cronsim import CronSim

    parsed, cron = CronSim(expression, _MONDAY), Cron(*expression.split())
    days = 1
    if cron[3:] != ("*", "*", "*"):
        dates = islice(CronSim(" ".join(("0", "0", *cron[3:])), _MONDAY), _DATES_COMPARED)
        days = max(((later - earlier).days for earlier, later in pairwise(dates)), default=0)
    gaps, spread = [], 0
    for values, size in ((parsed.seconds, 1), (parsed.minutes, 60), (parsed.hours, 3600), ({0, days}, _DAY)):
        gaps += [(later - earlier) * size - spread for earlier, later in pairwise(sorted(values))]
        spread += (max(values) - min(values)) * size
    return max(gaps) if days else None


def _numbers(field: str) -> list[int]:
    ranges = [[int(end) for end in part.split("-")] for part in field.split(",")]
    return [number for ends in ranges for number in range(ends[0], ends[-1] + 1)]
