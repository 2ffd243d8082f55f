import random

import pytest

from schedlint.model.duration import describe_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("4m", 240), ("1h30m", 5400), ("90s", 90), ("90", 90), (" 1.5 Hours ", 5400), ("250ms", 0.25), ("1w", 604800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "m", "-4m", "4 moons", "1h30", "inf", "nan", "9" * 400])
def test_other_text_is_no_duration(text):
    assert parse_duration(text) is None


def test_words():
    assert [describe_duration(s) for s in (0, 60, 300, 5400)] == [
        "0 seconds",
        "1 minute",
        "5 minutes",
        "1 hour 30 minutes",
    ]


def test_words_read_back_as_the_same_duration():
    rng = random.Random(1)
    for seconds in (rng.randrange(10**9) / 1000 for _ in range(200)):
        assert parse_duration(describe_duration(seconds)) == pytest.approx(seconds, abs=1e-6)
