"""The writer for Python."""

from collections.abc import Sequence

from schedlint.fix.changes import Change, Outcome, Request


def write(changes: Sequence[Change], request: Request) -> Outcome:
    from schedlint.fix.python.writer import Writer  # `advise` uses this package, and has no use for LibCST

    return Writer(changes, request).write()
