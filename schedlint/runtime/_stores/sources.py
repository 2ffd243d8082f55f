"""Stores for URLs, SQLAlchemy engines and Django's databases.

A SQL store never borrows the application's connections. There a rollback would undo the lock, an open
transaction would stop the clock, and a job that fills the pool would starve its own renewal.
"""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any

from .._errors import ConfigurationError
from . import drivers
from .base import Settings, Store
from .connections import Connection, DbApiConnection, Pool
from .dialects import DIALECTS
from .sql import SqlStore
from .urls import parse_url


def from_url(text: str, settings: Settings) -> Store:
    url = parse_url(text)
    if url.family == "redis":
        from .redis import RedisStore

        return RedisStore.from_url(url, settings)
    if url.family == "sqlite":
        return _sqlite(url.database if url.options.get("mode") != "memory" else "", settings)
    connect = drivers.postgresql if url.family == "postgresql" else drivers.mysql
    return _sql(url.family, connect(url, settings.timeout), settings, url.secrets)


def from_engine(engine: Any, settings: Settings) -> Store:
    family, driver = _family(engine.dialect.name), engine.dialect.driver
    if family == "sqlite" or (engine.dialect.is_async and driver != "asyncpg"):
        return from_url(engine.url.render_as_string(hide_password=False), settings)

    def detached() -> tuple[Any, Any]:
        # A copy of the pool connects as the engine does, with its arguments and hooks, and shares nothing with it.
        proxy = engine.pool.recreate().connect()
        raw = proxy.driver_connection
        proxy.detach()
        return raw, proxy

    def connect() -> Connection:
        if driver != "asyncpg":
            raw, proxy = detached()
            return DbApiConnection(raw, settings.timeout, proxy)
        from sqlalchemy.util import greenlet_spawn

        from .asyncpg import AsyncpgConnection, run

        raw, proxy = run(greenlet_spawn(detached))
        return AsyncpgConnection(raw, settings.timeout, proxy)

    return _sql(family, connect, settings, [engine.url.password or ""])


def from_django(alias: str, settings: Settings) -> Store:
    try:
        connections = import_module("django.db").connections
        template = connections.create_connection(alias)
    except Exception as error:
        raise ConfigurationError(f"Django's database {alias!r} is not available: {error}") from None
    family = _family(template.vendor)
    if family == "sqlite":
        return _sqlite("" if template.is_in_memory_db() else os.fspath(template.settings_dict["NAME"]), settings)

    def connect() -> Connection:
        wrapper = connections.create_connection(alias)
        options = {name: value for name, value in wrapper.settings_dict["OPTIONS"].items() if name != "pool"}
        if family == "mysql":
            options |= drivers.mysql_timeouts(settings.timeout)
        wrapper.settings_dict = {**wrapper.settings_dict, "OPTIONS": options}
        wrapper.connect()
        return DbApiConnection(wrapper.connection, settings.timeout, wrapper)

    return _sql(family, connect, settings, [template.settings_dict["PASSWORD"] or ""])


def _family(vendor: str) -> str:
    family = "mysql" if vendor == "mariadb" else vendor
    if family not in DIALECTS:
        raise ConfigurationError(f"locks need PostgreSQL, MariaDB, MySQL, SQLite or Redis, not {vendor}")
    return family


def _sql(family: str, connect: Callable[[], Connection], settings: Settings, secrets: Iterable[str]) -> Store:
    dialect = DIALECTS[family](settings.table)
    return SqlStore(dialect, Pool(connect, settings.timeout, dialect.on_connect, secrets))


def _sqlite(path: str, settings: Settings) -> Store:
    path = path.removeprefix("file:").partition("?")[0]
    if path in ("", ":memory:"):
        raise ConfigurationError(
            "an in-memory SQLite database cannot lock other processes out: name a file, "
            "or in tests use schedlint.runtime.testing.without_store()"
        )
    # SQLite forbids carrying an open database across a fork, and opening one is cheap.
    pool = Pool(drivers.sqlite(os.path.abspath(path), settings.timeout), settings.timeout, reuse=False)
    return SqlStore(DIALECTS["sqlite"](settings.table), pool)
