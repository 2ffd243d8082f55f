"""Durations, names and keys."""

import enum
import random
import uuid
from datetime import date, timedelta

import pytest

from schedlint.runtime import Locks
from schedlint.runtime._durations import microseconds
from schedlint.runtime._terms import Terms, keyed_name

locks = Locks("never opened")


@pytest.mark.parametrize(
    "value",
    [90, 90.0, timedelta(seconds=90), "90s", "1m30s", " 1M 30 s ", "1.5m", "90000ms", "PT90S", "PT1M30S", "P0DT90.0S"],
)
def test_ninety_seconds(value):
    assert microseconds(value, "every") == 90_000_000


@pytest.mark.parametrize(
    "value", ["", "90", "10min", "-1s", "P10M", "PT", "1w", "\u0665s", -1, float("nan"), float("inf"), "9999d"]
)
def test_not_a_duration(value):
    with pytest.raises(ValueError, match="lock_at_least_for"):
        locks.singleton("job", lock_at_least_for=value)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("", {}, "1 to 64"),
        ("x" * 65, {}, "has 65"),
        ("job ", {}, "space"),
        ("a\0b", {}, "control"),
        ("job", {"lock_at_most_for": 0}, "millisecond"),
        ("job", {"every": 0}, "millisecond"),
        ("job", {"every": True}, "not bool"),
        ("job", {"lock_at_most_for": "1m", "lock_at_least_for": "2m"}, "longer than"),
        ("job", {"every": "1m", "lock_at_least_for": "30s"}, "not both"),
        ("job", {"key": "tenant"}, "function"),
    ],
)
def test_bad_arguments_raise_at_decoration(name, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        locks.singleton(name, **options)


def test_a_table_name_is_only_a_name():
    with pytest.raises(ValueError, match="table="):
        Locks("never opened", table="locks; DROP TABLE users")


@pytest.mark.parametrize(("every", "slack"), [("10s", 5), ("2m", 30), ("1h", 360)])
def test_slack(every, slack):
    terms = Terms.parse(None, None, every, 0)
    assert (terms.slack, terms.hold) == (slack * 1e6, terms.period - slack * 1e6)


def test_the_default_lease_covers_the_hold():
    assert Terms.parse(None, "1h", None, 0).lease == 3600e6


def test_keyed_names_never_change():
    assert keyed_name("bill", ("acme", 7, date(2026, 3, 1))) == "bill:acme:7:2026-03-01"
    assert keyed_name("bill", uuid.UUID(int=1)) == "bill:00000000-0000-0000-0000-000000000001"
    assert keyed_name("bill", enum.Enum("Region", {"EU": "eu"}).EU) == "bill:eu"
    assert keyed_name("bill", "Acme Ltd") == "bill:acme_ltd~c82db7a9df1ee4af"


def test_different_keys_never_share_a_name_in_any_store():
    chance = random.Random(1)
    keys = {
        tuple("".join(chance.choices("aA: é{", k=chance.choice([0, 1, 2, 3, 70]))) for _ in range(chance.randint(1, 3)))
        for _ in range(3000)
    }
    names = {keyed_name("job", key).lower().rstrip() for key in keys}
    assert len(names) == len(keys)
    assert all(len(name) <= 64 and name.isascii() for name in names)


@pytest.mark.parametrize("key", [object(), {"a", "b"}, ("a", print)])
def test_a_key_that_differs_between_processes_is_refused(key):
    with pytest.raises(TypeError, match="lock key"):
        keyed_name("job", key)
