import random
import re
from pathlib import Path

import pytest

from schedlint.analysis.guards import libraries
from schedlint.analysis.guards.catalog import KEYS, Catalog, check_entry
from schedlint.model import UsageError
from tests.analysis.guards.support import job_of, verdict

PAGE = Path(__file__).parents[3] / "docs" / "guards.md"
TURNS = """
from contextlib import contextmanager
import requests

def take_turn(label, seconds=None, patient=False):
    return requests.post("https://turns.example.com", json={"label": label}).ok

def end_turn(label):
    requests.delete("https://turns.example.com", json={"label": label})

@contextmanager
def turn(label, seconds=None, patient=False):
    requests.post("https://turns.example.com", json={"label": label})
    yield
"""
TURN = {
    "name": "turns",
    "lock": "turns.turn",
    "call": "turns.take_turn",
    "params": ["label", "seconds", "patient"],
    "key": "label",
    "lease": {"seconds": 1},
    "expiry": "lease",
    "blocking": "patient",
    "release": "end_turn",
}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def job():\n    if take_turn('a', 60):\n        work()\n        end_turn('a')\n", "lock"),
        ("def job():\n    take_turn('a', 60)\n    work()\n", "lock result_ignored"),
        ("def job():\n    with turn('a'):\n        work()\n", "lock never_expires"),
        ("def job():\n    with turn('a', 60, patient=True):\n        work()\n", "lock blocks"),
    ],
)
def test_users_own_lock(tmp_path, code, expected):
    job = job_of(tmp_path, "from turns import *\n" + code, {"turns.py": TURNS}, knowledge={"guards": [TURN]})
    assert (verdict(job), job.guard.library, job.guard.name) == (expected, "turns", "a")
    assert [effect.span.path for effect in job.effects] == ["app.py"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"call": "a.b", "leese": {}}, "did you mean `lease`"),
        ({"name": "x"}, "entry `x`, give one of"),
        ({"call": 3}, "`call` must be text"),
        ({"call": "a.b", "kind": "mutex"}, "one of lock, leader, claim"),
        ({"call": "a.b", "lease": "ttl"}, "`lease` must be a table"),
        ({"call": "a.b", "lease": {"ttl": "s"}}, "unit in seconds"),
        ({"sql": "("}, "no regular expression"),
        ({"call": "a.b", "when": {"mode": 3}}, "no regular expression"),
    ],
)
def test_bad_entry(entry, message):
    with pytest.raises(UsageError, match=message):
        Catalog("python", {"guards": [entry]})


def test_any_entry_is_refused_or_works(tmp_path):
    chance = random.Random(4)
    values = [True, False, 0, 1.5, "", "label", "(", [], ["label"], [1], {}, {"label": 1}, {"label": "a"}, "raises"]
    code = "from turns import *\ndef job():\n    with turn('a'):\n        if take_turn('a', 60):\n            work()\n"
    accepted = 0
    for _ in range(80):
        entry = TURN | {chance.choice(KEYS): chance.choice(values)}
        try:
            check_entry(entry)
        except UsageError:
            continue
        accepted += 1
        assert job_of(tmp_path, code, {"turns.py": TURNS}, knowledge={"guards": [entry]}).target == "job"
    assert accepted > 10


def test_shipped_entries_follow_the_format():
    for recipe in Catalog("python", {}).recipes:
        assert set(recipe.entry) <= set(KEYS)
        check_entry(recipe.entry)


def test_libraries():
    assert {"redis", "valkey", "django_pglocks", "filelock", "kazoo"} <= libraries()


def table():
    rows = {}
    for recipe in Catalog("python", {}).recipes:
        if not recipe.guess:
            kind = recipe.kind if recipe.scope == "cluster" else f"local-lock (one {recipe.scope})"
            rows.setdefault((kind, recipe.title), {})[f"`{recipe.name}`"] = None
    lines = [f"| {kind} | {title} | {', '.join(names)} |" for (kind, title), names in rows.items()]
    return "\n".join(["| Guard | By | Entries |", "|---|---|---|", *sorted(lines)])


def test_the_manual_lists_every_entry():
    assert table() in PAGE.read_text(), f"docs/guards.md should have this table:\n{table()}"


def test_the_manual_explains_every_key():
    assert set(KEYS) - {"dialect"} <= set(re.findall(r"`(\w+)`", PAGE.read_text()))
