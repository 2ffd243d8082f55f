"""`Locks`: the one object that an application makes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import testing
from ._attempt import Retries, Work
from ._batch import Batch, Split
from ._block import Block, ManualTrigger, manual_trigger
from ._durations import SECOND, Duration, microseconds
from ._events import Events, Listener
from ._keeper import Keeper
from ._keys import Exceptions, Once
from ._records import DoubtfulKey
from ._shards import Part, Shard
from ._singleton import Singleton, is_async
from ._stores import DjangoDatabase, from_environment, open_store
from ._stores.base import DEFAULT_KEY_PREFIX, DEFAULT_TABLE, Settings
from ._terms import DEFAULT_RENEW_FOR, Terms, checked_name, keyed_name, stored_key

if TYPE_CHECKING:
    from ._stores.key_rows import KeyRows
    from ._stores.ledger import Ledger

_UNSPLIT = (Part(),)


class Locks:
    """Locks in one store, which is opened on first use.

    `store` is a URL, a SQLAlchemy engine, a Redis client, or a function that returns one of them.
    `table` and `key_prefix` must match those of any ShedLock service that shares the locks.
    `timeout` bounds each wait for the store.
    """

    def __init__(
        self,
        store: object,
        *,
        table: str = DEFAULT_TABLE,
        key_prefix: str = DEFAULT_KEY_PREFIX,
        timeout: Duration = 5,
        listeners: Iterable[Listener] = (),
    ) -> None:
        settings = Settings(table, key_prefix, microseconds(timeout, "timeout") / SECOND).checked()
        self._events = Events(listeners)
        self._keeper = Keeper(lambda: open_store(store, settings), self._events, settings.timeout)
        self._opened_ledger: Ledger | None = None
        self._opened_keys: KeyRows | None = None

    @classmethod
    def from_env(
        cls,
        variable: str,
        *,
        table: str = DEFAULT_TABLE,
        key_prefix: str = DEFAULT_KEY_PREFIX,
        timeout: Duration = 5,
        listeners: Iterable[Listener] = (),
    ) -> "Locks":
        """Locks at the URL in an environment variable, which is read on first use."""
        return cls(from_environment(variable), table=table, key_prefix=key_prefix, timeout=timeout, listeners=listeners)

    @classmethod
    def django(
        cls,
        alias: str = "default",
        *,
        table: str = DEFAULT_TABLE,
        timeout: Duration = 5,
        listeners: Iterable[Listener] = (),
    ) -> "Locks":
        """Locks in one of Django's databases, on connections of their own."""
        return cls(DjangoDatabase(alias), table=table, timeout=timeout, listeners=listeners)

    def singleton(
        self,
        name: str,
        *,
        lock_at_most_for: Duration | None = None,
        lock_at_least_for: Duration | None = None,
        every: Duration | None = None,
        key: Callable[..., object] | None = None,
        renew_for: Duration = DEFAULT_RENEW_FOR,
    ) -> Singleton:
        """Decorate a job so that it runs only with the lock. A call that does not get it returns None.

        lock_at_most_for: how long the lock outlives a crashed holder; five minutes unless given.
        lock_at_least_for: how long after a run starts no other may, which covers the skew between replicas.
        every: in place of that, one run per period whatever the phase of each replica.
        key: a function of the job's arguments, whose result is added to the name.
        renew_for: how long a running job's lease is kept alive; 0 turns renewal off.
        """
        terms = Terms.parse(lock_at_most_for, lock_at_least_for, every, renew_for)
        return Singleton(self._keeper, checked_name(name), terms, key)

    def lock(
        self,
        name: str,
        *,
        lock_at_most_for: Duration | None = None,
        lock_at_least_for: Duration | None = None,
        every: Duration | None = None,
        key: object = None,
        renew_for: Duration = DEFAULT_RENEW_FOR,
    ) -> Block:
        """Lock a `with` or `async with` block, or raise `LockBusy` or `StoreError`. Here `key` is the value itself."""
        terms = Terms.parse(lock_at_most_for, lock_at_least_for, every, renew_for)
        job = checked_name(name)
        return Block(self._keeper, job, job if key is None else keyed_name(job, key), terms)

    @contextmanager
    def manual(self) -> Iterator[None]:
        """Jobs called in this block ignore the hold of a finished run, and raise where they would have skipped."""
        trigger = ManualTrigger(self._keeper)
        token = manual_trigger.set(trigger)
        try:
            yield
        finally:
            trigger.open = False
            manual_trigger.reset(token)

    def claim(self, key: str, connection: Any) -> bool:
        """Record `key` in the caller's open transaction. False if it was recorded before: skip the effect.

        Takes a DB-API or Django connection, or a SQLAlchemy connection or session, on the store's database.
        """
        name = stored_key(key)
        return bool(testing._switched_on) or self._keys().claim(name, connection)

    async def claim_async(self, key: str, connection: Any) -> bool:
        """`claim` for asyncpg, psycopg's `AsyncConnection`, and SQLAlchemy's async connection or session."""
        name = stored_key(key)
        return bool(testing._switched_on) or await self._keys().claim_async(name, connection)

    def once(self, key: Callable[..., str], *, free_on: Exceptions = (), doubt_after: Duration = "5m") -> Once:
        """Decorate an effect outside the database so that it begins at most once for each key. A repeat returns None.

        key: a function of the arguments.
        free_on: the exceptions that prove that nothing happened. Any other leaves the key in doubt.
        doubt_after: how long a call may take before its key is listed as in doubt.
        """
        return Once(self._keys, key, free_on, microseconds(doubt_after, "doubt_after"))

    def keys_in_doubt(self) -> list[DoubtfulKey]:
        """The keys of `once` whose effect began and was not seen to finish."""
        return self._keys().in_doubt()

    def settle_key(self, key: str, *, happened: bool) -> bool:
        """Mark a key in doubt as done, or free it for another call. False if it is not in doubt."""
        return self._keys().settle(stored_key(key), happened)

    def prune_keys(self, older_than: Duration) -> int:
        """Forget finished keys, whose effects can then happen again, and count them. Keys in doubt stay."""
        return self._keys().prune(microseconds(older_than, "older_than"))

    def batch(
        self,
        name: str,
        *,
        shards: Split = _UNSPLIT,
        celery: Any = None,
        attempts: int = 5,
        backoff: Duration = "10s",
        max_backoff: Duration = "10m",
        lock_at_most_for: Duration | None = None,
        renew_for: Duration = DEFAULT_RENEW_FOR,
        finish_within: Duration = "1h",
    ) -> Callable[[Callable[[Shard], object]], Batch]:
        """Turn a function of a `Shard` into a job that is called with a business date, and has one run for each.

        shards: `by_range(...)` or `by_hash(...)`, or a function of the date that returns one; one shard unless given.
        celery: the Celery app whose workers take the shards. Without it they are worked in the calling process.
        attempts, backoff, max_backoff: how often a shard or its dispatch is tried, and the waits, which double.
        lock_at_most_for, renew_for: as for `singleton`, for the run's owner and for each shard's.
        finish_within: how long after its creation an unfinished run is listed as overdue.
        """
        job, terms = checked_name(name), Terms.parse(lock_at_most_for, None, None, renew_for)
        if not isinstance(attempts, int) or attempts < 1:
            raise ValueError("attempts must be a whole number, 1 or more")
        retries = Retries(attempts, microseconds(backoff, "backoff"), microseconds(max_backoff, "max_backoff"))
        overdue_after = microseconds(finish_within, "finish_within")

        def decorate(function: Callable[[Shard], object]) -> Batch:
            if is_async(function, "batch"):
                raise TypeError("@locks.batch takes a plain function, which may call asyncio.run() itself")
            return Batch(self._keeper, self._ledger, Work(job, function, terms, retries), shards, overdue_after, celery)

        return decorate

    def _ledger(self) -> "Ledger":
        if self._opened_ledger is None:
            from ._stores.ledger import Ledger

            self._opened_ledger = Ledger(self._keeper)
        return self._opened_ledger

    def _keys(self) -> "KeyRows":
        if self._opened_keys is None:
            from ._stores.key_rows import KeyRows

            self._opened_keys = KeyRows(self._ledger())
        return self._opened_keys

    def add_listener(self, listener: Listener) -> None:
        """Call `listener` with every event from now on. It may be called from any thread, and must be quick."""
        self._events.listeners.append(listener)

    def close(self) -> None:
        """Close idle connections. A later use opens new ones."""
        self._keeper.close()
