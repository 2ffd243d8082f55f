"""What the tables of keys and runs say, and the exceptions that sort a batch's failures."""

from datetime import date, datetime
from typing import Literal, NamedTuple

from ._errors import scrubbed

Status = Literal["created", "running", "success", "partial-success", "failed"]
FailureKind = Literal["retryable", "non-retryable", "needs-person"]


class NonRetryable(Exception):
    """Raise it in a batch for what can never succeed. Any other exception is retried."""


class NeedsPerson(Exception):
    """Raise it in a batch for what someone must look at before it is tried again."""


class Run(NamedTuple):
    """One job on one business date. The counts are of items."""

    job: str
    day: date
    status: Status
    total: int
    succeeded: int
    failed: int
    retries: int
    started_at: datetime | None
    finished_at: datetime | None
    overdue: bool


class Failure(NamedTuple):
    shard: int
    kind: FailureKind
    item: str | None
    """None if the shard failed outside any item."""
    error: str


class DoubtfulKey(NamedTuple):
    """A key whose effect began, and may or may not have happened."""

    key: str
    started_at: datetime | None
    owner: str
    error: str | None


def kind_of(error: BaseException) -> FailureKind:
    if isinstance(error, NeedsPerson):
        return "needs-person"
    return "non-retryable" if isinstance(error, NonRetryable) else "retryable"


def summary(error: BaseException) -> str:
    """Short, and without the passwords of URLs, since it is stored and listed."""
    return (str(scrubbed(error)) if isinstance(error, Exception) else type(error).__name__)[:300]
