"""Locks that let one replica run each scheduled job, kept where ShedLock keeps its own.

This folder stands alone: it needs Python 3.10, the standard library and, on first use, one driver.
"""

from ._errors import ConfigurationError, LeaseLost, LockBusy, LockError, NotLocked, StoreError
from ._events import Event, EventKind, Listener
from ._lease import Lease, current_lease
from ._locks import Locks

__all__ = [
    "ConfigurationError",
    "Event",
    "EventKind",
    "Lease",
    "LeaseLost",
    "Listener",
    "LockBusy",
    "LockError",
    "Locks",
    "NotLocked",
    "StoreError",
    "current_lease",
]
