"""One suite for every store and driver. It covers what ShedLock asks of its own providers."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis.asyncio
from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import create_async_engine

from schedlint.runtime import LockBusy
from schedlint.runtime._stores import DjangoDatabase
from schedlint.runtime._stores.base import Request
from schedlint.runtime._terms import Terms
from tests.runtime.support import can_take, kinds, seconds_left, store_of
from tests.servers import wait_until

ROUTES = [
    *(f"{kind} url {driver}" for kind in ("postgresql", "pgbouncer") for driver in ("psycopg", "psycopg2", "asyncpg")),
    *("postgresql engine psycopg", "postgresql engine psycopg2", "postgresql async-engine asyncpg"),
    *("mariadb url pymysql", "mariadb url mysqldb", "mariadb engine pymysql", "mariadb engine mysqldb"),
    *("postgresql django", "mariadb django", "sqlite django", "sqlite url", "sqlite async-engine aiosqlite"),
    *("redis url", "redis socket", "redis client", "redis async-client"),
]
MINUTE, BRIEF = Terms(60_000_000), Terms(50_000)


@pytest.fixture(params=ROUTES)
def route(request, new_database):
    kind, how, driver = [*request.param.split(), ""][:3]
    return new_database(kind), how, driver


@pytest.fixture
def database(route):
    return route[0]


@pytest.fixture
def locks(route, new_locks, django_database):
    database, how, driver = route
    if how == "django":
        django_database(database)
    sources = {
        "url": lambda: database.via(driver),
        "engine": lambda: create_engine(database.via(driver)),
        "async-engine": lambda: create_async_engine(database.via(driver)),
        "django": lambda: DjangoDatabase("default"),
        "socket": lambda: f"unix://{database.server.folder}/socket?db={database.name}",
        "client": database.connect,
        "async-client": lambda: redis.asyncio.Redis.from_url(database.url),
    }
    return new_locks(sources[how])


def test_taking_and_releasing(locks, events):
    with locks.lock("job", lock_at_most_for="10m") as lease:
        assert 540 < seconds_left(locks, "job") <= 600.001
        assert not can_take(locks, "job", lock_at_most_for="1h")
        assert seconds_left(locks, "job") <= 600.001, "a loser leaves the row alone"
        assert can_take(locks, "other")
        assert can_take(locks, "Job")
        assert store_of(locks).state("job").owner == lease.owner
    assert seconds_left(locks, "job") == 0

    tokens = [lease.token]
    for _ in range(10):
        with locks.lock("job") as lease:
            tokens.append(lease.token)
    assert tokens == sorted(set(tokens))
    assert set(kinds(events)) == {"acquired", "skipped", "finished"}

    for name in ["x" * 64, "it's; --100% :name ? $1 \\", "结算-" + "😀" * 61]:
        with locks.lock(name):
            assert not can_take(locks, name)
        assert can_take(locks, name)


def test_expiry_renewal_and_stale_holders(locks, database):
    store = store_of(locks)
    stale, fresh = Request("job", "stale", BRIEF), Request("job", "fresh", MINUTE)
    first = store.acquire(stale)
    wait_until(lambda: not seconds_left(locks, "job"))
    assert not store.renew(stale._replace(terms=MINUTE)), "an expired lease cannot be renewed"
    assert not seconds_left(locks, "job")

    second = store.acquire(fresh)
    assert second > first
    assert store.acquire(fresh) == second, "a retry after a lost reply wins again"
    assert not store.renew(stale)
    assert not store.release(stale, first)
    assert store.state("job").owner == "fresh"

    for minutes in (2, 3):
        assert store.renew(fresh._replace(terms=Terms(minutes * MINUTE.lease)))
        assert seconds_left(locks, "job") > (minutes - 1) * 60
    assert store.renew(fresh), "a renewal that changes nothing still counts"
    assert seconds_left(locks, "job") > 120, "and shortens nothing"
    assert store.release(fresh, second)
    assert not store.renew(fresh)
    assert not seconds_left(locks, "job")

    time.sleep(0.003)  # With the row gone only the clock is left, which SQLite reads in milliseconds.
    database.delete("job")
    assert store.acquire(stale) > second


def test_holds(locks):
    began = time.monotonic()
    assert can_take(locks, "brief", lock_at_least_for=0.1)
    wait_until(lambda: can_take(locks, "brief"))
    assert time.monotonic() - began >= 0.099

    with locks.lock("long", lock_at_most_for="1h", lock_at_least_for="10m") as lease:
        assert store_of(locks).renew(lease._request)
    assert not can_take(locks, "long")
    assert 540 < seconds_left(locks, "long") <= 600.001

    with locks.manual(), locks.lock("long") as again:
        assert again.token > lease.token
        assert not can_take(locks, "long")
    assert 540 < seconds_left(locks, "long") < 660

    with locks.lock("paced", every="1h", lock_at_most_for="1m"):
        assert 3180 < seconds_left(locks, "paced") <= 3240.001, "the hold is written first, to survive a crash"
    assert not can_take(locks, "paced")


def test_no_increment_is_lost(locks, events):
    counters = {"a": 0, "b": 0}
    start = threading.Barrier(8)

    def work(name):
        start.wait()
        left = 12
        while left:
            try:
                with locks.lock(name):
                    value = counters[name]
                    time.sleep(0.001)
                    counters[name] = value + 1
                left -= 1
            except LockBusy:
                time.sleep(0.005)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, "abababab"))
    assert counters == {"a": 48, "b": 48}
    assert not {"store-error", "lease-lost"} & set(kinds(events))
