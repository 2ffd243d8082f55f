"""The real statements and scripts against a model of the lease rules."""

import random
from dataclasses import dataclass

import pytest

from schedlint.runtime._stores.base import Request
from schedlint.runtime._terms import Terms
from tests.runtime.support import store_of

HOUR = 3_600_000_000
MINUTE = HOUR // 60


@dataclass
class Model:
    """Counts whole hours; what passes on the real clock meanwhile is too little to change an answer."""

    until: int = 0
    at: int = -(10**6)
    owner: str = ""

    def acquire(self, now, owner, lease, hold, period, slack):
        if self.until > now and self.owner != owner:
            return False
        if self.owner != owner:
            self.at = max(now, self.at, min(self.at + period, now + slack))
        self.owner, self.until = owner, max(now + lease, min(self.at, now + slack) + hold)
        return True

    def renew(self, now, owner, lease, hold, period, slack):
        if live := self.owner == owner and self.until > now:
            self.until = max(self.until, now + lease)
        return live

    def release(self, now, owner, lease, hold, period, slack):
        if live := self.owner == owner and self.until > now:
            self.owner, self.until = "", max(now, min(self.at, now + slack) + hold)
        return live


def age(database, micros):
    """Let time pass, by moving all that is stored into the past."""
    if database.kind == "redis":
        with database.connect() as client:
            if client.exists(fence := "{job-lock:default:job}:fence"):
                client.decrby(fence, micros)
            client.pexpire("job-lock:default:job", client.pttl("job-lock:default:job") - micros // 1000)
        return
    earlier = {
        "postgresql": f"{{}} - INTERVAL '{micros // 1000} milliseconds'",
        "mariadb": f"{{}} - INTERVAL {micros} MICROSECOND",
        "sqlite": f"strftime('%Y-%m-%d %H:%M:%f', {{}}, '-{micros / 1e6} seconds')",
    }[database.kind]
    database.sql(
        f"UPDATE shedlock SET lock_until = {earlier.format('lock_until')}, locked_at = {earlier.format('locked_at')}"
    )


@pytest.fixture(params=["postgresql", "mariadb", "redis", "sqlite"])
def database(request, new_database):
    return new_database(request.param)


def test_stores_follow_the_model(database, new_locks):
    store, model, chance = store_of(new_locks(database.url)), Model(), random.Random(1)
    assert not store.renew(Request("job", "nobody", Terms(1)))  # Also creates the table.
    now, aged, last_token, callers, outcomes = 0, 0, 0, [], set()
    for step in range(300):
        action = chance.choice(["acquire", "acquire", "renew", "release", "wait"] if callers else ["acquire", "wait"])
        if action == "wait":
            hours = chance.randint(1, 3)
            age(database, hours * HOUR + 5000)  # Stores round a lease up to their millisecond.
            now, aged = now + hours, aged + hours * HOUR + 5000
            continue
        if action == "acquire":
            lease = chance.randint(1, 4)
            times = chance.choice([(lease, 0, 0, 0), (lease, chance.randint(0, lease), 0, 0), (lease, 2, 4, 2)])
            request = Request("job", f"owner{step}", Terms(*(hours * HOUR for hours in times)))
            token = store.acquire(request)
            if answer := token is not None:
                assert token + aged > last_token
                last_token = token + aged
                callers.append((request, times, token + aged))
        else:
            request, times, token = chance.choice(callers[-2:])
            answer = store.renew(request) if action == "renew" else store.release(request, token - aged)
            if action == "release" and answer:  # Nobody releases twice; those who failed to stay, as stale callers.
                callers.remove((request, times, token))
        assert answer == getattr(model, action)(now, request.owner, *times), f"step {step}: {action}"
        state = store.state("job")
        assert round(max(state.remaining if state else 0, 0) / HOUR) == max(model.until - now, 0), f"step {step}"
        outcomes.add((action, answer))
    assert len(outcomes) == 6, "the walk met every answer of every action"


@pytest.mark.parametrize("replicas", [1, 4])
def test_every_loses_no_period_to_late_triggers(database, new_locks, replicas):
    store, chance = store_of(new_locks(database.url)), random.Random(3)
    terms = Terms.parse("1m", None, "10h", 0)
    phases = [0, *(chance.randrange(600) for _ in range(replicas - 1))]
    triggers = sorted(period * 600 + phase + chance.randrange(50) for period in range(30) for phase in phases)
    runs, now = [], triggers[0]
    for number, minute in enumerate(triggers):
        if number:
            age(database, (minute - now) * MINUTE)
        now, request = minute, Request("job", f"owner{number}", terms)
        if token := store.acquire(request):
            assert store.release(request, token)
            runs.append(minute)
    assert len(runs) in ((30,) if replicas == 1 else (30, 31))
