"""Users keep the tables of keys and runs, so what an earlier release wrote must open whole."""

from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from schedlint.runtime import ConfigurationError, DoubtfulKey, Failure, Run, by_hash, testing
from schedlint.runtime._stores.tables import LAYOUTS, MARKER
from tests.runtime.support import ROOT, store_of

FROZEN = Path(__file__).with_name("format_1")


@pytest.fixture(params=["postgresql", "mariadb", "sqlite"])
def database(request, empty_database):
    database = empty_database(request.param)
    for name in (request.param, "rows"):
        for statement in (FROZEN / f"{name}.sql").read_text().split(";")[:-1]:
            database.sql(statement)
    return database


def at(day, second):
    return datetime(2026, 3, day, 2, 0, second, tzinfo=UTC)


def test_format_1_opens(database, new_locks):
    locks, worked = new_locks(database.url), []
    assert [finding for finding in store_of(locks).check() if finding.level == "error"] == []
    with closing(database.connect()) as connection:
        connection.cursor().execute("BEGIN")
        keys = ["reward:2026-03-01:7", "reward:zoë", "new"]
        assert [locks.claim(key, connection) for key in keys] == [False, False, True]
    send = locks.once(key=lambda number: f"mail:{number}")(lambda number: number)
    assert [send(1), send(2), send(3)] == [None, None, 3]
    assert locks.keys_in_doubt() == [DoubtfulKey("mail:2", at(1, 3), "web-1:9:cd", "TimeoutError")]

    job = locks.batch("settle")(lambda shard: shard.call(1, worked.append, (shard.first, shard.last, shard.attempt)))
    first, second = date(2026, 3, 1), date(2026, 3, 2)
    assert job(first) == Run("settle", first, "partial-success", 10, 9, 1, 1, at(2, 1), at(2, 9), False)
    assert job.failures(first) == [Failure(0, "non-retryable", "4", "NonRetryable: closed")]
    assert job.status(second).overdue
    job.resume()
    assert (worked, job.status(second)[2:7]) == ([(21, 30, 2)], ("success", 11, 11, 0, 1))


def test_a_later_format_is_refused(database, new_locks):
    for layout in LAYOUTS:
        database.sql(f"ALTER TABLE {layout.name} RENAME COLUMN format_1 TO format_2")
    locks = new_locks(database.url)
    for use in (locks.once(key=lambda _: "k")(print), locks.batch("settle")(print)):
        with pytest.raises(ConfigurationError, match=r"in format 2.*upgrade"):
            use(date(2026, 3, 9))
    with closing(database.connect()) as connection, pytest.raises(Exception, match="format"):
        connection.cursor().execute("BEGIN")
        locks.claim("k", connection)


def test_a_hash_always_picks_the_same_shard(new_locks):
    shards = []
    with testing.without_store():
        new_locks("unused").batch("job", shards=by_hash(1000))(shards.append)(date(2026, 3, 1))
    # 3421780262 is the published check value of CRC-32.
    assert [shard.number for value in ("123456789", 123456789) for shard in shards if shard.has(value)] == [262, 789]


def test_the_manual_names_every_column():
    page = (ROOT / "docs/runtime-tables.md").read_text()
    assert [
        name for layout in LAYOUTS for name in (layout.name, MARKER, *layout.columns) if f"`{name}`" not in page
    ] == []
