"""Help with a mistyped name."""

from collections.abc import Iterable


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of an error message that names the nearest known word."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower()[:100], by_lower_case, n=1, cutoff=0)
    return f"; did you mean `{by_lower_case[nearest[0]]}`?" if nearest else ""
