"""What the user asked for, from the config file and the command line."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from schedlint.model.finding import Severity
from schedlint.model.span import Span


class UsageError(Exception):
    """Bad usage or bad config. The message is one line that names the cause."""


class Declaration(NamedTuple):
    """What the user says about a job, in a comment or in the config."""

    span: Span
    kind: str | None = None  # "singleton" or "per-node"
    idempotent: bool = False
    worst_case_s: float | None = None


class Settings(NamedTuple):
    root: Path
    exclude: tuple[str, ...] = ()  # gitignore patterns, on top of the defaults
    instances: int | None = None
    replicas: int | None = None  # --replicas
    declarations: tuple[tuple[str, Declaration], ...] = ()  # by a glob on a job's id or target
    knowledge: Mapping[str, list[dict[str, Any]]] = {}  # "schedulers", "guards", "effects": entries as in rules/
    overlay: Mapping[str, str] = {}  # text that stands in for a file on disk, by path from the root
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    per_file_ignores: tuple[tuple[str, tuple[str, ...]], ...] = ()  # rules that are off, by a glob on paths
    fail_on: Severity = "error"
    baseline: Path | None = None  # from the root; None for the default file, which need not exist
