"""What `fix` plans, and what a language's writer makes of the plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from schedlint.analysis.project import Analysis
from schedlint.checks.terms import Terms
from schedlint.model import Guard, Job


class AddLock(NamedTuple):
    job: Job
    terms: Terms  # the name is unique in the project


class RepairTimes(NamedTuple):
    """Times to write on the job's own lock, whether or not it inherits them today. None leaves a time as it is."""

    job: Job
    lock: Guard
    lease_s: float | None = None
    hold_s: float | None = None
    every_s: float | None = None  # our runtime only; replaces the hold


class EnforceLock(NamedTuple):
    """Put in force a lock that is written and never taken; `lock.bypassed` says why it is not."""

    job: Job
    lock: Guard


class AddJobId(NamedTuple):
    """Give a job in a persistent store an id, so that each start replaces it."""

    job: Job
    id: str


Change = AddLock | RepairTimes | EnforceLock | AddJobId


class Fixed(NamedTuple):
    job: Job
    what: str  # one lower-case clause: 'locked as "send-invoices", once every 5 minutes'


class Left(NamedTuple):
    job: Job
    reason: str  # one lower-case clause: "it is a generator"
    step: str  # a sentence on what to do by hand


class Plan(NamedTuple):
    changes: tuple[Change, ...]
    left: tuple[Left, ...]


class Request(NamedTuple):
    """What a writer has to go on. It reads files with `analysis.index.files.read`, and never writes one."""

    analysis: Analysis
    store: str | None = None  # --store
    vendor: str | None = None  # --vendor, as a path from the root


@dataclass
class Outcome:
    """Each change ends up in `fixed` or in `left`. Paths are relative to the root, with `/`."""

    edited: dict[str, bytes] = field(default_factory=dict)  # whole new contents, which the writer has parsed
    created: dict[str, bytes] = field(default_factory=dict)  # files that must not exist yet
    fixed: list[Fixed] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences on what to do before deploying


# Gets all the changes for its languages at once. It declines those in a file for which `files.refusal` gives a reason.
Writer = Callable[[Sequence[Change], Request], Outcome]
