"""asyncpg behind a blocking interface. It gets a loop of its own, so a job that blocks its loop is still renewed."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from .._process import PerProcess
from .statements import Parameters, Result, in_transaction_async

T = TypeVar("T")


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="schedlint-asyncpg", daemon=True).start()
    return loop


_loop = PerProcess(_start_loop)


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(coroutine, _loop.get()).result()


class AsyncpgConnection:
    """`owner` is kept so that it does not close the connection."""

    def __init__(self, raw: Any, timeout: float, owner: object = None) -> None:
        self._raw = raw
        self._timeout = timeout
        self._owner = owner

    def execute(self, sql: str, parameters: Parameters) -> Result:
        return run(asyncio.wait_for(in_transaction_async(self._raw, sql, parameters), self._timeout))

    def close(self) -> None:
        _loop.get().call_soon_threadsafe(self._raw.terminate)
