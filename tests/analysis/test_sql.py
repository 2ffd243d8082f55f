import random

import pytest

from schedlint.analysis.sql import read_sql


@pytest.mark.parametrize(
    ("text", "verb", "table", "repeatable"),
    [
        ('DELETE FROM public."Order" WHERE old', "delete", "order", True),
        ("-- nightly\nUPDATE a SET state = 'x'", "update", "a", True),
        ("update a as t set n = coalesce(t.n, 0) + 1", "update", "a", False),
        ("WITH due AS (SELECT id FROM a) INSERT INTO b SELECT * FROM due", "insert", "b", False),
        ("INSERT IGNORE INTO a VALUES (1)", "insert", "a", True),
        ("INSERT INTO a VALUES (1) ON CONFLICT (k) DO UPDATE SET n = a.n + 1", "insert", "a", False),
        ("SELECT id FROM a FOR UPDATE SKIP LOCKED", "select", "a", True),
    ],
)
def test_statements(text, verb, table, repeatable):
    statement = read_sql(text)
    assert (statement.verb, statement.table, statement.repeatable) == (verb, table, repeatable)


@pytest.mark.parametrize("text", ["Select a file", "Update failed", "", "?"])
def test_prose_is_not_sql(text):
    assert read_sql(text) is None


def test_any_order_of_words_is_read_or_refused():
    rng = random.Random(7)
    words = [
        "select",
        "insert",
        "into",
        "update",
        "set",
        "delete",
        "from",
        "with",
        "(",
        ")",
        "?",
        "a",
        "=",
        "+",
        ",",
        "on",
        "conflict",
        "--",
        "/*",
        "*/",
        "\n",
    ]
    for _ in range(2000):
        statement = read_sql(" ".join(rng.choices(words, k=rng.randint(1, 12))))
        assert statement is None or statement.verb in ("select", "insert", "update", "delete")
