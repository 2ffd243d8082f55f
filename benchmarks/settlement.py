"""A batch on PostgreSQL and Celery: its memory as orders grow, and what its bookkeeping adds to plain Celery.

From the repository's root, on Linux, with the `dev` extra: python -m benchmarks.settlement
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cache
from itertools import count
from pathlib import Path

import psycopg
import redis
from celery import Celery
from celery.signals import task_postrun

from schedlint.runtime import Locks, by_range

SHARD = 10_000
SCHEMA = """
CREATE TABLE orders AS SELECT n::bigint AS id, n % 1000 AS cents FROM generate_series(1, {orders}) AS n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE TABLE payouts (order_id BIGINT, cents BIGINT);
CREATE TABLE plain_keys (name VARCHAR(255) PRIMARY KEY, created_at TIMESTAMP NOT NULL);
ANALYZE
"""
PLAIN_CLAIM = "INSERT INTO plain_keys VALUES (%s, now()) ON CONFLICT DO NOTHING"

app = Celery("benchmark")  # Celery takes its broker from CELERY_BROKER_URL.
locks = Locks.from_env("BENCHMARK_DATABASE_URL")
days = (date(2026, 1, 1) + timedelta(days=number) for number in count())
splits = {}


@cache
def database():
    return psycopg.connect(os.environ["BENCHMARK_DATABASE_URL"], autocommit=True)


@cache
def broker():
    return redis.from_url(os.environ["CELERY_BROKER_URL"], socket_timeout=None)


@task_postrun.connect
def report_end(state, **_):
    broker().rpush("ended", state)


def settle(day, first, last, claim, call):
    """A key for each order, and one commit for the shard. So little work that bookkeeping shows as much as it can."""
    db, won = database(), []

    def settle_order(order):
        if claim(f"settle:{day}:{order}", db):
            won.append(order)

    with db.transaction():
        for (order,) in db.execute("SELECT id FROM orders WHERE id BETWEEN %s AND %s ORDER BY id", [first, last]):
            call(order, settle_order, order)
        db.execute("INSERT INTO payouts SELECT id, cents FROM orders WHERE id = ANY(%s::bigint[])", [won])


def plain_claim(key, db):
    return db.execute(PLAIN_CLAIM, [key]).rowcount


@app.task(name="plain", acks_late=True, ignore_result=True)
def plain(day, first, last):
    settle(day, first, last, plain_claim, lambda _, function, order: function(order))


@locks.batch("bookkeeping", shards=splits.get, celery=app)
def with_bookkeeping(shard):
    settle(shard.day.isoformat(), shard.first, shard.last, plain_claim, shard.call)


@locks.batch("everything", shards=splits.get, celery=app)
def with_claim(shard):
    settle(shard.day.isoformat(), shard.first, shard.last, locks.claim, shard.call)


def with_plain_celery(day):
    for part in splits[day]:
        plain.delay(day.isoformat(), part.first, part.last)


@contextmanager
def worker():
    options = ["--pool", "solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    command = [sys.executable, "-m", "celery", "-q", "-A", "benchmarks.settlement", "worker", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def cpu_seconds(pids):
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in pids)  # As clock_getcpuclockid(3) makes it.


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def run(start, split, orders, pids=()):
    """The CPU time, and the time on the clock, from the tick until the last shard has ended."""
    day = next(days)
    splits[day] = split
    database().execute("TRUNCATE payouts, plain_keys, schedlint_keys")
    cpu, began = cpu_seconds(pids), time.perf_counter()
    start(day)
    for _ in split:
        assert broker().blpop("ended", 300)[1] == b"SUCCESS"
    spent = cpu_seconds(pids) - cpu, time.perf_counter() - began
    assert database().execute("SELECT count(*), count(DISTINCT order_id) FROM payouts").fetchone() == (orders, orders)
    assert start is with_plain_celery or start.status(day)[2:5] == ("success", orders, orders)
    return spent


def overhead(rounds, server_pids):
    sides = {"plain Celery": with_plain_celery, "with bookkeeping": with_bookkeeping, "with claim too": with_claim}
    with worker() as process:
        for start in sides.values():
            run(start, by_range(1, 100), 100)
        backends = database().execute("SELECT pid FROM pg_stat_activity WHERE backend_type !~ 'autovacuum'").fetchall()
        pids = [os.getpid(), process.pid, *server_pids, *(pid for (pid,) in backends)]
        full, empty = {name: [] for name in sides}, {name: [] for name in sides}
        for number in range(rounds):
            # The sides take turns, in a changing order, so other load hits all alike.
            for name in list(sides)[:: 1 if number % 2 else -1]:
                full[name].append(run(sides[name], by_range(1, SHARD, SHARD), SHARD, pids))
                empty[name].append(run(sides[name], by_range(-10, -1, 1), 0, pids))
    print("| | CPU s, a shard | Against plain, CPU | Against plain, clock | CPU ms, an empty shard |")
    print("|---|--:|--:|--:|--:|")
    for name in sides:
        ratios = [
            statistics.quantiles(
                [ours[i] / base[i] for ours, base in zip(full[name], full["plain Celery"], strict=True)]
            )
            for i in (0, 1)
        ]
        cells = [f"{median:.3f} ({low:.3f} to {high:.3f})" for low, median, high in ratios]
        shard, idle = (statistics.median(cpu for cpu, _ in each[name]) for each in (full, empty))
        print(f"| {name} | {shard:.3f} | {' | '.join(cells)} | {idle * 100:.1f} |", flush=True)


def memory(sizes):
    print("\n| Orders | Worker's peak, MB | Dispatcher's peak, MB | Seconds |\n|--:|--:|--:|--:|")
    for orders in sizes:
        with worker() as process:
            _, seconds = run(with_claim, by_range(1, orders, SHARD), orders)
            peaks = [f"{peak_megabytes(pid):.1f}" for pid in (process.pid, os.getpid())]
        print(f"| {orders:,} | {' | '.join(peaks)} | {seconds:.0f} |", flush=True)


def main():
    from tests import servers

    class DurablePostgreSql(servers.PostgreSql):
        def command(self):
            return [argument for argument in super().command() if argument != "-F"]

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=24, help="of one shard for each side; 0 skips the comparison")
    parser.add_argument("--orders", type=int, nargs="*", default=[100_000, 1_000_000], help="for memory")
    args = parser.parse_args()
    # Children inherit this. A round trip between two cores costs what their other work makes it cost.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with servers.Redis("--appendonly", "no") as queue, DurablePostgreSql() as postgresql:
        os.environ |= {"CELERY_BROKER_URL": queue.url(), "BENCHMARK_DATABASE_URL": postgresql.url()}
        postgresql.sql(SCHEMA.format(orders=max([SHARD, *args.orders])))
        with database().transaction(force_rollback=True):
            locks.claim("makes the table", database())
        if args.rounds:
            overhead(args.rounds, [queue.process.pid])
        memory(args.orders)
        database().close()
        locks.close()


if __name__ == "__main__":
    main()
