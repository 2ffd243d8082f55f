"""All that the advisor is told: the model for today and for more replicas, what `fix` would do, and plain file text."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files as package_files
from re import Match, Pattern
from typing import Any, NamedTuple, Protocol

import yaml

from schedlint.checks.facts import is_replicated
from schedlint.fix.changes import Plan as Edits
from schedlint.fix.store import Store
from schedlint.model import Finding, Job, Project, Span


class Texts(Protocol):
    """A project's files as text."""

    paths: list[str]

    def read(self, path: str) -> bytes: ...

    def ending(self, *suffixes: str) -> list[str]: ...

    def containing(self, needle: str, suffixes: tuple[str, ...]) -> list[str]: ...


class ShedLockSetUp(NamedTuple):
    """What `fix` adds to an application so that `@SchedulerLock` works in it."""

    dependencies: Sequence[tuple[str, str]] = ()  # the artifact with its version, and the build file
    config: str | None = None  # the path of the new class with the enabler and the provider
    store: str | None = None  # "PostgreSQL", "Redis"; None where the project has a provider
    ddl: str = ""
    tool: str = ""  # that creates the table: flyway, liquibase, schema.sql, start-up, or "defined" if it exists
    migration: str = ""  # its file
    obstacle: str = ""  # why `fix` adds nothing


class Situation(NamedTuple):
    name: str
    files: Texts
    replicas: int
    replicas_given: bool
    project: Project  # at `replicas`
    jobs: Sequence[Job]  # those to advise on, likewise
    findings: Sequence[Finding]  # likewise
    today: Mapping[str, Job]  # by id
    findings_today: Sequence[Finding]
    edits: Edits  # what `fix` would do
    store: Store | None  # where `fix` would keep new Python locks
    store_option: str | None  # --store
    locks_at: str | None  # the file of the project's own `Locks` object
    module_of: Callable[[str], str | None]  # the name that a Python file is imported by
    shedlock_for: Callable[[Job], ShedLockSetUp]
    options: Sequence[str] = ()  # arguments that make other commands see the same project
    platform: str | None = None  # --platform

    def command(self, name: str, *arguments: str) -> str:
        """`--replicas` would also multiply a scheduler that has a process of its own."""
        scaled = () if any(map(runs_apart, self.today.values())) else ("--replicas", str(self.replicas))
        return shlex.join(["schedlint", name, *scaled, *arguments, *self.options])


def runs_apart(job: Job) -> bool:
    """Whether its scheduler has a process of its own, which more replicas of the application do not multiply."""
    copies = job.copies
    if is_replicated(copies) and not copies.dedicated:
        return False
    if job.scheduler.coordination == "central":
        return copies.dedicated or copies.host is None
    return copies.dedicated and copies.host is not None and copies.host.beside_server


def default_replicas(jobs: Sequence[Job]) -> int:
    """The most that the deployment files allow, and at least two."""
    hosts = [job.copies.host for job in jobs if job.copies.host and not runs_apart(job)]
    return max([2, *(host.most_replicas or host.replicas or 0 for host in hosts)])


def text_of(files: Texts, path: str) -> str:
    return files.read(path).decode("utf-8-sig", errors="replace")


def search(files: Texts, paths: Sequence[str], pattern: Pattern[str]) -> Iterator[tuple[Span, Match[str]]]:
    """The first match in each file."""
    for path in paths:
        if found := pattern.search(text := text_of(files, path)):
            yield Span.at(path, text.count("\n", 0, found.start()) + 1), found


@cache
def knowledge(name: str) -> Any:
    """A table under rules/advice."""
    return yaml.load(package_files("schedlint.rules").joinpath("advice", f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
