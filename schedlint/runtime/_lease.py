"""A job's view of the lock that it runs under."""

import os
import threading
from contextvars import ContextVar
from time import monotonic
from typing import Any

from ._errors import LeaseLost, NotLocked
from ._stores.base import Request, Store


class Lease:
    """One acquisition of a lock. Get it from `current_lease()` or `with locks.lock(...) as lease`."""

    def __init__(self, store: Store, job: str, request: Request, token: int, deadline: float) -> None:
        self.name = request.name
        self.owner = request.owner
        self.token = token
        """The fencing token: greater than that of every earlier holder of this name."""
        self._store = store
        self._job = job
        self._request = request
        self._deadline = deadline
        self._started = monotonic()
        self._pid = os.getpid()
        self._lost = False
        self._loss_told = False
        self._telling = threading.Lock()
        self._ended = False

    def __repr__(self) -> str:
        return f"<Lease {self.name!r} token={self.token}>"

    @property
    def lost(self) -> bool:
        """Whether the lock may be someone else's by now. Never waits for the store, and never turns false again."""
        if not self._ended and monotonic() >= self._deadline:
            self._lost = True
        return self._lost

    def check(self) -> None:
        """Raise `LeaseLost` if the lease is lost or was given back. Cheap enough for each turn of a loop."""
        if self.lost or self._ended:
            raise LeaseLost(f"this run no longer has the lock {self.name!r}")

    def verify(self, connection: Any) -> None:
        """Raise `LeaseLost` unless the lock is ours, and keep it ours until `connection`'s transaction ends.

        Takes a DB-API or Django connection, or a SQLAlchemy connection or session, on the store's database.
        """
        self.check()
        self._confirm(self._store.pin(self._request, connection))

    async def verify_async(self, connection: Any) -> None:
        """`verify` for asyncpg, psycopg's `AsyncConnection`, and SQLAlchemy's async connection or session."""
        self.check()
        self._confirm(await self._store.pin_async(self._request, connection))

    def _confirm(self, owned: bool) -> None:
        if not owned:
            self._lost = True
        self.check()


# The leases that the running code is inside, innermost last, each with the Locks, thread and task that took it.
held: ContextVar[tuple[tuple[object, Lease], ...]] = ContextVar("schedlint.held", default=())


def current_lease() -> Lease:
    """The lease of the innermost lock around the caller. Raises `NotLocked` outside any."""
    for _, lease in reversed(held.get()):
        if not lease._ended:
            return lease
    raise NotLocked("this code is not running under a lock")
