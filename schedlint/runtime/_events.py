"""What happened to a lock, told to the log and to listeners."""

import logging
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

logger = logging.getLogger("schedlint.runtime")

EventKind = Literal["acquired", "skipped", "finished", "failed", "lease-lost", "store-error"]


class Event(NamedTuple):
    """One step in the life of a lock."""

    kind: EventKind
    job: str
    """The name as declared."""
    name: str
    """The name in the store: the job's, with its key if it has one."""
    token: int | None = None
    duration: float | None = None
    """Seconds that the job ran, for `finished` and `failed`."""
    error: BaseException | None = None


Listener = Callable[[Event], object]

_LOG: dict[EventKind, tuple[int, str]] = {
    "acquired": (logging.DEBUG, "lock {0.name!r} acquired"),
    "skipped": (logging.DEBUG, "lock {0.name!r} is taken, so this run is skipped"),
    "finished": (logging.INFO, "job {0.name!r} finished after {0.duration:.3f} s"),
    "failed": (logging.WARNING, "job {0.name!r} failed after {0.duration:.3f} s with {0.error.__class__.__name__}"),
    "lease-lost": (logging.ERROR, "lock {0.name!r} was lost while its job ran, so another run may overlap this one"),
    "store-error": (logging.ERROR, "{0.error}"),
}


class Events:
    """Hands out events. A listener's failure never reaches the job."""

    def __init__(self, listeners: Iterable[Listener]) -> None:
        self.listeners = list(listeners)

    def emit(
        self,
        kind: EventKind,
        job: str,
        name: str,
        token: int | None = None,
        duration: float | None = None,
        error: BaseException | None = None,
    ) -> None:
        level, text = _LOG[kind]
        if not (self.listeners or logger.isEnabledFor(level)):
            return
        event = Event(kind, job, name, token, duration, error)
        logger.log(level, text.format(event), extra={"lock_event": kind, "lock_name": name})
        for listener in self.listeners:
            try:
                listener(event)
            except Exception:
                logger.exception("a listener failed on the %s event of lock %r", kind, name)
