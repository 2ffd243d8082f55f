"""Findings for code hosts: GitHub's annotations and GitLab's Code Quality report.

Hosts want paths from the repository's root. `prefix` leads from there to the project's root, and ends in `/`.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence

from schedlint.model import Finding
from schedlint.report.plain import printable

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_GITLAB_LEVELS = {"error": "critical", "warning": "minor", "note": "info"}


def fingerprints(findings: Sequence[Finding], prefix: str) -> Iterator[str]:
    """A distinct name for each finding, which stays the same when lines move."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        key = (finding.rule, prefix + finding.span.path, *sorted(finding.jobs)[:1])
        seen[key] += 1
        yield hashlib.sha256(json.dumps([*key, seen[key]]).encode()).hexdigest()[:32]


def github(findings: Sequence[Finding], prefix: str) -> Iterator[str]:
    for finding in findings:
        span = finding.span
        title = f"{finding.code} {finding.rule}"
        where = f"file={_property(prefix + span.path)},line={span.line},endLine={max(span.line, span.end_line)}"
        # The log shows the message alone, so it repeats the place.
        parts = [
            f"{prefix}{span}: {finding.code} {finding.message}",
            *(f"  {prefix}{place}  {label}" for place, label in finding.evidence),
            finding.consequence,
            finding.help,
        ]
        message = "%0A".join(_data(part) for part in parts if part)
        yield f"::{_GITHUB_LEVELS[finding.severity]} {where},title={title}::{message}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def gitlab(findings: Sequence[Finding], prefix: str) -> str:
    items = [
        {
            "description": printable(f"{finding.code}: {finding.message}"),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _GITLAB_LEVELS[finding.severity],
            "location": {"path": prefix + finding.span.path, "lines": {"begin": finding.span.line}},
        }
        for finding, fingerprint in zip(findings, fingerprints(findings, prefix), strict=True)
    ]
    return json.dumps(items, indent=2)
