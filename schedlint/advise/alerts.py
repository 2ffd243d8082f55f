"""Prometheus alert rules for the locks, on our runtime's metrics or on ShedLock's through Micrometer."""

import json
import math
import re
from collections.abc import Iterator, Sequence

from schedlint.advise.ladder import DAY, Advice
from schedlint.advise.schedules import longest_gap
from schedlint.checks.terms import as_literal

_LONGEST_WATCHED = 7 * DAY  # Prometheus keeps 15 days unless told otherwise
_LEAST_GRACE_S, _MOST_GRACE_S = 300, 3600
_EVENTS = "schedlint_lock_events_total"
_SUCCESS = "schedlint_job_last_success_timestamp_seconds"


def overdue_after(advice: Advice) -> int | None:
    """Seconds without a success that mean a lost tick, and not a late or slow one."""
    gap = longest_gap(advice.job.schedule)
    if gap is None or gap > _LONGEST_WATCHED:
        return None
    running = advice.job.worst_case.seconds if advice.job.worst_case else 0
    return 60 * math.ceil((gap + running + min(max(gap, _LEAST_GRACE_S), _MOST_GRACE_S)) / 60)


def rules(locked: Sequence[Advice], with_listener: bool) -> str:
    """`locked` are jobs whose lock is observable. Without ShedLock's listener, only its runs are counted."""
    windows: dict[tuple[str, str], int] = {}
    leases: dict[float, list[str]] = {}
    for advice in locked:
        if advice.lock and advice.lock.name:
            if (seconds := overdue_after(advice)) is not None:
                key = advice.lock.library, advice.lock.name
                windows[key] = min(seconds, windows.get(key, seconds))
            if advice.lock.library == "shedlock" and advice.lock.lease_s and not advice.lock.renews:
                leases.setdefault(advice.lock.lease_s, []).append(advice.lock.name)
    libraries = {advice.lock.library for advice in locked if advice.lock}
    lines = ["groups:", "  - name: scheduled-jobs", "    rules:"]
    for (library, name), seconds in windows.items():
        lines += _overdue(library, name, seconds)
    if "schedlint" in libraries:
        lines += _rule("JobLockStoreError", _happened("store-error"))
        lines += _rule("JobLeaseLost", _happened("lease-lost"))
    if "shedlock" in libraries and with_listener:
        # An attempt that is neither won nor lost has thrown.
        counts = (f"increase(shedlock_lock_{name}_total[15m])" for name in ("attempts", "acquired", "not_acquired"))
        lines += _rule("ShedLockStoreError", f"sum by (lock_name) ({' - '.join(counts)}) > 0.5", wait="5m")
    if leases and with_listener:
        lines += _rule("JobLeaseOutlasted", " or ".join(_outlasted(*each) for each in sorted(leases.items())))
    return "\n".join(lines)


def _outlasted(lease: float, names: Sequence[str]) -> str:
    either = "|".join(re.sub(r"[\\.+*?()|[\]{}^$]", r"\\\g<0>", name) for name in names)
    longest = f"shedlock_execution_duration_seconds_max{{lock_name=~{_quoted(either)}}}"
    return f"max by (lock_name) ({longest}) > {lease:g}"


def _overdue(library: str, name: str, seconds: int) -> Iterator[str]:
    """`absent` also fires when a restart has wiped the metric, or the job has never run."""
    window = as_literal(seconds).strip('"')
    if library == "schedlint":
        recent = f"max_over_time({_SUCCESS}{{lock={_quoted(name)}}}[{window}]) > time() - {seconds}"
    else:
        recent = f"increase(shedlock_lock_acquired_total{{lock_name={_quoted(name)}}}[{window}]) > 0"
    # A label is a Go template.
    label = f"{{{{ {_quoted(name)} }}}}" if "{{" in name else name
    yield from _rule("JobOverdue", f"absent({recent})")
    yield f"        labels: {{lock: {_quoted(label)}}}"


def _happened(event: str) -> str:
    """A counter appears with its first event, which `increase` alone would miss."""
    counter = f'{_EVENTS}{{event="{event}"}}'
    return f"sum by (lock) (increase({counter}[15m]) > 0 or ({counter} unless {counter} offset 15m))"


def _rule(name: str, expression: str, wait: str = "") -> Iterator[str]:
    yield f"      - alert: {name}"
    yield "        expr: '" + expression.replace("'", "''") + "'"
    if wait:
        yield f"        for: {wait}"


def _quoted(text: str) -> str:
    """A string that YAML, PromQL and Go all read alike."""
    plain = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in plain)
