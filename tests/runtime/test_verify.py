"""The ownership check inside a job's own transaction, and what such transactions must not do to the lock."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import asyncpg
import psycopg
import psycopg2
import pytest
from sqlalchemy import create_engine
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from schedlint.runtime import ConfigurationError, LeaseLost, Locks
from tests.runtime.support import can_take, store_of

SQL = {"postgresql": "psycopg", "mariadb": "pymysql", "sqlite": ""}
STEAL = "UPDATE shedlock SET locked_by = 'rival'"
EXPIRE = "UPDATE shedlock SET lock_until = '2000-01-01 00:00:00'"


@pytest.fixture(params=SQL)
def database(request, new_database):
    return new_database(request.param)


@pytest.mark.parametrize("how", ["db-api", "connection", "session", "scoped-session", "django"])
def test_verify(how, database, new_locks, django_database):
    engine = create_engine(database.via(SQL[database.kind]))
    connection = {
        "db-api": database.connect,
        "connection": engine.connect,
        "session": lambda: Session(engine),
        "scoped-session": lambda: scoped_session(sessionmaker(engine)),
        "django": lambda: django_database(database)["default"],
    }[how]()
    with closing(connection), new_locks(database.url).lock("job") as lease:
        lease.verify(connection)
        connection.commit()
        database.sql(STEAL)
        with pytest.raises(LeaseLost):
            lease.verify(connection)
        connection.rollback()
        assert lease.lost
    engine.dispose()


@pytest.mark.parametrize("how", ["asyncpg", "psycopg", "session"])
def test_verify_async(how, new_database, new_locks):
    database = new_database("postgresql")

    async def main():
        engine = create_async_engine(database.via("asyncpg"))
        if how == "session":
            connection = AsyncSession(engine)
        else:
            connection = await {"asyncpg": asyncpg, "psycopg": psycopg.AsyncConnection}[how].connect(database.url)
        async with new_locks(database.url).lock("job") as lease:
            with pytest.raises(TypeError, match="asynchronous"):
                lease.verify(connection)
            await lease.verify_async(connection)
            database.sql(STEAL)
            with pytest.raises(LeaseLost):
                await lease.verify_async(connection)
        await connection.close()
        await engine.dispose()

    asyncio.run(main())


def test_on_postgresql_a_verified_transaction_makes_rivals_skip_and_lets_its_own_lock_move(new_database, new_locks):
    database = new_database("postgresql")
    locks = new_locks(database.url)
    with closing(psycopg2.connect(database.url)) as connection:
        with locks.lock("job") as lease:
            lease.verify(connection)
            assert store_of(locks).renew(lease._request)
            database.sql(EXPIRE)
            assert not can_take(locks, "job")
        connection.commit()
        assert can_take(locks, "job")


@pytest.mark.parametrize("kind", ["mariadb", "sqlite"])
def test_elsewhere_rivals_wait_for_a_verified_transaction(kind, new_database, new_locks):
    database = new_database(kind)
    locks = new_locks(database.url)
    with closing(database.connect()) as connection, locks.lock("job") as lease, ThreadPoolExecutor() as pool:
        database.sql(EXPIRE)
        connection.cursor().execute("BEGIN")
        lease.verify(connection)
        rival = pool.submit(can_take, locks, "job")
        with pytest.raises(TimeoutError):
            rival.result(0.3)
        connection.commit()
        assert rival.result()


def test_an_old_snapshot_neither_hides_a_takeover_nor_trips_on_a_renewal(new_database, new_locks):
    database = new_database("postgresql")
    locks = new_locks(database.url)
    with locks.lock("job") as lease, closing(psycopg.connect(database.url)) as connection:
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        connection.execute("SELECT 1")
        assert store_of(locks).renew(lease._request)
        lease.verify(connection)
        connection.commit()

        connection.execute("SELECT 1")
        database.sql(EXPIRE)
        assert can_take(locks, "job")
        with pytest.raises(psycopg.errors.SerializationFailure):
            lease.verify(connection)


def test_redis_cannot_join_a_transaction(locks):
    with locks.lock("job") as lease, pytest.raises(ConfigurationError, match=r"lease\.token"):
        lease.verify(object())


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_djangos_transaction_does_not_reach_the_lock(kind, new_database, new_locks, django_database):
    from django.db import connection, transaction

    database = new_database(kind)
    django_database(database)
    locks, rival = Locks.django(), new_locks(database.url)
    with transaction.atomic():
        with locks.lock("job", lock_at_least_for="5m") as lease:
            assert not can_take(rival, "job")
        transaction.set_rollback(True)
    assert not can_take(rival, "job")
    with locks.lock("other") as lease:
        lease.verify(connection)
    locks.close()


def test_django_from_an_event_loop_and_with_a_pool(new_database, django_database):
    django_database(new_database("postgresql"), pool=True)
    locks = Locks.django()

    async def main():
        return locks.singleton("job")(lambda: "plain")(), await locks.singleton("job")(asyncio.sleep)(0, "async")

    assert asyncio.run(main()) == ("plain", "async")
    locks.close()
