"""Threads, and state that must not cross a fork: connections, threads and the mutexes around them."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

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


def in_background(call: Callable[[], T]) -> "Future[T]":
    """Run `call` in a thread of its own. Executors refuse work once the main thread has ended, and jobs outlive it."""
    from concurrent.futures import Future

    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="schedlint-call", daemon=True).start()
    return future


def pop_or_none(shared: list[T]) -> T | None:
    """Take from a list that other threads take from too."""
    try:
        return shared.pop()
    except IndexError:
        return None
