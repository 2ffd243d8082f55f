"""When a job fires, and what fires it."""

from typing import Literal, NamedTuple

from schedlint.model.span import Evidence

Fires = Literal["every-process", "once"]
# process: fires wherever it is started. central: once per scheduler process, so replicating that process repeats it.
# dedup: schedulers agree through shared storage. external: a server outside the project decides.
Coordination = Literal["process", "central", "dedup", "external"]


class Schedule(NamedTuple):
    period_s: float | None = None  # the shortest gap between two ticks
    aligned: bool | None = None  # True: tied to the clock. False: counted from process start
    cron: str | None = None  # six fields, seconds first, as cronsim reads them
    timezone: str | None = None
    fixed_delay: bool = False  # the gap is counted from the end of a run
    lateness_s: float = 0  # how late a tick may fire: jitter and misfire grace
    overridable: bool = False  # the period is a default, which settings or the environment can change


class Scheduler(NamedTuple):
    name: str  # the key of its entry under rules/schedulers
    title: str
    coordination: Coordination = "process"
    queued: bool = False  # a queue's workers run the job, and may retry it
    persistent_store: Evidence | None = None  # the job is saved where the next start finds it again
    fixed_id: bool = False  # registering it again replaces the saved job
