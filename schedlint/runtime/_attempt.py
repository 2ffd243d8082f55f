"""One attempt at a shard, the same in a worker and in the calling process."""

import threading
from collections.abc import Callable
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
        with _Heartbeat(lambda: rows.renew(number, owner, self.terms.lease), self.terms) as heartbeat:
            self._call(Shard(self.job, day, number, row.part, row.attempt, tally, heartbeat.lost), tally)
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


class _Heartbeat:
    """Keeps a shard's lease alive while its block runs."""

    def __init__(self, renew: Callable[[], bool], terms: Terms) -> None:
        self._renew = renew
        self._lease = terms.lease / SECOND
        self._give_up_at = monotonic() + terms.renew_for / SECOND
        self._taken_over = False
        self._ended = threading.Event()

    def __enter__(self) -> "_Heartbeat":
        threading.Thread(target=self._beat, name="schedlint-shard", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def lost(self) -> bool:
        return self._taken_over

    def _beat(self) -> None:
        while not self._taken_over and not self._ended.wait(self._lease / 3):
            try:
                self._taken_over = monotonic() >= self._give_up_at or not self._renew()
            except LockError as error:
                logger.error("a shard's lease was not renewed: %s", error)
