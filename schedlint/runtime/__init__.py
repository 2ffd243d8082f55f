"""Locks that let one replica run each scheduled job, kept where ShedLock keeps its own; and keys and runs,
which make a repeat harmless.

This folder stands alone: it needs Python 3.10, the standard library and, on first use, one driver.
"""

from ._batch import Batch
from ._errors import ConfigurationError, LeaseLost, LockBusy, LockError, NotLocked, StoreError
from ._events import Event, EventKind, Listener
from ._lease import Lease, current_lease
from ._locks import Locks
from ._records import DoubtfulKey, Failure, NeedsPerson, NonRetryable, Run
from ._shards import Shard, by_hash, by_range

__all__ = [
    "Batch",
    "ConfigurationError",
    "DoubtfulKey",
    "Event",
    "EventKind",
    "Failure",
    "Lease",
    "LeaseLost",
    "Listener",
    "LockBusy",
    "LockError",
    "Locks",
    "NeedsPerson",
    "NonRetryable",
    "NotLocked",
    "Run",
    "Shard",
    "StoreError",
    "by_hash",
    "by_range",
    "current_lease",
]
