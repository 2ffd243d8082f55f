"""Durations as people type them in comments and config, and as we say them back."""

import re

_UNITS = (
    ("day", 86400.0, ("d",)),
    ("hour", 3600.0, ("h", "hr", "hrs")),
    ("minute", 60.0, ("m", "min", "mins")),
    ("second", 1.0, ("s", "sec", "secs")),
    ("millisecond", 0.001, ("ms",)),
)
_SECONDS = {
    spelling: seconds
    for word, seconds, short in (("week", 604800.0, ("w",)), *_UNITS)
    for spelling in (word, f"{word}s", *short)
}
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,15})?"
_PART = rf"({_NUMBER})\s*([a-z]+)\s*"


def parse_duration(text: str) -> float | None:
    """The seconds in "4m", "1h30m", "2 hours" or "90"; None if the text is no duration."""
    text = text.strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    parts = re.findall(_PART, text)
    if any(unit not in _SECONDS for _, unit in parts):
        return None
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)


def describe_duration(seconds: float) -> str:
    """Words for a duration, exact to the millisecond: "5 minutes", "1 hour 30 minutes"."""
    rest = round(seconds * 1000)
    words = []
    for word, size, _ in _UNITS:
        count, rest = divmod(rest, round(size * 1000))
        if count:
            words.append(f"{count} {word}{'' if count == 1 else 's'}")
    return " ".join(words) or "0 seconds"
