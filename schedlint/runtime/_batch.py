"""A job that has one recorded run for each business date, worked in shards."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from time import sleep
from typing import TYPE_CHECKING, Any

from . import testing
from ._attempt import Work
from ._block import Block
from ._durations import SECOND
from ._errors import ConfigurationError, LockBusy, StoreError
from ._events import logger
from ._keeper import Keeper
from ._lease import Lease
from ._records import Failure, Run, summary
from ._shards import MAX_SHARDS, Part, Shard
from ._terms import keyed_name

if TYPE_CHECKING:
    from ._stores.ledger import Ledger
    from ._stores.run_rows import RunRows

Split = Sequence[Part] | Callable[[date], Sequence[Part]]

# Celery on Redis delivers a message again once it has waited an hour, and a finished shard should not be slept on.
_LONGEST_COUNTDOWN = 600 * SECOND
_LONGEST_SLEEP = 5 * SECOND


class Batch:
    """What `@locks.batch(...)` makes of a function of a shard. Call it with a business date."""

    def __init__(
        self, keeper: Keeper, ledger: Callable[[], "Ledger"], work: Work, split: Split, finish_within: int, celery: Any
    ) -> None:
        functools.update_wrapper(self, work.function, updated=())
        del self.__dict__["__wrapped__"]  # Schedulers check a job's arguments against what it wraps.
        self._keeper = keeper
        self._ledger = ledger
        self._work = work
        self._split = split if callable(split) else _checked(split)
        self._finish_within = finish_within
        self._task = None if celery is None else self._register(celery)

    def __call__(self, day: date) -> Run | None:
        """Create the day's run unless it exists, and advance it unless another replica is doing so.

        Returns the run as it then stands, or None if the store is down.
        """
        if not isinstance(day, date) or isinstance(day, datetime):
            raise TypeError(f"a run takes its business date as a datetime.date, not {type(day)}")
        if testing._switched_on:
            for number, part in enumerate(self._parts(day)):
                self._work.function(Shard(self._work.job, day, number, part, 1, None))
            return None
        try:
            rows = self._rows(day)
            rows.create(self._finish_within)
            self._advance(rows, day)
            return rows.get()
        except StoreError as error:  # Not raised, because an exception ends many schedulers' loops.
            logger.error("the run of %r for %s was not advanced: %s", self._work.job, day, error)
            return None

    def resume(self) -> None:
        """Advance every unfinished run that no live process is advancing. Schedule it in every replica."""
        from ._stores.run_rows import unfinished_runs

        if testing._switched_on:
            return
        try:
            runs = unfinished_runs(self._ledger(), self._work.job)
        except StoreError as error:
            logger.error("the runs of %r were not resumed: %s", self._work.job, error)
            return
        for run in runs:
            try:
                self._advance(self._rows(run.day), run.day)
            except ConfigurationError:
                raise
            except Exception as error:  # One date must not hold up the later ones.
                logger.error("the run of %r for %s was not resumed: %s", run.job, run.day, summary(error))

    def status(self, day: date) -> Run | None:
        """The day's run, if it exists."""
        return self._rows(day).get()

    def failures(self, day: date) -> list[Failure]:
        """What has failed in the day's run and has not succeeded since."""
        return self._rows(day).failures() if self.status(day) else []

    def _rows(self, day: date) -> "RunRows":
        from ._stores.run_rows import RunRows

        return RunRows(self._ledger(), self._work.job, day)

    def _parts(self, day: date) -> Sequence[Part]:
        return _checked(self._split(day)) if callable(self._split) else self._split

    def _advance(self, rows: "RunRows", day: date) -> None:
        run, job = rows.get(), self._work.job
        if run is None or run.finished_at is not None:
            return
        # The lock only saves work. Two owners would still agree on one plan, and on who has each shard.
        with suppress(LockBusy), Block(self._keeper, job, keyed_name(job, ("run", day)), self._work.terms) as lease:
            if not rows.is_planned():
                rows.plan(self._parts(day))
            # Celery's eager mode ignores countdowns, so it would spin where this process can sleep.
            if self._task is None or self._task.app.conf.task_always_eager:
                self._work_here(rows, day, lease)
            else:
                self._dispatch(rows, day)
            rows.sum_up()

    def _work_here(self, rows: "RunRows", day: date, lease: Lease) -> None:
        while not lease.lost and (shards := rows.unfinished()):
            if due := [number for number, due_in in shards if due_in <= 0]:
                for number in due:
                    self._work.attempt(rows, day, number)
            else:
                sleep(min(_LONGEST_SLEEP, *(due_in for _, due_in in shards)) / SECOND)

    def _dispatch(self, rows: "RunRows", day: date) -> None:
        # Sent, then marked: a death in between costs a second message, where the other order would lose the shard.
        for number in rows.unsent(self._work.terms.lease):
            if not self._send(day, number, 0):
                return
            rows.mark_sent(number)

    def _send(self, day: date, number: int, delay: int) -> bool:
        assert self._task is not None
        attempt = 1
        while True:
            try:
                countdown = min(delay, _LONGEST_COUNTDOWN) / SECOND if delay > 0 else None
                self._task.apply_async((day.isoformat(), number), countdown=countdown)
                return True
            except Exception as error:
                wait = self._work.retries.after(attempt)
                then = "is left for resume()" if wait is None else "will be sent again"
                logger.error("shard %d of %r was not sent and %s: %s", number, self._work.job, then, summary(error))
            if wait is None:
                return False
            sleep(wait / SECOND)
            attempt += 1

    def _register(self, app: Any) -> Any:
        def work_shard(day: str, number: int) -> None:
            business_date = date.fromisoformat(day)
            # A message for a shard that is busy comes back when the lease would end, in case its worker has died.
            due_in = self._work.attempt(self._rows(business_date), business_date, number)
            if due_in is not None:
                self._send(business_date, number, due_in)

        options = {"acks_late": True, "reject_on_worker_lost": True, "ignore_result": True, "shared": False}
        return app.task(work_shard, name=f"schedlint.{self._work.job}", **options)


def _checked(parts: Sequence[Part]) -> Sequence[Part]:
    if not (isinstance(parts, list | tuple) and parts and all(isinstance(part, Part) for part in parts)):
        raise TypeError("shards takes by_range(...) or by_hash(...), or a function of the date that returns one")
    if len(parts) > MAX_SHARDS:
        raise ValueError(f"a run has at most {MAX_SHARDS} shards")
    return parts
