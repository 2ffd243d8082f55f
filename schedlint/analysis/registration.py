"""What discovery hands to the rest of the analysis."""

from typing import NamedTuple

from schedlint.model import Evidence, Schedule, Scheduler, Span
from schedlint.source.facts import Region
from schedlint.source.index import Use
from schedlint.source.values import Args, Func


class Registration(NamedTuple):
    span: Span
    scheduler: Scheduler
    schedule: Schedule
    name: str | None  # of the function that runs, even when it cannot be found
    target: Func | None
    args: Args | None = None  # what the scheduler passes to it
    loop: Region | None = None  # a hand-written loop: the job is one pass through this part of `target`
    sites: tuple[Use, ...] = ()  # the registering call or decorator, outermost wrapper first
    started_at: tuple[Use, ...] = ()  # the calls that start its scheduler, where it needs any
    never_started: Evidence | None = None
    arguments: str = ""  # `args` as written
    per_item: bool = False
    unfixable: str | None = None  # why this scheduler or form rules out a lock
