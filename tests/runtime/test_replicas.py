"""Separate processes on each store."""

import json
import signal
import time
from itertools import pairwise

import pytest

from tests.runtime.support import can_take, store_of
from tests.servers import wait_until


def fire(group, schedule):
    """Each replica's calls as (began, ended, token), given its moments in seconds from now."""
    start = time.time() + 0.1
    for number, replica in enumerate(group):
        replica.say([start + moment for moment in schedule(number)])
    answers = [replica.hear() for replica in group]
    assert not any("store-error" in answer["events"] for answer in answers)
    return [answer["calls"] for answer in answers]


def test_skewed_cron_ticks_run_once_each(database, new_locks, replicas):
    locks, hold, tokens = new_locks(database.url), 0.25, []
    group = replicas(4, database.url, "ticks", json.dumps({"lock_at_least_for": hold}))

    def tick():
        wait_until(lambda: not (state := store_of(locks).state("job")) or state.remaining <= 0)
        calls = [calls[0] for calls in fire(group, lambda number: [0.02 * ((number + len(tokens)) % 4)])]
        won = [token for _, _, token in calls if token]
        assert won, "no tick is missed"
        # A busy machine can delay a replica by more than the hold, and nothing is promised for such a tick.
        if max(ended for _, ended, _ in calls) - min(began for began, _, _ in calls) < hold:
            assert len(won) == 1
            tokens.extend(won)
        return len(tokens) == 5

    wait_until(tick, "five ticks within the hold", 90)
    assert tokens == sorted(set(tokens))


def test_out_of_phase_intervals_run_once_a_period(database, replicas):
    period, periods = 0.4, 6
    group = replicas(4, database.url, "ticks", json.dumps({"every": period}))
    calls = fire(group, lambda number: [period * (tick + number / 4) for tick in range(periods)])
    calls = sorted(call for each in calls for call in each)
    tokens = [token for _, _, token in sorted(calls, key=lambda call: call[1]) if token]
    elapsed = max(ended for _, ended, _ in calls) - calls[0][0]
    # The first run opens the span and the last may start early by the slack, half a period here.
    assert len(tokens) <= 1 + (elapsed + period / 2) // period
    if max(later[1] - earlier[0] for earlier, later in pairwise(calls)) < period / 2:
        assert len(tokens) >= periods, "with triggers on time, none is missed"
    assert len(set(tokens)) == len(tokens) >= 2


def test_a_killed_holder_is_replaced_after_its_lease(database, new_locks, replicas):
    locks = new_locks(database.url)
    [holder] = replicas(1, database.url, "hold", 1)
    token = holder.hear()
    holder.process.kill()
    holder.process.wait()
    asked, state = time.monotonic(), store_of(locks).state("job")
    assert not (state and state.finished)
    successor = wait_until(locks.singleton("job")(lambda: store_of(locks).state("job").token))
    assert time.monotonic() >= asked + (state.remaining if state else 0) / 1e6 - 0.002
    assert successor - token >= 999_000, "tokens are the store's clock, so the whole lease had passed"


def test_a_paused_holder_learns_that_it_lost(database, new_locks, replicas):
    locks, is_sql = new_locks(database.url), database.kind != "redis"
    if is_sql:
        database.sql("CREATE TABLE effects (n INTEGER)")
    [holder] = replicas(1, database.url, "hold", 1)
    token = holder.hear()
    holder.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: can_take(locks, "job"))
    with locks.lock("job") as lease:
        holder.process.send_signal(signal.SIGCONT)
        holder.say()
        assert holder.hear() == {
            "lost": True,
            "write": "refused" if is_sql else None,
            "events": ["acquired", "lease-lost", "finished"],
        }
        assert lease.token > token
        assert not can_take(locks, "job"), "its release did not free ours"
    if is_sql:
        assert database.sql("SELECT * FROM effects") == []


@pytest.mark.parametrize("route", ["postgresql", "pgbouncer asyncpg", "mariadb", "mariadb mysqldb", "redis", "sqlite"])
def test_fork_after_use(new_database, new_locks, replicas, route):
    kind, _, driver = route.partition(" ")
    database = new_database(kind)
    [parent] = replicas(1, database.via(driver), "fork")
    assert parent.hear() == {"re-entered": None, "renewed": True, "errors": 0}
    assert parent.hear() == "child gone"
    assert not can_take(new_locks(database.url), "job"), "the child's exit did not release its parent's lock"
    parent.say()
    assert parent.hear() == ["finished"]


def test_eight_processes_create_the_table_at_once(database, replicas):
    group = replicas(8, database.url, "first_use")
    for replica in group:
        replica.say()
    answers = sorted((replica.hear() for replica in group), key=str)
    assert answers == [[None, ["skipped"]]] * 7 + [[True, ["acquired", "finished"]]]
