"""The `with` block that everything locked runs in, decorated functions included."""

import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from types import TracebackType
from typing import TypeVar

from . import testing
from ._errors import LockError
from ._keeper import Keeper
from ._lease import Lease, held
from ._process import in_background
from ._terms import Terms

T = TypeVar("T")


class ManualTrigger:
    """An open `locks.manual()` block. Tasks and timers that inherit it must see it close."""

    def __init__(self, keeper: Keeper) -> None:
        self.keeper = keeper
        self.outer = held.get()
        self.open = True


manual_trigger: ContextVar[ManualTrigger | None] = ContextVar("schedlint.manual", default=None)


class Block:
    """Takes a lock on entry, or raises. For one `with` or `async with` at a time."""

    def __init__(self, keeper: Keeper, job: str, name: str, terms: Terms) -> None:
        self._keeper = keeper
        self._job = job
        self._name = name
        self._terms = terms
        self._taken: Lease | None = None
        self._in_use = threading.Lock()
        self.manual = False

    def __enter__(self) -> Lease:
        lease = self._begin()
        try:
            return self._enter(lease or self._acquire())
        except BaseException:
            self._in_use.release()
            raise

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if lease := self._leave():
            self._keeper.finish(lease, error)

    async def __aenter__(self) -> Lease:
        lease = self._begin()
        try:
            return self._enter(lease or await self._acquire_async())
        except BaseException:
            self._in_use.release()
            raise

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if not (lease := self._leave()):
            return
        if isinstance(error, GeneratorExit):  # The coroutine is being closed, and may not wait for anything.
            self._keeper.finish(lease, error)
        else:
            await in_thread(lambda: self._keeper.finish(lease, error))

    def _begin(self) -> Lease | None:
        """The lease to run under if the store need not be asked: our own outer one, or the test switch's."""
        if not self._in_use.acquire(blocking=False):
            raise RuntimeError("this block is in use: call locks.lock(...) for each `with`")
        outer = held.get()
        # Only the very thread and task re-enter. One that merely inherited the context runs beside the holder.
        self._entrant = (self._keeper, os.getpid(), threading.get_ident(), _current_task())
        trigger = manual_trigger.get()
        self.manual = bool(trigger and trigger.open and trigger.keeper is self._keeper and trigger.outer == outer)
        for entrant, lease in outer:
            if entrant == self._entrant and lease.name == self._name and not lease._ended:
                return lease
        return testing._stand_in(self._job, self._name, self._terms)

    def _acquire(self) -> Lease:
        self._taken = self._keeper.acquire(self._job, self._name, self._terms, self.manual)
        return self._taken

    async def _acquire_async(self) -> Lease:
        import asyncio

        try:
            return await in_thread(self._acquire)
        except asyncio.CancelledError:
            # The store cannot be told to stop, and has often granted the lock.
            if lease := self._taken:
                self._taken = None
                await in_thread(lambda: self._keeper.abandon(lease))
            raise

    def _enter(self, lease: Lease) -> Lease:
        self._entry = (self._entrant, lease)
        held.set((*held.get(), self._entry))
        return lease

    def _leave(self) -> Lease | None:
        # Not a reset: generators end their blocks out of order, and sometimes in another context.
        held.set(tuple(entry for entry in held.get() if entry is not self._entry))
        lease, self._taken = self._taken, None
        self._in_use.release()
        return lease


def _current_task() -> object:
    module = sys.modules.get("asyncio")
    try:
        return module and module.current_task()
    except (RuntimeError, AttributeError):  # No loop runs here, or another thread is still importing asyncio.
        return None


async def in_thread(call: Callable[[], T]) -> T:
    """Run `call` off the event loop. A cancellation is raised only once it has ended."""
    import asyncio

    # Not in the loop's executor: when the application fills that, an acquire would come late and repeat a tick.
    future = asyncio.wrap_future(in_background(call))
    cancelled = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled and isinstance(future.exception(), LockError | None):
        raise cancelled
    return future.result()
