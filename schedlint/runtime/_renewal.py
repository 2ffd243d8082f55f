"""One thread that renews all the leases of a `Locks`."""

import math
import threading
from collections.abc import Callable
from time import monotonic

from ._lease import Lease


class Renewer:
    """Calls `renew` for each lease when it is due. `renew` answers when it is due next, or None for never."""

    def __init__(self, renew: Callable[[Lease], float | None]) -> None:
        self._renew = renew
        self._due: dict[Lease, float] = {}
        self._mutex = threading.Lock()
        self._changed = threading.Condition(self._mutex)
        self._wakes_at = math.inf
        self._running = False

    def add(self, lease: Lease, due: float) -> None:
        with self._mutex:
            if not self._running:
                threading.Thread(target=self._work, name="schedlint-renewal", daemon=True).start()
                self._running = True
            self._due[lease] = due
            # Most jobs end before their first renewal, and should not pay for waking the thread.
            if due < self._wakes_at:
                self._wakes_at = due
                self._changed.notify()

    def remove(self, lease: Lease) -> None:
        with self._mutex:
            self._due.pop(lease, None)

    def _work(self) -> None:
        while leases := self._wait_for_due():
            for lease in leases:
                due = self._renew(lease)
                with self._mutex:
                    if self._due.pop(lease, None) is not None and due is not None:
                        self._due[lease] = due

    def _wait_for_due(self) -> list[Lease]:
        """The leases that are due, most urgent first; none when the thread is no longer needed."""
        with self._mutex:
            while True:
                now = monotonic()
                if due := [lease for lease, at in self._due.items() if at <= now]:
                    return sorted(due, key=lambda lease: lease._deadline)
                if self._due:
                    self._wakes_at = min(self._due.values())
                elif self._wakes_at <= now:
                    self._running, self._wakes_at = False, math.inf
                    return []
                self._changed.wait(min(self._wakes_at - now, 3600))
