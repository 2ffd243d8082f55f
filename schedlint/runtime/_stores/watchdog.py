"""A time limit for libpq, which waits for ever on a frozen server whatever `statement_timeout` says."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

from .._errors import StoreError
from .._process import PerProcess

_PATROL_INTERVAL = 0.2


class Watch:
    """Shuts down a connection's socket when the block outlasts `timeout`, which makes the driver's call fail."""

    def __init__(self, fileno: Callable[[], int], timeout: float) -> None:
        self._fileno = fileno
        self._timeout = timeout
        self._expired = False

    def __enter__(self) -> None:
        _watchdog.get().add(self, monotonic() + self._timeout)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _watchdog.get().remove(self)
        if self._expired and isinstance(error, Exception):
            raise StoreError(f"no answer from the store within {self._timeout:g} s")

    def expire(self) -> None:
        self._expired = True
        with suppress(Exception):  # The driver may have just closed it.
            borrowed = socket.socket(fileno=self._fileno())
            try:
                borrowed.shutdown(socket.SHUT_RDWR)
            finally:
                borrowed.detach()


class _Watchdog:
    """One thread, alive only while statements are under way."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._deadlines: dict[Watch, float] = {}
        self._running = False

    def add(self, watch: Watch, deadline: float) -> None:
        with self._mutex:
            if not self._running:
                threading.Thread(target=self._patrol, name="schedlint-watchdog", daemon=True).start()
                self._running = True
            self._deadlines[watch] = deadline

    def remove(self, watch: Watch) -> None:
        with self._mutex:
            del self._deadlines[watch]

    def _patrol(self) -> None:
        while True:
            sleep(_PATROL_INTERVAL)
            with self._mutex:
                if not self._deadlines:
                    self._running = False
                    return
                for watch, deadline in self._deadlines.items():
                    if deadline <= monotonic():
                        watch.expire()


_watchdog = PerProcess(_Watchdog)
