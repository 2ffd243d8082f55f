"""Frozen data that the layers pass to each other. Imports nothing else of schedlint."""

from schedlint.model.copies import Copies, Host, Phase, Start
from schedlint.model.effect import Effect, EffectKind, Key
from schedlint.model.finding import Finding, Severity
from schedlint.model.guard import Flag, Guard, GuardKind, LockTime
from schedlint.model.job import Confidence, Job, Kind, Language, Runtime, Verdict
from schedlint.model.project import Ignore, Project, StoreFlaw
from schedlint.model.schedule import Coordination, Fires, Schedule, Scheduler
from schedlint.model.settings import Declaration, Settings, UsageError
from schedlint.model.span import Evidence, Span

__all__ = [
    "Confidence",
    "Coordination",
    "Copies",
    "Declaration",
    "Effect",
    "EffectKind",
    "Evidence",
    "Finding",
    "Fires",
    "Flag",
    "Guard",
    "GuardKind",
    "Host",
    "Ignore",
    "Job",
    "Key",
    "Kind",
    "Language",
    "LockTime",
    "Phase",
    "Project",
    "Runtime",
    "Schedule",
    "Scheduler",
    "Settings",
    "Severity",
    "Span",
    "Start",
    "StoreFlaw",
    "UsageError",
    "Verdict",
]
