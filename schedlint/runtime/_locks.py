"""`Locks`: the one object that an application makes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ._block import Block, ManualTrigger, manual_trigger
from ._durations import SECOND, Duration, microseconds
from ._events import Events, Listener
from ._keeper import Keeper
from ._singleton import Singleton
from ._stores import DjangoDatabase, from_environment, open_store
from ._stores.base import DEFAULT_KEY_PREFIX, DEFAULT_TABLE, Settings
from ._terms import DEFAULT_RENEW_FOR, Terms, checked_name, keyed_name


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

    def add_listener(self, listener: Listener) -> None:
        """Call `listener` with every event from now on. It may be called from any thread, and must be quick."""
        self._events.listeners.append(listener)

    def close(self) -> None:
        """Close idle connections. A later use opens new ones."""
        self._keeper.close()
