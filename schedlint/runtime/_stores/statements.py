"""Run a statement with `:name` parameters on any driver's connection, ours or the caller's."""

import inspect
import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from typing import Any, NamedTuple

from . import library_of

Parameters = Mapping[str, object]

_PARAMETER = re.compile(r"(?<![:\w]):([a-z_]+)")


class Result(NamedTuple):
    rows: Sequence[Sequence[Any]]
    changed: int = 0
    last_id: int = 0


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
    return Result(rows, cursor.rowcount, getattr(cursor, "lastrowid", 0) or 0)


def in_transaction(connection: Any, sql: str, parameters: Parameters) -> Result:
    """Run in the caller's transaction. The driver's errors are the caller's to see."""
    libraries = library_of(connection)
    if inspect.iscoroutinefunction(getattr(connection, "execute", None)):
        raise TypeError("this connection is asynchronous: await the method whose name ends in _async")
    if "sqlalchemy" in libraries and hasattr(connection, "scalar"):
        from sqlalchemy import text

        return _from_sqlalchemy(connection.execute(text(sql), parameters))
    if hasattr(connection, "vendor"):  # Django, whose `connection` is a proxy and whose cursors always take %s.
        marker = "%s"
    elif hasattr(connection, "cursor"):
        marker = "?" if "sqlite3" in libraries else "%s"
    else:
        raise TypeError(f"expected the connection or session that the job writes with, not {type(connection)}")
    with closing(connection.cursor()) as cursor:
        return on_cursor(cursor, sql, parameters, marker)


async def in_transaction_async(connection: Any, sql: str, parameters: Parameters) -> Result:
    libraries = library_of(connection)
    if inspect.iscoroutinefunction(getattr(connection, "execute", None)) or "asyncpg" in libraries:
        if "sqlalchemy" in libraries:
            from sqlalchemy import text

            return _from_sqlalchemy(await connection.execute(text(sql), parameters))
        if "asyncpg" in libraries:
            statement, values = bind(sql, parameters, "${}")
            rows = await connection.fetch(statement, *values)
            return Result(rows, len(rows))
        if "psycopg" in libraries:
            cursor = await connection.execute(*bind(sql, parameters, "%s"))
            return Result(await cursor.fetchall() if cursor.description else [], cursor.rowcount)
    raise TypeError(f"expected an async connection of asyncpg, psycopg or SQLAlchemy, not {type(connection)}")


def _from_sqlalchemy(result: Any) -> Result:
    return Result(result.all() if result.returns_rows else [], result.rowcount)
