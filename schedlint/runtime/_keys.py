"""Idempotency keys: how one is stored, and the decorator for effects outside the database."""

import functools
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, overload

from . import testing
from ._block import in_thread
from ._errors import LockError
from ._events import logger
from ._records import NeedsPerson, summary
from ._shards import working_on
from ._singleton import is_async, refuse_coroutine
from ._stores.base import new_owner
from ._terms import stored_key

if TYPE_CHECKING:
    from ._stores.key_rows import KeyRows

P = ParamSpec("P")
R = TypeVar("R")

Exceptions = type[BaseException] | tuple[type[BaseException], ...]


class Once:
    """What `locks.once(...)` returns."""

    def __init__(
        self, rows: Callable[[], "KeyRows"], key: Callable[..., str], free_on: Exceptions, doubt_after: int
    ) -> None:
        if not callable(key):
            raise TypeError("key takes a function of the arguments, as in key=lambda member: f'welcome:{member.id}'")
        kinds = free_on if isinstance(free_on, tuple) else (free_on,)
        if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
            raise TypeError("free_on takes an exception class, or a tuple of them")
        self.rows = rows
        self.free_on = free_on
        self.doubt_after = doubt_after
        self._key = key

    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, Coroutine[Any, Any, R | None]]: ...

    @overload
    def __call__(self, function: Callable[P, R]) -> Callable[P, R | None]: ...

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def plain(*args: Any, **kwargs: Any) -> Any:
            effect = _Effect(self, self._key(*args, **kwargs))
            if not effect.start():
                return None
            try:
                result = function(*args, **kwargs)
            except BaseException as error:
                effect.end(error)
                raise
            try:
                refuse_coroutine(result, "put @locks.once directly on the `async def`")
            except TypeError:
                effect.cancel()
                raise
            effect.end(None)
            return result

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            effect = _Effect(self, self._key(*args, **kwargs))
            try:
                if not await in_thread(effect.start):
                    return None
            except BaseException:
                await in_thread(effect.cancel)  # A cancelled start may still have written the key.
                raise
            try:
                result = await function(*args, **kwargs)
            except GeneratorExit:  # The coroutine is being closed, and may not wait for anything.
                raise
            except BaseException as error:
                await in_thread(functools.partial(effect.end, error))
                raise
            await in_thread(lambda: effect.end(None))
            return result

        return functools.wraps(function)(awaited if is_async(function, "once") else plain)


class _Effect:
    """One call of a function under `once`."""

    def __init__(self, once: Once, key: str) -> None:
        self._once = once
        self._name = stored_key(key)
        self._owner = new_owner()
        self._in_shard = working_on.get() is not None
        self._started = False

    def start(self) -> bool:
        if testing._switched_on:
            return True
        state = self._once.rows().start(self._name, self._owner, self._once.doubt_after)
        self._started = state == "ours"
        if self._in_shard and state in ("running", "in doubt"):  # Skipping would count the item as a success.
            raise NeedsPerson(f"the key {self._name!r} was started and not finished")
        if state == "in doubt":
            logger.error("key %r is in doubt, so its effect is skipped: see `schedlint store runs`", self._name)
        return self._started

    def cancel(self) -> None:
        """The effect never began."""
        self._write(lambda rows: rows.free(self._name, self._owner))

    def end(self, error: BaseException | None) -> None:
        if error is None:
            self._write(lambda rows: rows.finish(self._name, self._owner))
        elif isinstance(error, self._once.free_on):
            self.cancel()
        elif self._started:
            reason = summary(error).encode("unicode_escape").decode()
            logger.error("key %r is in doubt after %s", self._name, reason)
            self._write(lambda rows: rows.doubt(self._name, self._owner, reason))

    def _write(self, statement: Callable[["KeyRows"], None]) -> None:
        """The caller must see the effect's own result or exception, whatever the store does."""
        if not self._started:
            return
        try:
            statement(self._once.rows())
        except LockError as error:
            logger.error("the outcome of key %r was not recorded, which leaves it in doubt: %s", self._name, error)
