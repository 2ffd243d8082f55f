"""Findings as SARIF 2.1.0, with all that GitHub's code scanning asks for."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from urllib.parse import quote

from schedlint.checks.catalog import RULES
from schedlint.checks.rule import Rule
from schedlint.model import Finding, Span
from schedlint.report.hosts import fingerprints
from schedlint.report.pages import page
from schedlint.report.plain import printable
from schedlint.report.sources import Sources

Object = dict[str, object]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1024
_RULE_INDEX = {rule.code: index for index, rule in enumerate(RULES)}


def to_sarif(findings: Sequence[Finding], prefix: str, sources: Sources) -> str:
    def location(span: Span) -> Object:
        lines = sources.lines(span) or [""]
        region = {
            "startLine": span.line,
            "startColumn": 1,
            "endLine": span.line + len(lines) - 1,
            "endColumn": len(lines[-1]) + 1,
        }
        return {"physicalLocation": {"artifactLocation": {"uri": quote(prefix + span.path)}, "region": region}}

    def result(finding: Finding, fingerprint: str) -> Object:
        evidence = list(enumerate(finding.evidence, 1))
        # GitHub shows a related location only if the message links to it.
        links = "; ".join(f"[{_text(label)}]({number})" for number, (_, label) in evidence)
        parts = (f"{_text(finding.message)}.", _text(finding.consequence), _text(finding.help), f"Evidence: {links}.")
        return {
            "ruleId": finding.code,
            "ruleIndex": _RULE_INDEX[finding.code],
            "level": finding.severity,
            "message": {"text": "\n".join(filter(None, parts))},
            "locations": [location(finding.span)],
            "relatedLocations": [
                {"id": number, "message": {"text": _text(label)}, **location(span)}
                for number, (span, label) in evidence
            ],
            "partialFingerprints": {"schedlint/v1": fingerprint},
            "properties": {"confidence": finding.confidence, "fixable": finding.fixable, "jobs": finding.jobs},
        }

    driver = {"name": "schedlint", "version": version("schedlint"), "rules": [_rule(rule) for rule in RULES]}
    results = list(map(result, findings, fingerprints(findings, prefix)))
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(rule: Rule) -> Object:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary} {rule.production}"[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.remedy, "markdown": page(rule)},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {
            "tags": ["reliability"],
            "problem.severity": "recommendation" if rule.severity == "note" else rule.severity,
        },
    }


def _text(text: str) -> str:
    """In a SARIF message, brackets make links and braces make placeholders."""
    return re.sub(r"[][\\]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")
