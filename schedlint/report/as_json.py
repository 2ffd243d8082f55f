"""The JSON report. Fields may be added, but never renamed or removed."""

import json
from collections.abc import Iterable

from schedlint.model import Evidence, Finding, Guard, Job, LockTime, Project
from schedlint.report.baseline import Sifted

Object = dict[str, object]


def to_json(
    project: Project, jobs: Iterable[Job], findings: Iterable[Finding] | None = None, sifted: Sifted | None = None
) -> str:
    report: Object = {"version": 1, "files_checked": project.files_checked, "jobs": [_job(job) for job in jobs]}
    if findings is not None:
        report["findings"] = [_finding(finding) for finding in findings]
    if sifted is not None:
        report["baseline"] = {"accepted": len(sifted.accepted), "stale": [entry._asdict() for entry in sifted.stale]}
    report["remarks"] = _evidence(project.remarks)
    return json.dumps(report, indent=2)


def _job(job: Job) -> Object:
    copies = job.copies
    return {
        "id": job.id,
        "path": job.span.path,
        "line": job.span.line,
        "target": job.target,
        "language": job.language,
        "scheduler": job.scheduler.name,
        "period_s": _number(job.schedule.period_s),
        "aligned": job.schedule.aligned,
        "fires": job.fires,
        "kind": job.kind,
        "kind_confidence": job.verdict.confidence,
        "kind_reason": job.verdict.reason,
        "kind_evidence": _evidence(job.verdict.evidence),
        "effects": sorted({effect.kind for effect in job.effects}),
        "guard": job.guard.kind if job.guard else "none",
        "guards": [_guard(guard) for guard in job.guards],
        "copies": {
            "steady": copies.steady,
            "peak": copies.peak,
            "overlap": copies.overlap,
            "environment": copies.environment,
            "evidence": _evidence(copies.evidence),
        },
    }


def _guard(guard: Guard) -> Object:
    return {
        "kind": guard.kind,
        **_evidence([guard.evidence])[0],
        "name": guard.name,
        "store": guard.store,
        "lease_s": _seconds(guard.lease),
        "hold_s": _seconds(guard.hold),
        "every_s": _seconds(guard.every),
    }


def _finding(finding: Finding) -> Object:
    return {
        "rule": finding.rule,
        "code": finding.code,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "fixable": finding.fixable,
        "jobs": finding.jobs,
        "path": finding.span.path,
        "line": finding.span.line,
        "message": finding.message,
        "consequence": finding.consequence,
        "help": finding.help,
        "evidence": _evidence(finding.evidence),
    }


def _evidence(evidence: Iterable[Evidence]) -> list[Object]:
    return [{"path": span.path, "line": span.line, "label": label} for span, label in evidence]


def _seconds(time: LockTime | None) -> float | None:
    return _number(time.seconds) if time else None


def _number(value: float | None) -> float | None:
    return int(value) if value is not None and value % 1 == 0 else value
