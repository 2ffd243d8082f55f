"""Connect to a URL with whichever driver is installed."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any
from urllib.parse import quote, urlencode

from .._errors import ConfigurationError
from .connections import Connection, DbApiConnection
from .urls import Url

Connect = Callable[[], Connection]

# Options that URLs carry for the pools and caches of other clients (SQLAlchemy, Prisma, dj-database-url, Heroku).
_FOREIGN = {
    *("async_fallback", "prepared_statement_cache_size", "statement_cache_size", "prepare_threshold"),
    *("pgbouncer", "connection_limit", "pool_timeout", "pool", "conn_max_age", "reconnect"),
}
# asyncpg would send these to the server as settings.
_LIBPQ_ONLY = ("connect_timeout", "keepalives", "tcp_user_timeout", "channel_binding", "gssencmode")
_MYSQL_TLS = ("ca", "capath", "cert", "key", "cipher")


def load(extra: str, *modules: str, preferred: str = "") -> Any:
    """The first of `modules` that can be imported, starting with the one that the URL names."""
    for module in sorted(modules, key=lambda name: name.lower() != preferred):
        try:
            return import_module(module)
        except ImportError:
            continue
    raise ConfigurationError(
        f"no driver for this store is installed: install schedlint with its `{extra}` extra, or {' or '.join(modules)}"
    )


def postgresql(url: Url, timeout: float) -> Connect:
    driver = load("postgresql", "psycopg", "psycopg2", "asyncpg", preferred=url.driver)
    options = {name: value for name, value in url.options.items() if name not in _FOREIGN}
    if ssl := options.pop("ssl", "").lower():
        options["sslmode"] = {"true": "require", "1": "require", "false": "disable", "0": "disable"}.get(ssl, ssl)
    if "schema" in options:
        raise ConfigurationError("the URL's `schema` option is not PostgreSQL's: remove it and use table='schema.name'")
    address = {
        "user": url.user,
        "password": url.password,
        "dbname": url.database,
        "host": ",".join(host for host, _ in url.hosts),
        "port": ",".join(port or "5432" for _, port in url.hosts) if any(port for _, port in url.hosts) else "",
    }
    options = {name: value for name, value in address.items() if value} | options
    if driver.__name__ != "asyncpg":
        options.setdefault("connect_timeout", str(math.ceil(timeout)))
        return lambda: DbApiConnection(driver.connect(**options), timeout)

    from .asyncpg import AsyncpgConnection, run

    query = urlencode(
        {name: value for name, value in options.items() if not name.startswith(_LIBPQ_ONLY)}, quote_via=quote
    )
    # Named prepared statements break behind PgBouncer.
    return lambda: AsyncpgConnection(
        run(driver.connect(f"postgresql://?{query}", timeout=timeout, statement_cache_size=0)), timeout
    )


def mysql_timeouts(timeout: float) -> dict[str, Any]:
    return dict.fromkeys(["connect_timeout", "read_timeout", "write_timeout"], math.ceil(timeout))


def mysql(url: Url, timeout: float) -> Connect:
    driver = load("mysql", "pymysql", "MySQLdb", preferred=url.driver)
    host, port = url.single_host()
    arguments = {"user": url.user, "password": url.password, "database": url.database, "port": int(port or 3306)}
    arguments |= {"unix_socket" if host.startswith("/") else "host": host, "charset": "utf8mb4"}
    arguments |= mysql_timeouts(timeout) | _mysql_options(url.options, driver.__name__)
    arguments = {name: value for name, value in arguments.items() if value}
    return lambda: DbApiConnection(driver.connect(**arguments), timeout)


def _mysql_options(options: dict[str, str], driver: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    tls: dict[str, Any] = {}
    for written, value in options.items():
        name = written.lower().replace("-", "_")
        if name in ("unix_socket", "init_command", "read_default_file", "user", "password"):
            arguments[name] = value
        elif name.startswith("ssl_") and name[4:] in _MYSQL_TLS:
            tls[name[4:]] = value
        elif name == "ssl_check_hostname":
            tls["check_hostname"] = value.lower() in ("true", "1", "yes", "on")
        elif name == "ssl_mode" and driver == "MySQLdb":
            arguments[name] = value.upper()
        elif name == "ssl_mode" and value.upper() in ("REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"):
            tls |= {"verify_mode": value.upper() != "REQUIRED", "check_hostname": value.upper() == "VERIFY_IDENTITY"}
        elif name not in {*_FOREIGN, *mysql_timeouts(0), "charset", "use_unicode", "binary_prefix", "ssl_mode"}:
            # Dropping it could, for one, turn off encryption.
            raise ConfigurationError(f"the URL's `{written}` option is not understood: give Locks a SQLAlchemy engine")
    return arguments | {"ssl": tls}


def sqlite(path: str, timeout: float) -> Connect:
    import sqlite3

    return lambda: DbApiConnection(
        sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False), timeout
    )
