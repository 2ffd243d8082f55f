"""Call locked jobs from unit tests, with no store."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._lease import Lease
from ._stores.base import Finding, LockState, Request, Store
from ._terms import Terms

__all__ = ["without_store"]


class _Granting(Store):
    """Grants everything and remembers nothing."""

    def __init__(self) -> None:
        self._tokens = itertools.count(1)

    def acquire(self, request: Request) -> int:
        return next(self._tokens)

    def renew(self, request: Request) -> bool:
        return True

    def release(self, request: Request, token: int) -> bool:
        return True

    def pin(self, request: Request, connection: Any) -> bool:
        return True

    async def pin_async(self, request: Request, connection: Any) -> bool:
        return True

    def state(self, name: str) -> None:
        return None

    def states(self) -> list[LockState]:
        return []

    def check(self) -> list[Finding]:
        return []

    def close(self) -> None:
        pass


_switched_on: list[_Granting] = []


@contextmanager
def without_store() -> Iterator[None]:
    """Inside this block every lock and key is granted, in all threads, and no store is opened. Also a decorator."""
    store = _Granting()
    _switched_on.append(store)
    try:
        yield
    finally:
        _switched_on.remove(store)


def _stand_in(job: str, name: str, terms: Terms) -> Lease | None:
    if not _switched_on:
        return None
    store, request = _switched_on[-1], Request(name, "test", terms)
    return Lease(store, job, request, store.acquire(request), math.inf)
