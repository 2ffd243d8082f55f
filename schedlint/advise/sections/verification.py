"""How to see that the locks work: expected runs, a drill, and alerts."""

from collections.abc import Iterator, Sequence

from schedlint.advise import alerts
from schedlint.advise.document import Block, Code, Items, Paragraph, Section, Table, code
from schedlint.advise.holdings import Holdings
from schedlint.advise.ladder import DAY, Advice, names
from schedlint.advise.schedules import longest_gap
from schedlint.advise.sections.store import Keeping
from schedlint.advise.situation import Situation
from schedlint.checks.wording import how_often
from schedlint.model.duration import describe_duration

_LONGEST_DRILL_S = 3600
_FIRST_WITH_LISTENER = (7, 7)
_LISTENER = (
    "Add `shedlock-micrometer` (7.7 or later) and a `MicrometerLockingTaskExecutorListener` bean, and pass the locks' "
    "names to its `registerMetricsFor`. It counts a run that throws as a run."
)
_BY_HAND = (
    'ShedLock {} has no metrics. Give each job a field `registry.counter("shedlock.lock.acquired", "lock.name", NAME)` '
    "from Micrometer, and increment it as the run ends. Store errors then show only as overdue jobs."
)


def section(situation: Situation, holdings: Holdings, advice: Sequence[Advice], keeping: Keeping) -> Section | None:
    locked = [each for each in advice if each.lock and (each.lock.hold_s != 0 or each.lock.observable)]
    observable = [each for each in locked if each.lock and each.lock.observable]
    blocks = [*_expected(locked), *_drill(holdings, locked), *_alerts(situation, holdings, observable, keeping)]
    return Section("verify", "Verify and monitor", blocks) if blocks else None


def _expected(locked: Sequence[Advice]) -> Iterator[Block]:
    """Jobs with the same schedule share a row."""
    rows: dict[tuple[str, str], list[Advice]] = {}
    for each in sorted(locked, key=lambda each: each.job.schedule.period_s or 0):
        schedule, copies = each.job.schedule, each.job.copies.steady
        if not schedule.period_s or (each.lock and each.lock.hold_s == 0):
            continue
        count, span = 1.0, f"each tick, {how_often(schedule)}"
        if schedule.period_s <= DAY and longest_gap(schedule) == schedule.period_s:
            window, span = (3600, "an hour") if schedule.period_s < 3600 else (DAY, "a day")
            count = window / schedule.period_s
        about = "about " if count % 1 or schedule.fixed_delay else ""
        failed = f"up to {count * copies:.0f}" if copies and copies > 1 else "more"
        rows.setdefault((f"{about}{count:.0f} {span}", failed), []).append(each)
    if rows:
        table = Table(["Expect", "If the lock fails", "Jobs"], [[*row, names(jobs, 20)] for row, jobs in rows.items()])
        yield Section("runs", "Count the runs, over all replicas", [table])


def _drill(holdings: Holdings, locked: Sequence[Advice]) -> Iterator[Block]:
    """On the job for which a killed run matters least, and the wait is shortest."""
    waits = [
        (not each.job.harmless_to_repeat, max(lock.lease_s, lock.hold_s or 0), gap, number)
        for number, each in enumerate(locked)
        if (lock := each.lock) and lock.lease_s and (gap := longest_gap(each.job.schedule))
    ]
    if not waits:
        return
    *_, free_in, _gap, number = min(
        waits, key=lambda wait: (wait[1] + wait[2] > _LONGEST_DRILL_S, wait[0], sum(wait[1:3]))
    )
    advice = locked[number]
    kill = holdings.deployment.command("kill")
    steps = [f"In staging, wait for a run of {advice.name}."]
    if advice.lock and advice.lock.name and holdings.can_list(advice.lock.library):
        listing = code(holdings.store_command("locks"))
        steps = [f"In staging, {listing} shows the host that has {code(advice.lock.name)}."]
    how = f": {code(kill)}, with that host as `HOLDER`" if kill else ", with `SIGKILL`"
    steps.append(f"Kill that replica while the job runs{how}.")
    free = f"the lock is free within {describe_duration(free_in)}"
    steps.append(f"It passes if {free}, and another replica then runs {advice.name} once at the next tick.")
    yield Section("drill", "Kill the holder", [Items(steps)])


def _alerts(situation: Situation, holdings: Holdings, locked: Sequence[Advice], keeping: Keeping) -> Iterator[Block]:
    if not locked:
        return
    blocks: list[Block] = []
    if python := [each for each in locked if each.job.language == "python"]:
        where = code(situation.locks_at) if situation.locks_at else "the module that `fix` makes, `job_locks.py`"
        forked = any((each.job.copies.workers or 1) > 1 for each in python)
        workers = " With several workers in a replica, use its multiprocess mode." if forked else ""
        text = (
            f"Add `locks.add_listener(PrometheusListener())`, from `schedlint.runtime.prometheus`, to {where}, "
            f"and serve `prometheus_client`'s metrics.{workers}"
        )
        blocks.append(Paragraph(text))
    version = (keeping.shedlock_version or holdings.shedlock_version) if len(python) < len(locked) else None
    with_listener = not version or tuple(map(int, version.split(".")[:2])) >= _FIRST_WITH_LISTENER
    if len(python) < len(locked):
        blocks.append(Paragraph(_LISTENER if with_listener else _BY_HAND.format(version)))
    blocks.append(Paragraph("Load the rules once each job has run, since one that never has counts as overdue."))
    blocks.append(Code("yaml", alerts.rules(locked, with_listener), "job-alerts.yaml"))
    if unwatched := [each for each in locked if alerts.overdue_after(each) is None]:
        blocks.append(Paragraph(f"No overdue rule, as the gap is unknown or over a week: {names(unwatched, 8)}."))
    yield Section("alerts", "Alerts", blocks)
