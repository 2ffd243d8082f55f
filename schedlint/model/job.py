"""A scheduled job, with everything that the rules need to judge it."""

from typing import Literal, NamedTuple

from schedlint.model.copies import Copies, Start
from schedlint.model.effect import Effect
from schedlint.model.guard import Flag, Guard
from schedlint.model.schedule import Fires, Schedule, Scheduler
from schedlint.model.span import Evidence, Span

Confidence = Literal["high", "medium", "low"]
Kind = Literal["singleton", "per-node", "unclear"]
Language = Literal["python", "java", "kotlin"]

_STRONGEST_FIRST = ("lock", "leader", "claim", "gate", "local-lock")


class Verdict(NamedTuple):
    kind: Kind
    confidence: Confidence
    reason: str  # one clause: "it reads shared rows and sends mail"
    evidence: tuple[Evidence, ...] = ()
    declared: bool = False  # by an annotation or the config
    mixed: bool = False  # unclear because it does both kinds of work


class Runtime(NamedTuple):
    """How long a run can take, by the job's own sleeps, time limits or declared worst case."""

    seconds: float
    evidence: Evidence


class Job(NamedTuple):
    id: str
    target: str | None  # the name of the function that runs
    span: Span  # where it is scheduled
    language: Language
    scheduler: Scheduler
    schedule: Schedule
    verdict: Verdict
    definition: Span | None = None  # the function's decorators and signature
    arguments: str = ""  # the arguments that this registration passes, as written
    per_item: bool = False  # registered once for each tenant or row
    effects: tuple[Effect, ...] = ()
    resolved: bool = False  # no call in the body leads somewhere that could hide an effect
    idempotent: bool = False  # declared so
    guards: tuple[Guard, ...] = ()
    switches: tuple[Flag, ...] = ()  # settings that are on by default, and turn the job off where they are not
    copies: Copies = Copies()
    starts: tuple[Start, ...] = ()
    never_started: Evidence | None = None
    worst_case: Runtime | None = None
    unbounded_read: Evidence | None = None  # loads a whole table, then writes or sends for each row
    unfixable: str | None = None  # why a lock cannot be added safely
    by_hand: str = ""  # a sentence on what to do about that, where the analysis knows
    service: str = ""  # the folder of the service that it belongs to; lock names are compared within one

    @property
    def kind(self) -> Kind:
        return self.verdict.kind

    @property
    def fires(self) -> Fires:
        return "every-process" if self.scheduler.coordination == "process" else "once"

    @property
    def guard(self) -> Guard | None:
        """The guard that decides most about how many copies run."""
        return min(self.guards, key=lambda guard: _STRONGEST_FIRST.index(guard.kind), default=None)

    @property
    def harmless_to_repeat(self) -> bool:
        return self.idempotent or (self.resolved and all(effect.repeatable for effect in self.effects))
