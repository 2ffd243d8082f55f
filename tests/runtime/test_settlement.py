"""The worked example in fixtures/settlement, on PostgreSQL with Celery workers on Redis, while things go wrong."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
from celery import Celery

from schedlint.cli import main
from schedlint.runtime import Locks
from tests.runtime.support import ROOT
from tests.servers import wait_until

EXAMPLE = ROOT / "fixtures/settlement"
ORDERS, SHARD_SIZE, HOPELESS, STUCK = 400, 50, 333, 75
# The example's own scheduler, with its clock moved on to the tick.
REPLICA = """
from datetime import UTC, datetime
from replica import scheduler
print("ready", flush=True)
input()
scheduler.modify_job("settle", next_run_time=datetime.now(UTC))
scheduler.reschedule_job("resume", trigger="interval", seconds=0.5)
scheduler.start()
"""
WORKER = ["-m", "celery", "-A", "settlement", "worker", "--without-mingle", "--without-gossip", "-c", "1"]
# A statement that meets one of these waits for as long as the test holds the advisory lock.
TRAPS = f"""
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_advisory_xact_lock_shared(CAST(TG_ARGV[0] AS INTEGER)); RETURN NEW; END';
CREATE TRIGGER dispatch BEFORE UPDATE OF sent_at ON schedlint_shards FOR EACH ROW WHEN (NEW.number = 3)
    EXECUTE FUNCTION stall(1);
CREATE TRIGGER work AFTER INSERT ON payouts FOR EACH ROW WHEN (NEW.order_id = {STUCK}) EXECUTE FUNCTION stall(2);
"""


@pytest.fixture
def processes():
    started = {}
    yield started
    for process in started.values():
        kill(process)


def kill(process):
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_every_other_order_is_settled_exactly_once(new_database, processes, tmp_path, capsys):
    database, broker = new_database("postgresql"), new_database("redis")
    day = datetime.now(UTC).date() - timedelta(days=1)
    main(["store", "schema"])
    database.sql(capsys.readouterr().out + (EXAMPLE / "schema.sql").read_text() + TRAPS)
    database.sql("INSERT INTO merchants SELECT generate_series(0, 8)")
    database.sql(f"INSERT INTO orders SELECT n, '{day}', (n - 1) / {SHARD_SIZE}, n FROM generate_series(1, {ORDERS}) n")
    database.sql(f"UPDATE orders SET merchant_id = 404 WHERE id = {HOPELESS}")

    def start(name, *arguments):
        settings = {"DATABASE_URL": f"{database.url}?application_name={name}", "BROKER_URL": broker.url}
        with open(tmp_path / f"{name}.log", "w") as log:
            processes[name] = subprocess.Popen(
                [sys.executable, "-B", *arguments],
                cwd=EXAMPLE,
                env=os.environ | settings | {"SHARD_SIZE": str(SHARD_SIZE), "LEASE": "3s"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        return processes[name]

    def shards(columns):
        return database.sql(f"SELECT {columns} FROM schedlint_shards ORDER BY number")

    with closing(database.connect()) as admin, Celery(broker=broker.url, set_as_current=False) as celery:

        def kill_whoever_is_stalled(trap):
            waiting = f"""SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
                          WHERE locktype = 'advisory' AND objid = {trap} AND NOT granted AND datname = current_database()"""
            [(name,), *_] = wait_until(lambda: admin.execute(waiting).fetchall(), f"trap {trap}", 90)
            kill(processes[name])
            return name

        def send(number):
            celery.send_task("schedlint.settle-orders", [day.isoformat(), number])

        admin.execute("SELECT pg_advisory_lock(1), pg_advisory_lock(2)")
        replicas = [start(f"replica{number}", "-c", REPLICA) for number in range(3)]
        assert [replica.stdout.readline() for replica in replicas] == ["ready\n"] * 3
        for replica in replicas:
            print(file=replica.stdin, flush=True)

        assert kill_whoever_is_stalled(1).startswith("replica")
        assert [sent for (sent,) in shards("sent_at IS NOT NULL")] == [True] * 3 + [False] * 5
        admin.execute("SELECT pg_advisory_unlock(1)")

        send(0)
        send(1)
        for number in range(2):
            start(f"worker{number}", *WORKER, "-n", f"worker{number}")
        assert kill_whoever_is_stalled(2).startswith("worker")
        half_done = f"SELECT count(*) FROM payouts WHERE order_id BETWEEN {SHARD_SIZE + 1} AND {2 * SHARD_SIZE}"
        assert database.sql(half_done) == [(STUCK - SHARD_SIZE - 1,)]
        admin.execute("SELECT pg_advisory_unlock(2)")

        with closing(Locks(database.url, timeout=30)) as locks:
            batch = locks.batch("settle-orders")(print)
            wait_until(lambda: batch.status(day).finished_at, "the run to end", 120)

    settled = [number for number in range(1, ORDERS + 1) if number != HOPELESS]
    assert database.sql("SELECT order_id FROM payouts ORDER BY 1") == [(number,) for number in settled]
    assert database.sql("SELECT sum(balance) FROM merchants") == [(sum(settled),)]
    assert shards("attempts")[1][0] >= 2

    assert main(["store", "runs", database.url, "--format", "json"]) == 1
    [run] = json.loads(capsys.readouterr().out)["runs"]
    assert (run["status"], run["total"], run["succeeded"], run["failed"]) == ("partial-success", ORDERS, ORDERS - 1, 1)
    assert run["retries"] >= 1
    assert [(each["item"], each["kind"]) for each in run["failures"]] == [(str(HOPELESS), "non-retryable")]


def test_the_linter_finds_nothing_wrong_with_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "shop"))
    assert main(["check", "--show-notes", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["findings"] == []
