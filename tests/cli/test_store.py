import argparse
import json

import pytest

from schedlint.cli import store
from schedlint.runtime import Locks
from tests import servers
from tests.runtime.support import Database

UNMADE = {("warning", "keys"), ("warning", "runs"), ("warning", "shards")}


@pytest.fixture
def command(capsys):
    def run(*arguments):
        parser = argparse.ArgumentParser()
        store.configure(parser)
        status = store.run(parser.parse_args(arguments))
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def check(command):
    def run(url):
        status, output = command("check", url, "--format", "json")
        return status, {
            (each["level"], each["subject"]) for each in json.loads(output)["checks"] if each["level"] != "ok"
        }

    return run


@pytest.fixture(params=["postgresql", "mariadb"])
def database(request):
    server = request.getfixturevalue(request.param)
    return Database(request.param, server.new_database(), server)


def test_from_no_table_to_working_locks_for_a_limited_role(database, command, check):
    url, role = database.new_role("hunter2")
    assert check(database.url) == (0, {("warning", "table")})
    assert check(url) == (1, {("error", "table"), *UNMADE}), "and the first check created nothing"

    create, grant, _ = command("schema", database.kind, "--locks-only", "--grant", role)[1].split(";")
    database.sql(create)
    database.sql(f"GRANT SELECT ON shedlock TO {role}")
    assert check(url) == (1, {("error", "rights"), *UNMADE})

    database.sql(grant)
    assert check(url) == (0, UNMADE)
    assert database.sql("SELECT * FROM shedlock") == []


def test_a_table_without_a_primary_key(database, command):
    database.sql(command("schema", database.kind, "--locks-only")[1].replace("PRIMARY KEY", ""))
    status, output = command("check", database.url)
    assert status == 1
    assert "no primary key" in output


def test_columns_that_shift_with_the_time_zone(database, command, check):
    zoned = {"postgresql": "TIMESTAMPTZ(0)", "mariadb": "TIMESTAMP"}[database.kind]
    database.sql(
        command("schema", database.kind, "--locks-only")[1].replace("TIMESTAMP", zoned).replace("DATETIME(6)", zoned)
    )
    assert check(database.url) == (0, {("warning", "time zone"), ("warning", "precision")})


def test_a_client_that_writes_local_time(database, command, check):
    database.sql(command("schema", database.kind, "--locks-only")[1])
    database.sql("INSERT INTO shedlock VALUES ('job', '2099-01-01', '2099-01-01', 'jvm')")
    assert check(database.url) == (1, {("error", "time zone")})


def test_a_wrong_password_is_reported_and_not_printed(database, command):
    url = database.new_role("right")[0].replace("right", "hunter2")
    for action, expected in [("check", 1), ("locks", 2)]:
        status, output = command(action, url)
        assert (status, "hunter2" in output, "role_" in output) == (expected, False, True)


def test_redis_settings(check):
    with servers.Redis() as server, server.connect() as admin:
        assert check(server.url()) == (0, set())
        assert admin.keys() == []
        admin.config_set("maxmemory-policy", "volatile-lru", "appendonly", "no")
        assert check(server.url()) == (0, {("warning", "eviction"), ("warning", "persistence")})
        admin.config_set("maxmemory", "1gb")
        assert ("error", "eviction") in check(server.url())[1]
        admin.execute_command("ACL SETUSER default -set")
        assert ("error", "rights") in check(server.url())[1]


@pytest.mark.parametrize("server", ["postgresql", "mariadb", "redis_server"])
def test_locks(server, request, command, monkeypatch):
    monkeypatch.setenv("LOCK_URL", request.getfixturevalue(server).new_database())
    assert command("locks", "env:LOCK_URL") == (0, "No locks.\n")
    locks = Locks.from_env("LOCK_URL")
    locks.singleton("done", lock_at_least_for="5m")(lambda: None)()
    with locks.lock("running") as lease:
        done, running = json.loads(command("locks", "env:LOCK_URL", "--format", "json")[1])["locks"]
        assert [line.split()[:2] for line in command("locks", "env:LOCK_URL")[1].splitlines()] == [
            ["NAME", "STATE"],
            ["done", "holding"],
            ["running", "locked"],
        ]
    locks.close()
    assert 240 < done["free_in_s"] <= 300.001
    assert (running["owner"], running["token"]) == (lease.owner, lease.token)


def test_what_others_wrote_stays_text(command, tmp_path):
    database = Database("sqlite", f"sqlite:///{tmp_path}/locks.db")
    database.sql(command("schema", "sqlite", "--locks-only")[1])
    database.sql("INSERT INTO shedlock VALUES ('job', '2000-01-01', '2000-01-01', '\x1b[2Jhost')")
    assert command("locks", database.url)[1].splitlines()[1].split() == ["job", "free", "-", r"\x1b[2Jhost"]
    assert command("schema", "--grant", 'a"; DROP')[1].endswith('TO "a""; DROP";\n')


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "env:NO_SUCH_VARIABLE"], "NO_SUCH_VARIABLE"),
        (["check", "oracle://u:hunter2@db/app"], "not oracle://"),
        (["check", "env:postgresql://u:hunter2@db/app"], "not its value"),
        (["locks", "django:no-such-alias"], "no-such-alias"),
        (["schema", "--table", "a b"], "table="),
    ],
)
def test_bad_usage(command, arguments, message):
    status, output = command(*arguments)
    assert (status, message in output, "hunter2" in output) == (2, True, False)
