"""`schedlint store` on keys and runs."""

import json
from contextlib import closing, suppress
from datetime import date

import pytest

from schedlint.cli import main
from schedlint.runtime import Locks, NeedsPerson, by_hash
from tests.runtime.support import Database

DAY = date(2026, 3, 1)


@pytest.fixture
def store(capsys):
    def run(*arguments):
        return main(["store", *arguments]), "".join(capsys.readouterr())

    return run


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/app.db"


def fail(error):
    raise error


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_schema_gives_a_limited_role_all_that_it_needs_and_check_sees_what_is_wrong(kind, request, store):
    server = request.getfixturevalue(kind)
    database = Database(kind, server.new_database(), server)
    url, role = database.new_role("hunter2")
    for statement in store("schema", kind, "--grant", role)[1].split(";")[:-1]:
        database.sql(statement)
    status, output = store("check", url)
    assert (status, output.count("is in format 1"), "warning" in output) == (0, 3, False)
    with closing(Locks(url)) as locks:
        send = locks.once(key=lambda: "k")(lambda: None)
        assert locks.batch("job")(lambda shard: shard.call(1, send))(DAY).status == "success"
        assert locks.prune_keys(0) == 1

    database.sql(f"REVOKE DELETE ON schedlint_keys FROM {role}")
    primary = {"postgresql": "CONSTRAINT schedlint_runs_pkey", "mariadb": "PRIMARY KEY"}[kind]
    database.sql(f"ALTER TABLE schedlint_runs DROP {primary}")
    database.sql("ALTER TABLE schedlint_shards DROP COLUMN owner")
    status, output = store("check", url)
    assert status == 1
    for fault in ("DELETE on schedlint_keys fails", "no primary key on (job, business_date)", "lacks owner"):
        assert fault in output


def test_looking_creates_nothing(store, url):
    assert store("runs", url) == (0, "No runs.\n")
    assert store("prune", url, "--older-than", "90d") == (0, "Keys pruned: 0.\n")
    assert store("retry", url, "job", "2026-03-01")[0] == store("settle", url, "k", "--happened")[0] == 2
    assert Database("sqlite", url).sql("SELECT name FROM sqlite_master") == []


def test_trouble_is_listed_however_old_and_failed_shards_can_be_retried(store, url):
    locks, broken, worked = Locks(url), {(DAY, 1)}, []

    def work(day, number):
        if (day, number) in broken:
            raise NeedsPerson("\x1b[2J")
        worked.append(number)

    job = locks.batch("job", shards=by_hash(2))(lambda shard: shard.call("a", work, shard.day, shard.number))
    for day in (1, 2, 3):
        job(date(2026, 3, day))
    with suppress(OSError):
        locks.batch("stuck", shards=lambda _: fail(OSError), finish_within=0)(print)(DAY)

    status, output = store("runs", url, "--limit", "1")
    assert (status, "\x1b" in output) == (1, False)
    assert [line.split()[:4] for line in output.splitlines() if line] == [
        ["JOB", "DATE", "STATUS", "TOTAL"],
        ["job", "2026-03-03", "success", "2"],
        ["job", "2026-03-01", "partial-success", "2"],
        ["stuck", "2026-03-01", "created,", "overdue"],
        ["Failures", "of", "job", "for"],
        ["SHARD", "ITEM", "KIND", "ERROR"],
        ["1", "a", "needs-person", "NeedsPerson:"],
    ]

    broken.clear()
    worked.clear()
    assert json.loads(store("retry", url, "job", "2026-03-01", "--format", "json")[1]) == {"version": 1, "reopened": 1}
    job.resume()
    status, output = store("runs", url, "--job", "job", "--format", "json")
    run = json.loads(output)["runs"][-1]
    assert (status, worked) == (0, [1])
    assert [run[field] for field in ("day", "status", "succeeded", "retries", "failures")] == [
        "2026-03-01",
        "success",
        2,
        1,
        [],
    ]


def test_keys_in_doubt_are_listed_and_settled(store, url):
    send = Locks(url).once(key=lambda key, error: key)(lambda key, error: fail(error) if error else "sent")
    for key in ("a", "b"):
        with suppress(TimeoutError):
            send(key, TimeoutError)
    status, output = store("runs", url, "--format", "json")
    assert (status, [each["key"] for each in json.loads(output)["keys_in_doubt"]]) == (1, ["a", "b"])
    assert store("runs", url)[1].count("TimeoutError") == 2
    assert store("settle", url, "a", "--happened")[0] == store("settle", url, "b", "--did-not-happen")[0] == 0
    assert (send("a", None), send("b", None), store("runs", url)[0]) == (None, "sent", 0)
    assert store("prune", url, "--older-than", "0s") == (0, "Keys pruned: 2.\n")


def test_bad_usage(store, url, redis_server):
    for arguments, message in [
        (["runs", redis_server.url()], "SQL store"),
        (["runs", "oracle://u:hunter2@db/app"], "not oracle://"),
        (["prune", url, "--older-than", "90"], "not a duration"),
        (["retry", url, "job", "yesterday"], "DATE"),
        (["settle", url, "k"], "--happened"),
    ]:
        status, output = store(*arguments)
        assert (status, message in output, "hunter2" in output) == (2, True, False)
