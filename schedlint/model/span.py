"""Places in a project's files."""

from typing import NamedTuple


class Span(NamedTuple):
    """Whole lines of one file, counted from 1. The path is relative to the project root and uses `/`."""

    path: str
    line: int
    end_line: int

    @classmethod
    def at(cls, path: str, line: int) -> "Span":
        return cls(path, line, line)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Evidence(NamedTuple):
    """A place, and what it shows: a lower-case phrase such as "charges a card"."""

    span: Span
    label: str
