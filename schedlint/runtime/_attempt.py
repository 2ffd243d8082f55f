"""One attempt at a shard, the same in a worker and in the calling process."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from ._durations import SECOND
from ._errors import LockError
from ._events import logger
from ._records import NeedsPerson
from ._shards import Shard, Tally, working_on
from ._singleton import refuse_coroutine
from ._stores.base import new_owner
from ._terms import Terms

if TYPE_CHECKING:
    from ._stores.run_rows import RunRows


class Retries(NamedTuple):
    """Bounded exponential back-off, in microseconds."""

    attempts: int
    first: int
    longest: int

    def after(self, attempt: int) -> int | None:
        """The wait after this attempt has failed, or None if it was the last."""
        return None if attempt >= self.attempts else min(self.first << min(attempt - 1, 60), self.longest)


class Work(NamedTuple):
    job: str
    function: Callable[[Shard], object]
    terms: Terms
    retries: Retries

    def attempt(self, rows: "RunRows", day: date, number: int) -> int | None:
        """Work the shard if it is due. Returns the time until it needs another look, or None if it never will."""
        owner = new_owner()
        row = rows.take(number, owner, self.terms.lease)
        if row is None:
            logger.error("this store has no shard %d of %r for %s: is it the dispatcher's?", number, self.job, day)
            return None
        rows.sum_up()  # Also for a finished shard, whose worker may have died just before doing so.
        if not row.ours:
            return row.due_in
        tally = Tally(row.failures)
        with _renewed(lambda: rows.renew(number, owner, self.terms.lease), self.terms, tally):
            self._call(Shard(self.job, day, number, row.part, row.attempt, tally), tally)
        retry_in = self.retries.after(row.attempt) if tally.wants_retry else None
        # A retry may select only the items that are left. Those that it no longer sees have succeeded,
        # unless it broke off before it got to them.
        failed = max(row.failed, tally.failed) if tally.fatal and tally.seen < row.total else tally.failed
        rows.record(number, owner, max(row.total, tally.seen, failed), failed, tally.failures, retry_in)
        rows.sum_up()
        return retry_in

    def _call(self, shard: Shard, tally: Tally) -> None:
        token = working_on.set(shard)
        try:
            if shard.attempt > self.retries.attempts:
                raise NeedsPerson("its last attempt never ended: the process died or hung")
            refuse_coroutine(self.function(shard), "await it, through asyncio.run()")
        except Exception as error:
            tally.add(shard, None, error)
        finally:
            working_on.reset(token)


@contextmanager
def _renewed(renew: Callable[[], bool], terms: Terms, tally: Tally) -> Iterator[None]:
    """Keeps a shard's lease alive while the block runs, and tells `tally` when it cannot."""
    ended, give_up_at = threading.Event(), monotonic() + terms.renew_for / SECOND

    def beat() -> None:
        while not tally.taken_over and not ended.wait(terms.lease / SECOND / 3):
            try:
                tally.taken_over = monotonic() >= give_up_at or not renew()
            except LockError as error:
                logger.error("a shard's lease was not renewed: %s", error)

    if terms.renew_for:
        threading.Thread(target=beat, name="schedlint-shard", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
