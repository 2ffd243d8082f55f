"""Fixtures for every test folder: real servers, each started on first use, once per pytest process."""

import pytest

from tests import servers


@pytest.fixture(scope="session")
def postgresql():
    with servers.PostgreSql() as server:
        yield server


@pytest.fixture(scope="session")
def pgbouncer(postgresql):
    with servers.PgBouncer(postgresql) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with servers.MariaDb() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with servers.Redis() as server:
        yield server
