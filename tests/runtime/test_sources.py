"""URLs, drivers, bad configuration, and passwords."""

import random
import traceback
from urllib.parse import quote

import pytest
from sqlalchemy import create_engine, make_url

from schedlint.runtime import ConfigurationError, LockError, Locks
from schedlint.runtime._stores.urls import parse_url
from tests.runtime.support import can_take, kinds
from tests.servers import HOST, Redis

SECRET = "hunter2-" + "zebra"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgres://u:p@db:6432/app", ("u", "p", (("db", "6432"),), "app", {})),
        ('"postgresql+asyncpg://u:p@ss/w#r?d@db/app"\n', ("u", "p@ss/w#r?d", (("db", ""),), "app", {})),
        ("postgresql://u@a:1,[::1]:2/app", ("u", "", (("a", "1"), ("::1", "2")), "app", {})),
        ("postgresql://db:5432/app?user=me@srv", ("", "", (("db", "5432"),), "app", {"user": "me@srv"})),
        ("postgresql:///app?host=/run/pg", ("", "", (("", ""),), "app", {"host": "/run/pg"})),
        ("postgres://%2Frun%2Fpg/app", ("", "", (("/run/pg", ""),), "app", {})),
        ("mysql://me@srv:p%25@db/app?charset=utf8", ("me@srv", "p%", (("db", ""),), "app", {"charset": "utf8"})),
        ("redis://:p@cache", ("", "p", (("cache", ""),), "", {})),
        ("unix://:p@/run/redis.sock?db=2", ("", "p", (("", ""),), "run/redis.sock", {"db": "2"})),
    ],
)
def test_urls(text, expected):
    url = parse_url(text)
    assert (url.user, url.password, url.hosts, url.database, url.options) == expected


def test_any_password_reads_as_sqlalchemy_reads_it():
    chance = random.Random(1)
    for _ in range(500):
        password = "".join(chance.choices("aZ9:/?#@&=+ %é[", k=chance.randint(1, 12)))
        text = f"postgresql://user:{quote(password, safe='')}@db:5432/app?sslmode=require"
        assert parse_url(text).password == make_url(text).password == password


def test_options_of_other_clients(new_database, new_locks):
    postgresql, mariadb = new_database("postgresql"), new_database("mariadb")
    for driver in ("psycopg", "psycopg2", "asyncpg"):
        url = postgresql.via(driver).replace("postgresql", "postgres")
        assert can_take(new_locks(f"{url}?ssl=disable&pgbouncer=true&connect_timeout=9&application_name=a%20b"), "job")
        with pytest.raises(LockError, match=r"(?i)SSL"), new_locks(f"{url}?ssl=true").lock("job"):
            pass
    for driver in ("pymysql", "mysqldb"):
        socket = f"mysql+{driver}://root@/{mariadb.name}?charset=latin1&unix_socket={mariadb.server.folder}/socket"
        assert can_take(new_locks(socket), "结算")
        with (
            pytest.raises(LockError, match=r"SSL|TLS"),
            new_locks(f"{mariadb.via(driver)}?ssl-mode=VERIFY_IDENTITY").lock("job"),
        ):
            pass


@pytest.mark.parametrize(
    ("kind", "named", "missing"),
    [
        ("postgresql", "psycopg", ["psycopg"]),
        ("postgresql", "", ["psycopg", "psycopg2"]),
        ("postgresql", "pg8000", []),
        ("mariadb", "aiomysql", ["pymysql"]),
    ],
)
def test_any_installed_driver_will_do(kind, named, missing, new_database, new_locks, uninstall):
    url = new_database(kind).via(named)
    uninstall(*missing)
    assert can_take(new_locks(url), "job")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("postgresql://db/app", "`postgresql` extra"),
        ("mysql://db/app", "`mysql` extra"),
        ("redis://cache", "`redis` extra"),
        ("mongodb://db/app", "not mongodb://"),
        ("DATABASE_URL", "starts with"),
        ("postgresql://db:port/app", "not of the form"),
        ("sqlite://", "in-memory"),
        ("sqlite:///:memory:", "in-memory"),
        ("sqlite://locks.db", "sqlite:///relative"),
        (None, "NoneType"),
        (lambda: {}["URL"], "KeyError"),
    ],
)
def test_bad_configuration_is_logged_and_raised(source, message, new_locks, events, caplog, uninstall):
    uninstall("psycopg", "psycopg2", "asyncpg", "pymysql", "MySQLdb", "redis")
    job = new_locks(source).singleton("job")(print)
    with pytest.raises(ConfigurationError, match=message):
        job()
    assert message in caplog.text
    assert kinds(events) == ["store-error"]


@pytest.mark.parametrize("route", ["postgresql psycopg", "postgresql psycopg2", "mariadb pymysql", "redis"])
def test_an_unknown_option_is_bad_configuration(route, new_database, new_locks):
    kind, _, driver = route.partition(" ")
    with pytest.raises(ConfigurationError, match="sslmoed"):
        new_locks(f"{new_database(kind).via(driver)}?sslmoed=require").singleton("job")(print)()


def test_the_environment_is_read_on_first_use(monkeypatch, tmp_path):
    job = Locks.from_env("LOCK_URL").singleton("job")(lambda: "ran")
    monkeypatch.setenv("LOCK_URL", "")
    with pytest.raises(ConfigurationError, match="LOCK_URL"):
        job()
    monkeypatch.setenv("LOCK_URL", f"sqlite:///{tmp_path}/locks.db\n")
    assert job() == "ran"


def assert_no_leak(locks, events, caplog):
    with pytest.raises(LockError) as caught, locks.lock("job"):
        pass
    error = caught.value
    assert error.__context__ is None
    # As an error reporter prints it, with each frame's variables; the first frame is this one.
    report = traceback.TracebackException(type(error), error, error.__traceback__.tb_next, capture_locals=True)
    assert "job" in caplog.text
    assert SECRET not in "".join(report.format()) + caplog.text + repr(events)


@pytest.mark.parametrize(
    "route", ["postgresql psycopg", "postgresql psycopg2", "postgresql asyncpg", "mariadb pymysql", "mariadb mysqldb"]
)
def test_a_refused_password_stays_secret(route, new_database, new_locks, events, caplog):
    kind, driver = route.split()
    url, _ = new_database(kind).new_role("right")
    url = url.replace("right", SECRET).replace("://", f"+{driver}://")
    assert_no_leak(new_locks(create_engine(url) if driver == "psycopg2" else url), events, caplog)


def test_a_redis_password(new_locks, events, caplog):
    with Redis() as server, server.connect() as admin:
        admin.config_set("requirepass", "p@ss/w#rd")
        assert can_take(new_locks(f"redis://:p@ss/w#rd@{HOST}:{server.port}"), "job")
        assert_no_leak(new_locks(f"redis://:{SECRET}@{HOST}:{server.port}"), events, caplog)


@pytest.mark.parametrize(
    "source",
    [
        f"oracle://u:{SECRET}@db/app",
        f"postgresql://u:{SECRET}/app",
        f"postgresql:/u:{SECRET}@db/app",
        f"host=db password={SECRET}",
        f"mysql://u:{SECRET}@db/app?unknown={SECRET}",
        f"redis://:{SECRET}@cache?db=x",
        lambda: int(f"postgresql://u:{SECRET}@db/app"),
    ],
    ids=range(7),
)
def test_a_malformed_url_stays_secret(source, new_locks, events, caplog):
    assert_no_leak(new_locks(source), events, caplog)
