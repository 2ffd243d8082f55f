"""Model objects with plain defaults, for testing what comes after the analysis."""

from pathlib import Path

from schedlint.checks import check
from schedlint.model import (
    Effect,
    Evidence,
    Guard,
    Job,
    LockTime,
    Project,
    Schedule,
    Scheduler,
    Settings,
    Span,
    Verdict,
)

APSCHEDULER = Scheduler("apscheduler", "APScheduler")
BEAT = Scheduler("celery", "Celery beat", "central", queued=True)
INTERVAL = Schedule(300, aligned=False)
CRON = Schedule(3600, aligned=True, cron="0 0 * * * *")
SINGLETON = Verdict("singleton", "high", "it writes shared rows")
PER_NODE = Verdict("per-node", "high", "it fills a cache")
UNCLEAR = Verdict("unclear", "low", "its body is opaque")


def at(line, path="app.py"):
    return Span.at(path, line)


def seen(line, label="shows it"):
    return Evidence(at(line), label)


def time(seconds):
    return LockTime(seconds, at(30))


INSERT = Effect("db-write", at(20), "inserts a row", repeatable=False)
DELETE = Effect("db-write", at(21), "deletes rows", repeatable=True)
CHARGE = Effect("payment", at(22), "charges a card", repeatable=False)
MAIL = Effect("notify", at(23), "sends mail", repeatable=False)


def job(target="sync", line=10, **fields):
    plain = Job(f"app.py::{target}", target, at(line), "python", APSCHEDULER, INTERVAL, SINGLETON)
    return plain._replace(**{"effects": (INSERT,), "resolved": True, **fields})


def guard(kind, **fields):
    return Guard(kind, at(30), f"has a {kind}")._replace(**fields)


def lock(**fields):
    """A lock that is right for INTERVAL and for CRON."""
    return guard("lock", **{"name": "sync", "hold": time(270), "lease": time(600), **fields})


def findings(*jobs, ignores=(), **settings):
    return check(Project(jobs, 1, ignores=tuple(ignores)), Settings(Path("."), **settings))


def verdicts(*jobs, **options):
    return [f"{finding.severity} {finding.rule}" for finding in findings(*jobs, **options)]
