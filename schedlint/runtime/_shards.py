"""How a run is split, and what a batch's function sees of its share."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from datetime import date
from typing import NamedTuple, ParamSpec
from zlib import crc32

from ._errors import LeaseLost
from ._events import logger
from ._records import Failure, FailureKind, kind_of, summary
from ._singleton import refuse_coroutine
from ._terms import key_text, stored_key

P = ParamSpec("P")

MAX_SHARDS = 10_000
_LISTED_PER_KIND = 10_000
_DETAILED_PER_KIND = 100
_LARGEST_ID = 2**63 - 1


class Part(NamedTuple):
    """The ids from `first` to `last`, or with a `modulus`, those whose hash leaves the shard's number."""

    first: int = -_LARGEST_ID
    last: int = _LARGEST_ID
    modulus: int = 1


def by_range(first: int | None, last: int | None, size: int = 10_000) -> list[Part]:
    """Shards of `size` ids, from `first` to `last` inclusive. Takes the None of MIN and MAX over no rows."""
    if operator.index(size) < 1:
        raise ValueError("a shard's size must be 1 or more")
    if first is None or last is None or last < first:
        return [Part(1, 0)]
    if max(abs(first), abs(last)) > _LARGEST_ID:
        raise ValueError("ids must fit in 64 bits: use by_hash")
    if (count := (last - first) // size + 1) > MAX_SHARDS:
        raise ValueError(f"that makes {count} shards, and a run has at most {MAX_SHARDS}: raise size, or use by_hash")
    return [Part(start, min(start + size - 1, last)) for start in range(first, last + 1, size)]


def by_hash(count: int) -> list[Part]:
    """`count` shards. An integer goes to shard `id % count`, and anything else by the CRC-32 of its text."""
    if not 1 <= operator.index(count) <= MAX_SHARDS:
        raise ValueError(f"a run has 1 to {MAX_SHARDS} shards, not {count}")
    return [Part(modulus=count)] * count


class Tally:
    """The items and failures of one attempt. `earlier` are the failures of the attempt before it."""

    def __init__(self, earlier: Sequence[Failure] = ()) -> None:
        self.failures = [each for each in earlier if each.item is not None and each.kind != "retryable"]
        self.set_aside = {each.item for each in self.failures}
        self.kinds = Counter(each.kind for each in self.failures)
        self.seen = 0
        self.taken_over = False
        self.fatal: FailureKind | None = None

    @property
    def failed(self) -> int:
        return sum(self.kinds.values())

    @property
    def wants_retry(self) -> bool:
        # Past the limit, a retry would not know all the items that it must leave alone.
        all_listed = all(count <= _LISTED_PER_KIND for kind, count in self.kinds.items() if kind != "retryable")
        return all_listed and (self.fatal == "retryable" if self.fatal else self.kinds["retryable"] > 0)

    def add(self, shard: "Shard", item: str | None, error: Exception) -> None:
        kind, text = kind_of(error), summary(error)
        if item is None:
            self.fatal = kind
        else:
            self.kinds[kind] += 1
        rank = 0 if item is None else self.kinds[kind]
        detailed = rank <= _DETAILED_PER_KIND
        if rank <= _LISTED_PER_KIND:
            self.failures.append(Failure(shard.number, kind, item, text if detailed else type(error).__name__))
        what = shard if item is None else f"item {item!r} in {shard}"
        logger.error("%s failed (%s): %s", what, kind, text, exc_info=error if detailed else None)


class Shard:
    """One attempt at one share of a run."""

    def __init__(self, job: str, day: date, number: int, part: Part, attempt: int, tally: Tally | None) -> None:
        self.job = job
        self.day = day
        self.number = number
        self.first, self.last, self.modulus = part
        self.attempt = attempt
        self._tally = tally

    def __str__(self) -> str:
        return f"shard {self.number} of {self.job!r} for {self.day}"

    def has(self, value: object) -> bool:
        """Whether an id is this shard's."""
        if (self.first, self.last) != (-_LARGEST_ID, _LARGEST_ID):
            return self.first <= operator.index(value) <= self.last  # type: ignore[arg-type]
        hashed = value if isinstance(value, int) else crc32(key_text(value).encode(errors="surrogatepass"))
        return hashed % self.modulus == self.number % self.modulus

    def call(self, item: object, function: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> None:
        """Call `function` for the item with this id, and count it. Its exception is recorded, so the loop goes on.

        An item that failed for good in an earlier attempt is left alone.
        """
        tally = self._tally
        if tally is None:  # A unit test, which should see the exception.
            function(*args, **kwargs)
            return
        if tally.taken_over:
            raise LeaseLost(f"{self} may have been taken over")
        tally.seen += 1
        if tally.set_aside and _item_name(item) in tally.set_aside:
            return
        try:
            if (result := function(*args, **kwargs)) is not None:
                refuse_coroutine(result, "await it, through asyncio.run()")
        except Exception as error:
            # Celery's time limit is meant for the whole task, and comes only once.
            if type(error).__name__ == "SoftTimeLimitExceeded":
                tally.seen -= 1
                raise
            tally.add(self, _item_name(item), error)


def _item_name(item: object) -> str:
    return stored_key(str(item) or "''")


working_on: ContextVar[Shard | None] = ContextVar("schedlint.shard", default=None)
