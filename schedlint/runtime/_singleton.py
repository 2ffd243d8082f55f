"""The decorator: a block around a function, which skips when the lock is not won."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from types import CoroutineType
from typing import Any, ParamSpec, TypeVar, overload

from ._block import Block
from ._errors import LockBusy, StoreError
from ._keeper import Keeper
from ._terms import Terms, keyed_name

P = ParamSpec("P")
R = TypeVar("R")

_ON_THE_ASYNC_DEF = "put @locks.singleton directly on the `async def`"


class Singleton:
    """What `locks.singleton(...)` returns."""

    def __init__(self, keeper: Keeper, name: str, terms: Terms, key: Callable[..., object] | None) -> None:
        if key is not None and not callable(key):
            raise TypeError("key takes a function of the job's arguments, as in key=lambda tenant: tenant.id")
        self._keeper = keeper
        self._name = name
        self._terms = terms
        self._key = key

    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, Coroutine[Any, Any, R | None]]: ...

    @overload
    def __call__(self, function: Callable[P, R]) -> Callable[P, R | None]: ...

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        wrap = self._async if is_async(function, "singleton") else self._plain
        return functools.wraps(function)(wrap(function))

    def _block(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Block:
        name = keyed_name(self._name, self._key(*args, **kwargs)) if self._key else self._name
        return Block(self._keeper, self._name, name, self._terms)

    def _plain(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def locked(*args: Any, **kwargs: Any) -> Any:
            block, entered = self._block(args, kwargs), False
            try:
                with block:
                    entered = True
                    return refuse_coroutine(function(*args, **kwargs), _ON_THE_ASYNC_DEF)
            except (LockBusy, StoreError):
                if entered or block.manual:
                    raise
                return None

        return locked

    def _async(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def locked(*args: Any, **kwargs: Any) -> Any:
            block, entered = self._block(args, kwargs), False
            try:
                async with block:
                    entered = True
                    return await function(*args, **kwargs)
            except (LockBusy, StoreError):
                if entered or block.manual:
                    raise
                return None

        return locked


def is_async(function: object, decorator: str) -> bool:
    """Refuses what a decorator of ours cannot wrap."""
    if isinstance(function, staticmethod | classmethod | type) or not callable(function):
        raise TypeError(f"put @locks.{decorator} directly on a function, below @staticmethod or @classmethod")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"@locks.{decorator} cannot go on a generator, whose body would run after the call had ended")
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def refuse_coroutine(result: R, remedy: str) -> R:
    if isinstance(result, CoroutineType):
        result.close()
        raise TypeError(f"the call returned a coroutine of {result.__qualname__}, which would run unguarded: {remedy}")
    return result
