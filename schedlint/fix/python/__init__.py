"""The writer for Python."""

from collections.abc import Sequence

from schedlint.fix.changes import Change, Outcome, Request
from schedlint.fix.python.writer import Writer


def write(changes: Sequence[Change], request: Request) -> Outcome:
    return Writer(changes, request).write()
