"""What stands between a tick and the job's work."""

from typing import Literal, NamedTuple

from schedlint.model.span import Evidence, Span

GuardKind = Literal["lock", "leader", "claim", "gate", "local-lock"]


class LockTime(NamedTuple):
    seconds: float | None  # None: written, but its value cannot be worked out
    span: Span
    inherited: bool = False  # comes from a default, which `span` points at when the project sets it


class Flag(NamedTuple):
    """The environment variable, property or profile that a gate reads."""

    name: str
    value: str | None = None  # the value that lets the job run; None for any true one
    negated: bool = False  # the job runs unless the flag has that value


class Guard(NamedTuple):
    kind: GuardKind
    span: Span
    label: str  # "takes a Redis lock"
    library: str = ""  # the key of its entry under rules/guards; ours is "schedlint"
    at_start: bool = False  # decides whether the scheduler starts, not whether one tick runs
    scope: Literal["process", "host", "cluster"] = "cluster"
    store: str | None = None
    name: str | None = None  # only when it is the same text on every run
    keyed: bool = False  # the name includes the job's arguments
    lease: LockTime | None = None  # lockAtMostFor
    hold: LockTime | None = None  # lockAtLeastFor. A lock that is never released holds for its lease
    every: LockTime | None = None  # our runtime's once-a-period form
    renews: bool = False  # a watchdog or an open connection keeps it for as long as the job runs
    flag: Flag | None = None

    # Defects, each with the place that shows it.
    bypassed: Evidence | None = None  # written, but not in force
    result_ignored: Evidence | None = None
    blocks: Evidence | None = None  # losers wait their turn
    never_expires: Evidence | None = None
    unsafe_release: Evidence | None = None
    outlived: Evidence | None = None  # work is handed on and goes on after the release
    unstable_name: Evidence | None = None
    invalid: Evidence | None = None  # a value that the library rejects or cuts
    one_shot: Evidence | None = None  # an election that is never held again

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.span, self.label)
