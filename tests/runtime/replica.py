"""One replica of an application, in a process of its own: `replica.py URL PART [ARGUMENT...]`.

It talks to its test in lines of JSON.
"""

import json
import math
import os
import sys
import time
from datetime import date

from schedlint.runtime import Lease, LeaseLost, Locks, by_range, current_lease

url, part, *arguments = sys.argv[1:]
events = []
locks = Locks(url, timeout=20, listeners=[lambda event: events.append(event.kind)])


def say(value):
    print(json.dumps(value), flush=True)


def hear():
    return json.loads(sys.stdin.readline())


def warm_up():
    with locks.lock(f"warm-up-{os.getpid()}"):
        pass
    events[:] = [kind for kind in events if kind not in ("acquired", "finished")]


def ticks(times):
    """Fires at the given moments, and reports for each when it began, when it ended, and the token if it ran."""
    job = locks.singleton("job", **json.loads(times))(lambda: current_lease().token)
    warm_up()
    say("ready")
    while True:
        calls = []
        for moment in hear():
            time.sleep(max(0, moment - time.time()))
            began, token = time.time(), job()
            calls.append((began, time.time(), token))
        say({"calls": calls, "events": events})


def first_use():
    locks._keeper.store()  # Imports the driver, so that the race is between connections.
    say("ready")
    hear()
    say([locks.singleton("job", lock_at_least_for="5m")(lambda: True)(), events])


def hold(lease_seconds):
    """Holds the lock until told to go on, then tries to write under it."""
    warm_up()
    say("ready")
    with locks.lock("job", lock_at_most_for=float(lease_seconds)) as lease:
        say(lease.token)
        hear()
        lost, write = lease.lost, None
        if not url.startswith("redis"):
            # As if the pause had come just after the job looked at the clock: only the database can now refuse.
            lease = Lease(lease._store, "job", lease._request, lease.token, math.inf)
            write = guarded_write(lease)
    say({"lost": lost, "write": write, "events": events})


def guarded_write(lease):
    from sqlalchemy import create_engine, text

    engine = create_engine(url.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:"))
    try:
        with engine.begin() as connection:
            connection.execute(text("INSERT INTO effects VALUES (1)"))
            lease.verify(connection)
    except LeaseLost:
        return "refused"
    return "committed"


def race(runs, journal):
    warm_up()
    say("ready")
    hear()

    @locks.singleton("job")
    def job():
        with open(journal, "a", buffering=1) as file:
            file.write("+python\n")
            time.sleep(0.003)
            file.write("-python\n")
        return True

    left = int(runs)
    while left:
        left -= bool(job())
        time.sleep(0.003)
    say(events.count("store-error"))


def fork():
    """Forks inside a locked job, as a pre-forking server or a careless job would."""
    say("ready")
    other = locks.singleton("job")(lambda: "ran")
    with locks.lock("job", lock_at_most_for="5m"):
        child = os.fork()
        if not child:
            warm_up()
            with locks.lock("child", lock_at_most_for=1) as lease:
                time.sleep(1.2)
                say({"re-entered": other(), "renewed": not lease.lost, "errors": events.count("store-error")})
            sys.exit()  # Unwinds through the parent's block.
        while not os.waitpid(child, os.WNOHANG)[0]:
            warm_up()
            time.sleep(0.02)
        say("child gone")
        hear()
    say(events[-1:])


def keys(count, journal):
    """Races for each key, in a transaction and outside one. Rolls back the first win of every other key."""
    connection, rollbacks = connect(), 0
    cursor = connection.cursor()

    @locks.once(key=lambda number: f"outside:{number}")
    def outside(number):
        with open(journal, "a") as file:
            file.write(f"{number}\n")

    def inside(number, keep):
        try:
            cursor.execute("BEGIN")
            if won := locks.claim(f"inside:{number}", connection):
                cursor.execute(f"INSERT INTO effects VALUES ({number})")
            cursor.execute("COMMIT" if keep else "ROLLBACK")
        except Exception as error:
            if error.args[0] != 1213:  # InnoDB finds a deadlock between two that wait for a key that is rolled back.
                raise
            return inside(number, keep)
        return won

    say("ready")
    hear()
    for number in range(int(count)):
        rollbacks += number % 2 and inside(number, keep=False)
        inside(number, keep=True)
        outside(number)
    say(rollbacks)


def connect():
    from urllib.parse import urlsplit

    parts = urlsplit(url)
    if parts.scheme == "sqlite":
        import sqlite3

        return sqlite3.connect(parts.path, isolation_level=None, timeout=60)
    if parts.scheme == "mysql":
        import pymysql

        return pymysql.connect(host=parts.hostname, port=parts.port, user="root", database=parts.path[1:])
    import psycopg

    return psycopg.connect(url, autocommit=True, prepare_threshold=None)


def crash_in_effect():
    locks.once(key=lambda: "mail", doubt_after=0.1)(lambda: (say("ready"), hear()))()


def hang_in_shard():
    job = locks.batch("job", shards=by_range(1, 30, 10), lock_at_most_for=1)
    job(lambda shard: shard.number and (say("ready"), hear()))(date(2026, 3, 1))


globals()[part](*arguments)
