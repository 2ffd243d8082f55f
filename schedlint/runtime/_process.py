"""State that must not cross a fork: connections, threads and the mutexes around them."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

# Kept, because collecting an inherited connection would close it for the parent too.
_inherited: list[object] = []


class PerProcess(Generic[T]):
    """A value made on first use in each process. It goes by process id, as uWSGI forks without running fork hooks."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            _inherited.extend(self._values.pop(other, None) for other in list(self._values) if other != pid)
            self._values.setdefault(pid, self._make())
        return self._values[pid]
