"""Phrases and evidence that several rules share, filled in with a job's own names and numbers."""

import re

from schedlint.checks.facts import worst_first
from schedlint.checks.terms import Terms, as_literal, terms_for
from schedlint.model import Effect, Evidence, Guard, Job, LockTime, Schedule
from schedlint.model.duration import describe_duration

_WEEK = 604800
_PER_UNIT: dict[float, str] = {1: "a second", 60: "a minute", 3600: "an hour", 86400: "a day", _WEEK: "a week"}
_MOST_EFFECTS_SHOWN = 2


def name(job: Job) -> str:
    return f"`{job.target}`" if job.target else "the job"


def _every(period: float) -> str:
    if period in _PER_UNIT:
        return f"every {_PER_UNIT[period].split()[1]}"
    return f"every {describe_duration(period)}"


def _is_uneven(schedule: Schedule) -> bool:
    """Whether some gaps may be longer than the period, as with weekdays or months."""
    return bool(schedule.cron) and (bool(re.search("[,-]", schedule.cron or "")) or (schedule.period_s or 0) > _WEEK)


def how_often(schedule: Schedule) -> str:
    """Words such as "every 5 minutes"; empty when the period is unknown."""
    if schedule.period_s is None:
        return ""
    bound = "at most " if _is_uneven(schedule) else ""
    return f"{bound}{_every(schedule.period_s)}{' by default' if schedule.overridable else ''}"


def _per_tick(schedule: Schedule) -> str:
    if schedule.period_s is None or _is_uneven(schedule):
        return "on each tick"
    return _PER_UNIT.get(schedule.period_s) or _every(schedule.period_s)


def processes(job: Job) -> str:
    steady = job.copies.steady or 0
    return f"{steady} processes" if steady > 1 else "every process"


def extra_runs(job: Job) -> str:
    """A sentence on how often the job runs across the cluster."""
    copies, per_tick = job.copies, _per_tick(job.schedule)
    why = f": {copies.summary}" if copies.summary else ""
    where = f" in {copies.environment}" if copies.environment else ""
    if copies.steady is None or copies.steady < 1:
        return f"Each tick runs it once in every worker of every replica{why}."
    scaled = f", and up to {copies.peak} times at peak" if (copies.peak or 0) > copies.steady else ""
    if copies.steady > 1:
        return f"It runs {copies.steady} times {per_tick}{where}{why}{scaled}."
    if copies.overlap:
        return "One copy runs today, but each deploy runs the old and the new one side by side, and both fire."
    return f"One copy runs today{scaled}. That is safe until you scale or deploy."


def harm(job: Job) -> str:
    """A sentence on what a repeat does."""
    if job.harmless_to_repeat:
        return "A repeat does no harm, but wastes the work."
    unsafe = worst_first([effect for effect in job.effects if not effect.repeatable])
    return f"Each extra run {unsafe[0].label} again." if unsafe else "The runs race over the same data."


def scheduled_here(job: Job) -> Evidence:
    often = how_often(job.schedule)
    return Evidence(job.span, f"{name(job)} is scheduled here{f', {often}' if often else ''}")


def trail(effect: Effect) -> tuple[Evidence, ...]:
    """An effect, after the job's own call that leads to it if it lies in another file."""
    if effect.via and effect.via[0].path != effect.span.path:
        return Evidence(effect.via[0], "leads to the line below"), effect.evidence
    return (effect.evidence,)


def work(job: Job) -> tuple[Evidence, ...]:
    """The lines that show best what the job does."""
    shared = worst_first([effect for effect in job.effects if effect.shared])
    unsafe = [effect.evidence for effect in shared if not effect.repeatable][:1]
    lines = {item.span: item for item in (*job.verdict.evidence[:_MOST_EFFECTS_SHOWN], *unsafe)}
    return tuple(lines.values()) or tuple(effect.evidence for effect in shared[:1])


def lock_time(time: LockTime, what: str) -> Evidence:
    value = describe_duration(time.seconds or 0)
    return Evidence(time.span, f"{what} {value}{', by default' if time.inherited else ''}")


def lock_defect(job: Job, lock: Guard, defect: Evidence) -> tuple[Evidence, ...]:
    return defect, lock.evidence, scheduled_here(job)


def lock_to_add(job: Job, chosen: Terms | None = None) -> str:
    """The lock that suits the job, in its own language."""
    schedule, terms = job.schedule, chosen or terms_for(job)
    lock, least, most = terms.name, as_literal(terms.hold_s), as_literal(terms.lease_s)
    if job.language != "python":
        return f'ShedLock\'s `@SchedulerLock(name = "{lock}", lockAtMostFor = {most}, lockAtLeastFor = {least})`'
    if not terms.once_per_period:
        times = f"lock_at_most_for={most}, lock_at_least_for={least}"
    else:
        times = f"every={as_literal(schedule.period_s) if schedule.period_s else 'PERIOD'}"
    keyed = ", with a `key=` made of its arguments" if job.per_item else ""
    return f'`@locks.singleton("{lock}", {times})` from `schedlint.runtime`{keyed}'


def annotation(job: Job, text: str) -> str:
    return f"`{'#' if job.language == 'python' else '//'} schedlint: {text}`"


def repeated_act(effect: Effect) -> str:
    if effect.kind == "payment":
        return "moves the money a second time"
    if effect.kind == "notify":
        return "sends the same person the message again"
    return "hands out the credit again" if effect.grant else "does it again"
