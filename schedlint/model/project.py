"""The result of analysing a project: the only thing that checks and reports see."""

from typing import NamedTuple

from schedlint.model.job import Job
from schedlint.model.span import Evidence, Span


class Ignore(NamedTuple):
    """A `schedlint: ignore[...]` or `noqa` comment."""

    span: Span
    rules: tuple[str, ...]  # names or codes, as written; empty for all
    jobs: tuple[str, ...] = ()  # ids of the jobs that it sits on
    noqa: bool = False  # may be meant for another linter


class StoreFlaw(NamedTuple):
    """Something wrong with where the locks are kept."""

    evidence: Evidence
    remedy: str
    minor: bool = False
    service: str = ""


class Project(NamedTuple):
    jobs: tuple[Job, ...] = ()
    files_checked: int = 0
    unreadable: tuple[Evidence, ...] = ()  # files that may hide a job or its guard, each with the cause
    ignores: tuple[Ignore, ...] = ()
    store_flaws: tuple[StoreFlaw, ...] = ()
    remarks: tuple[Evidence, ...] = ()  # worth a mention but no finding, such as a deployment file not understood
