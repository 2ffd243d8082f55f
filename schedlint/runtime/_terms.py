"""What a caller asks of a lock: its name and its times, checked once."""

import re
from datetime import date
from enum import Enum
from typing import NamedTuple

from ._durations import SECOND, Duration, microseconds

NAME_LIMIT = 64
_KEY_LIMIT = 255
DEFAULT_LEASE = 300 * SECOND
DEFAULT_RENEW_FOR = "24h"
_PLAIN = re.compile(r"[a-z0-9_.-]+")


class Terms(NamedTuple):
    """The times of a lock, in microseconds."""

    lease: int
    hold: int = 0
    period: int = 0
    slack: int = 0
    renew_for: int = 0

    @classmethod
    def parse(
        cls, at_most: Duration | None, at_least: Duration | None, every: Duration | None, renew_for: Duration
    ) -> "Terms":
        hold = 0 if at_least is None else microseconds(at_least, "lock_at_least_for")
        lease = max(DEFAULT_LEASE, hold) if at_most is None else microseconds(at_most, "lock_at_most_for")
        renewal = microseconds(renew_for, "renew_for")
        if lease < 1000:
            raise ValueError("lock_at_most_for must be a millisecond or more")
        if hold > lease:
            raise ValueError(f"lock_at_least_for={at_least!r} is longer than lock_at_most_for={at_most!r}")
        if every is None:
            return cls(lease, hold, renew_for=renewal)
        if at_least is not None:
            raise ValueError("give every= or lock_at_least_for=, not both: every= sets the hold")
        period = microseconds(every, "every")
        if period < 1000:
            raise ValueError("every must be a millisecond or more")
        # A run may start early by the slack, and the time is paid back, so late triggers lose no period.
        slack = min(period // 2, max(period // 10, 30 * SECOND))
        return cls(lease, period - slack, period, slack, renewal)


def checked_name(name: str) -> str:
    """Refuse a name that some store would cut, or confuse with another."""
    if not isinstance(name, str):
        raise TypeError('a lock needs a name, as in @locks.singleton("send-invoices")')
    if not 0 < len(name) <= NAME_LIMIT:
        raise ValueError(f"a lock name has 1 to {NAME_LIMIT} characters, and {name!r} has {len(name)}")
    if name != name.strip() or not name.isprintable():
        raise ValueError(f"the lock name {name!r} has a control character, or a space at one end")
    return name


def keyed_name(name: str, key: object) -> str:
    """`name:key`, ending in a digest where a store could cut it or ignore its case.

    Replicas of different releases must agree on the result, so it can never change.
    """
    parts = [key_text(part) for part in (key if isinstance(key, tuple | list) else [key])]
    full = ":".join([name, *parts])
    if len(full) <= NAME_LIMIT and all(map(_PLAIN.fullmatch, parts)):
        return full
    from hashlib import sha256

    digest = sha256("".join(f"{len(part)}:{part}" for part in [name, *parts]).encode(errors="surrogatepass"))
    readable = ":".join([name, *("_".join(_PLAIN.findall(part.lower())) for part in parts)])
    return f"{readable[: NAME_LIMIT - 17]}~{digest.hexdigest()[:16]}"


def stored_key(key: str) -> str:
    """The key itself, unless a database could cut it or confuse it with another. This can never change."""
    if not isinstance(key, str):
        raise TypeError(f"a key is text that names the effect, as in f'reward:{{day}}:{{member.id}}', not {type(key)}")
    if not key:
        raise ValueError("a key cannot be empty")
    if len(key) <= _KEY_LIMIT and key.isascii() and key.isprintable() and key[-1] != " ":
        return key
    from hashlib import sha256

    readable = "".join(character if " " <= character <= "~" else "?" for character in key[: _KEY_LIMIT - 65])
    return f"{readable}~{sha256(key.encode(errors='surrogatepass')).hexdigest()}"


def key_text(part: object) -> str:
    from uuid import UUID

    if isinstance(part, Enum):
        return key_text(part.value)
    if part is None or isinstance(part, str | int | float | date | UUID):
        return str(part)
    # The text of any other object may hold its address, which would give each process a lock of its own.
    raise TypeError(f"a lock key is text, a number, a date, a UUID, an enum or a tuple of them, not {type(part)}")
