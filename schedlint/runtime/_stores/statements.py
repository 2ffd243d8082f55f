"""Run a statement with `:name` parameters on any driver's connection, ours or the caller's."""

import inspect
import itertools
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from . import libraries_of_class, library_of

Parameters = Mapping[str, object]

_PARAMETER = re.compile(r"(?<![:\w]):([a-z_]+)")
_MYSQL_IN_TRANSACTION = 1


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int = 0
    last_id: int = 0

    @property
    def affected(self) -> int:
        """The number of rows changed. With RETURNING, some drivers tell it only by the rows."""
        return len(self.rows) or max(self.changed, 0)


@lru_cache(maxsize=1024)
def _positional(sql: str, marker: str) -> tuple[str, list[str]]:
    numbers = itertools.count(1)
    text = sql.replace("%", "%%") if marker == "%s" else sql
    return _PARAMETER.sub(lambda _: marker.format(next(numbers)), text), _PARAMETER.findall(sql)


def bind(sql: str, parameters: Parameters, marker: str) -> tuple[str, list[object]]:
    """The statement and values for a driver whose parameters look like `marker`: `%s`, `?` or `${}`."""
    text, names = _positional(sql, marker)
    return text, [parameters[name] for name in names]


def on_cursor(cursor: Any, sql: str, parameters: Parameters, marker: str) -> Result:
    cursor.execute(*bind(sql, parameters, marker))
    rows = cursor.fetchall() if cursor.description else []
    return Result(_sequences(rows), cursor.rowcount, getattr(cursor, "lastrowid", 0) or 0)


def _sequences(rows: Sequence[Any]) -> Sequence[Sequence[Any]]:
    """The application may have chosen dictionary rows."""
    return [list(row.values()) for row in rows] if rows and isinstance(rows[0], dict) else rows


@lru_cache(maxsize=64)
def _maker(kind: type) -> str:
    """What sort of connection a class is. It is asked for each claim, so the answer is kept."""
    libraries = libraries_of_class(kind)
    if inspect.iscoroutinefunction(getattr(kind, "execute", None)):
        return "async"
    if "sqlalchemy" in libraries:  # `raw_connection()` lends a proxy of the driver's.
        return "sqlalchemy" if hasattr(kind, "scalar") else "lent" if hasattr(kind, "driver_connection") else ""
    if "django" in libraries:
        return "django"
    drivers = libraries & {"psycopg", "psycopg2", "pymysql", "sqlite3"}
    return min(drivers) if drivers and hasattr(kind, "cursor") else ""


def in_transaction(connection: Any, sql: str, parameters: Parameters) -> Result:
    """Run in the caller's transaction. The driver's errors are the caller's to see."""
    maker = _maker(connection.__class__)
    if maker == "async":
        raise TypeError("this connection is asynchronous: await the method whose name ends in _async")
    if maker == "lent":
        return in_transaction(connection.dbapi_connection, sql, parameters)
    if maker == "sqlalchemy":
        from sqlalchemy import text

        return _from_sqlalchemy(connection.execute(text(sql), parameters))
    if not hasattr(connection, "cursor"):
        raise TypeError(f"expected the connection or session that the job writes with, not {type(connection)}")
    cursor = connection.cursor()
    try:
        return on_cursor(cursor, sql, parameters, "?" if maker == "sqlite3" else "%s")  # Django's always take %s.
    finally:
        cursor.close()


async def in_transaction_async(connection: Any, sql: str, parameters: Parameters) -> Result:
    libraries = library_of(connection)
    if _maker(connection.__class__) == "async" or "asyncpg" in libraries:
        if "sqlalchemy" in libraries:
            from sqlalchemy import text

            return _from_sqlalchemy(await connection.execute(text(sql), parameters))
        if "asyncpg" in libraries:
            statement, values = bind(sql, parameters, "${}")
            rows = await connection.fetch(statement, *values)
            return Result(rows, len(rows))
        if "psycopg" in libraries:
            cursor = await connection.execute(*bind(sql, parameters, "%s"))
            return Result(_sequences(await cursor.fetchall()) if cursor.description else [], cursor.rowcount)
    raise TypeError(f"expected an async connection of asyncpg, psycopg or SQLAlchemy, not {type(connection)}")


def commits_at_once(connection: Any) -> bool:
    """Whether a statement on it is known to commit by itself. Asks the driver, and not the server."""
    match _maker(connection.__class__):
        case "psycopg":
            return bool(connection.autocommit and not connection.pgconn.transaction_status)
        case "psycopg2":
            return bool(connection.autocommit and not connection.info.transaction_status)
        case "pymysql":
            return bool(connection.get_autocommit() and not connection.server_status & _MYSQL_IN_TRANSACTION)
        case "sqlite3":
            manual = connection.isolation_level is None or getattr(connection, "autocommit", None) is True
            return manual and not connection.in_transaction
        case "django":
            return bool(connection.get_autocommit())
        case "sqlalchemy":
            bound = connection if hasattr(connection, "dialect") else connection.connection()
            return bool(bound._is_autocommit_isolation())  # The public getters leave out AUTOCOMMIT, or ask the server.
        case "lent":
            return commits_at_once(connection.dbapi_connection)
    return False


async def commits_at_once_async(connection: Any) -> bool:
    libraries = library_of(connection)
    if "asyncpg" in libraries:  # A pool has no such method, and no transaction.
        return not (hasattr(connection, "is_in_transaction") and connection.is_in_transaction())
    if _maker(connection.__class__) != "async":
        return False
    if "sqlalchemy" in libraries:
        bound = connection if hasattr(connection, "dialect") else await connection.connection()
        return commits_at_once(bound.sync_connection)
    return "psycopg" in libraries and connection.autocommit and not connection.info.transaction_status


def _from_sqlalchemy(result: Any) -> Result:
    return Result(result.all() if result.returns_rows else [], result.rowcount)
