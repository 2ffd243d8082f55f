"""The writer for Java and Kotlin."""

from collections.abc import Sequence

from schedlint.fix.changes import Change, Outcome, Request
from schedlint.fix.jvm.writer import Writer


def write(changes: Sequence[Change], request: Request) -> Outcome:
    return Writer(request.analysis).write(changes)
