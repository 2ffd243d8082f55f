"""What a store must do.

Times are microseconds on the store's clock, and every store applies the same rules:

    free      lock_until <= now, or the owner is this request's own or the one that it displaces
    token     max(now, old token + 1, min(old token + period, now + slack))
    hold end  min(token, now + slack) + hold
    acquire   lock_until = max(now + lease, hold end)
    renew     lock_until = max(lock_until, now + lease)
    release   lock_until = max(now, hold end), and the owner is marked as finished
"""

import os
import re
from abc import ABC, abstractmethod
from functools import cache
from typing import Any, Literal, NamedTuple

from .._errors import ConfigurationError
from .._terms import Terms

DEFAULT_TABLE = "shedlock"
DEFAULT_KEY_PREFIX = "job-lock:default"
# ShedLock's columns cannot tell a running job from the hold after it. This ending of the owner does.
FINISHED = " (finished)"
_TABLE = re.compile(r"(?:[A-Za-z_]\w{0,62}\.)?[A-Za-z_]\w{0,62}", re.ASCII)


class Settings(NamedTuple):
    table: str = DEFAULT_TABLE
    key_prefix: str = DEFAULT_KEY_PREFIX
    timeout: float = 5

    def checked(self) -> "Settings":
        if not _TABLE.fullmatch(self.table):
            raise ValueError(f"table={self.table!r} must be `name` or `schema.name`, in letters, digits and `_`")
        if self.timeout <= 0:
            raise ValueError("timeout must be more than zero")
        return self


class Request(NamedTuple):
    """One attempt on a lock. Sending it again is harmless, which is what makes a lost reply safe to retry."""

    name: str
    owner: str
    terms: Terms
    displaces: str = ""

    def unused(self) -> "Request":
        """How to release a lock whose job never ran: with no hold, unless that was inherited."""
        return self if self.displaces else self._replace(terms=Terms(self.terms.lease))


class LockState(NamedTuple):
    name: str
    owner: str
    remaining: int
    """Zero or less when the lock is free."""
    token: int | None

    @property
    def finished(self) -> bool:
        return self.owner.endswith(FINISHED)


class Finding(NamedTuple):
    """One result of checking a live store."""

    level: Literal["ok", "warning", "error"]
    subject: str
    message: str


class Store(ABC):
    """Each method raises only `StoreError` or `ConfigurationError`, with no password in it."""

    def new_owner(self) -> str:
        return new_owner()

    @abstractmethod
    def acquire(self, request: Request) -> int | None:
        """The fencing token, or None if the lock is taken."""

    @abstractmethod
    def renew(self, request: Request) -> bool:
        """Extend the lease. False if it has expired or is someone else's."""

    @abstractmethod
    def release(self, request: Request, token: int) -> bool:
        """End the lease and keep the hold. False if it has expired or is someone else's."""

    def pin(self, request: Request, connection: Any) -> bool:
        """Whether the lock is ours. If so, it cannot be taken until the transaction on `connection` ends."""
        raise ConfigurationError("only a lock in a SQL database can be verified in a transaction: use lease.token")

    async def pin_async(self, request: Request, connection: Any) -> bool:
        return self.pin(request, connection)

    @abstractmethod
    def state(self, name: str) -> LockState | None: ...

    @abstractmethod
    def states(self) -> list[LockState]: ...

    @abstractmethod
    def check(self) -> list[Finding]:
        """Look for what would keep locks from working. Changes nothing that lasts."""

    @abstractmethod
    def close(self) -> None: ...


def new_owner() -> str:
    # ShedLock's bare host name would let one worker release the lock of another on the same host.
    return f"{_host_name()}:{os.getpid()}:{os.urandom(12).hex()}"


@cache
def _host_name() -> str:
    from socket import gethostname

    return gethostname()[:150]
