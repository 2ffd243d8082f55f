"""JOB210: the place where the locks are kept cannot be relied on."""

from collections.abc import Iterator

from schedlint.checks import examples
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Project


def check(project: Project) -> Iterator[Problem]:
    for flaw in project.store_flaws:
        yield Problem(
            f"the lock store {'could be safer' if flaw.minor else 'is unsafe'}: {flaw.evidence.label}",
            "Nodes whose clocks differ disagree on when a lock ends."
            if flaw.minor
            else "Every lock in it is affected: jobs can run in several processes at once, or stop running.",
            flaw.remedy,
            (flaw.evidence,),
            severity="note" if flaw.minor else None,
        )


_SCHEMA = """
    CREATE TABLE shedlock (
        name VARCHAR(64) NOT NULL%s,
        lock_until TIMESTAMP NOT NULL,
        locked_at TIMESTAMP NOT NULL,
        locked_by VARCHAR(255) NOT NULL
    );
"""

RULE = Rule(
    "JOB210",
    "unsafe-lock-store",
    "error",
    summary="The lock store is in memory, has no primary key, has its rows deleted, or mixes ShedLock versions.",
    production="An in-memory provider gives each process its own locks. Without a primary key, every process inserts "
    "its own row and wins. Deleting rows frees locks that are in use, and ShedLock does not insert a row again until "
    "it restarts. Node clocks in place of database time get a note. A table whose DDL is not in the project gets "
    "nothing.",
    remedy="Keep locks in a shared store, make `name` the primary key, leave the rows alone, use one version for all "
    "ShedLock modules, and configure the provider with `usingDbTime()`.",
    flagged={"schema.sql": _SCHEMA % ""} | examples.LOCKED | examples.ORDERS,
    clean={"schema.sql": _SCHEMA % " PRIMARY KEY"},
    check=check,
)
