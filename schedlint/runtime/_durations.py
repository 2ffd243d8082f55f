"""Durations as people write them, in whole microseconds."""

import re
from datetime import timedelta

Duration = str | float | timedelta

SECOND = 1_000_000
_UNITS = {"d": 86_400 * SECOND, "h": 3600 * SECOND, "m": 60 * SECOND, "s": SECOND, "ms": 1000}
_LONGEST = 3660 * _UNITS["d"]
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_SHORT = re.compile(rf"(?:{_NUMBER} *(?:ms|[dhms]) *)+")
_ISO = re.compile(rf"p(?=.)(?:[0-9]+d)?(?:t(?=.)(?:[0-9]+h)?(?:[0-9]+m)?(?:{_NUMBER}s)?)?")
_PART = re.compile(rf"({_NUMBER}) *(ms|[dhms])")


def microseconds(value: Duration, argument: str) -> int:
    """Read seconds, a `timedelta`, or text such as `90s`, `1h30m` and `PT15M`."""
    if isinstance(value, timedelta):
        total = value.total_seconds() * SECOND
    elif isinstance(value, str):
        text = value.strip().lower()
        # Bare digits are refused: ShedLock would read them as milliseconds, and a Python reader as seconds.
        if not (_SHORT.fullmatch(text) or _ISO.fullmatch(text)):
            raise ValueError(f"{argument}={value!r} is not a duration: write it like '30s', '10m', '1h30m' or 'PT10M'")
        total = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        total = value * SECOND
    else:
        raise TypeError(f"{argument} takes text, seconds or a timedelta, not {type(value).__name__}")
    if not 0 <= total <= _LONGEST:
        raise ValueError(f"{argument}={value!r} must be between zero and ten years")
    return round(total)
