"""The store's own autocommit connections, and a small pool of them."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from contextlib import nullcontext, suppress
from typing import Any, Protocol

from .._errors import ConfigurationError, StoreError, scrubbed
from .._process import PerProcess, in_background, pop_or_none
from . import library_of
from .statements import Parameters, Result, on_cursor
from .watchdog import Watch

_POOL_SIZE = 4
_BAD_ARGUMENTS = ("TypeError", "ProgrammingError", "ClientConfigurationError")


class Connection(Protocol):
    def execute(self, sql: str, parameters: Parameters) -> Result: ...

    def close(self) -> None: ...


class DbApiConnection:
    """A connection of psycopg 3 or 2, PyMySQL, mysqlclient or sqlite3. `owner` is kept so that it does not close it."""

    def __init__(self, raw: Any, timeout: float, owner: object = None) -> None:
        self._raw = raw
        self._owner = owner
        libraries = library_of(raw)
        self._marker = "?" if "sqlite3" in libraries else "%s"
        self._watch: Watch | nullcontext[None] = nullcontext()
        if libraries & {"psycopg", "psycopg2"}:
            raw.commit()  # Keeps what the application's connect hooks have set.
            raw.autocommit = True
            self._watch = Watch(raw.fileno, timeout)
            if "psycopg" in libraries:
                raw.prepare_threshold = None  # Prepared statements break behind PgBouncer.
        elif libraries & {"pymysql", "MySQLdb"}:
            raw.autocommit(True)
        elif "sqlite3" not in libraries:
            raise ConfigurationError(f"locks do not work through {type(raw)}: give Locks the database's URL")
        self._cursor = raw.cursor()

    def execute(self, sql: str, parameters: Parameters) -> Result:
        with self._watch:
            return on_cursor(self._cursor, sql, parameters, self._marker)

    def close(self) -> None:
        self._raw.close()


class _Slots:
    def __init__(self) -> None:
        self.idle: list[Connection] = []
        self.free = threading.Semaphore(_POOL_SIZE)


class Pool:
    """Runs single statements from any thread. Raises only our own errors, with no password in them."""

    def __init__(
        self,
        connect: Callable[[], Connection],
        timeout: float,
        on_connect: str = "",
        secrets: Iterable[str] = (),
        reuse: bool = True,
    ) -> None:
        self._connect = connect
        self._timeout = timeout
        self._on_connect = on_connect
        self._secrets = list(secrets)
        self._reuse = reuse
        self._slots = PerProcess(_Slots)

    def execute(self, sql: str, parameters: Parameters, harmless: Iterable[str] = ()) -> Result:
        """`harmless` are the error codes after which the connection is still good."""
        slots = self._slots.get()
        if not slots.free.acquire(timeout=self._timeout):
            raise StoreError(f"all {_POOL_SIZE} connections to the store stayed busy for {self._timeout:g} s")
        connection, keep = None, False
        try:
            connection = pop_or_none(slots.idle) or self._open()
            result, keep = connection.execute(sql, parameters), True
            return result
        except Exception as error:
            failure = scrubbed(error, self._secrets)
            keep = isinstance(failure, StoreError) and failure.code in harmless
        finally:
            if connection and keep and self._reuse:
                slots.idle.append(connection)
            elif connection:
                _close(connection)
            slots.free.release()
        if not keep:
            self.close()  # After a restart the others are stale too, and each would use up a retry.
        raise failure

    def close(self) -> None:
        while connection := pop_or_none(self._slots.get().idle):
            _close(connection)

    def _open(self) -> Connection:
        """Connect in a thread: name look-ups and engines may have no time limit, and Django refuses an event loop's."""
        opened = in_background(self._connect_now)
        if not wait([opened], self._timeout).done:
            opened.add_done_callback(lambda late: None if late.exception() else _close(late.result()))
            raise StoreError(f"no connection to the store within {self._timeout:g} s")
        return opened.result()

    def _connect_now(self) -> Connection:
        try:
            connection = self._connect()
        except Exception as error:
            if type(error).__name__ in _BAD_ARGUMENTS:
                raise ConfigurationError(f"the driver refuses the store's options: {error}") from None
            raise
        if self._on_connect:
            connection.execute(self._on_connect, {})
        return connection


def _close(connection: Connection) -> None:
    with suppress(Exception):
        connection.close()
