"""What a rule reports."""

from typing import Literal, NamedTuple

from schedlint.model.job import Confidence
from schedlint.model.span import Evidence, Span

Severity = Literal["error", "warning", "note"]


class Finding(NamedTuple):
    rule: str
    code: str
    severity: Severity
    confidence: Confidence
    span: Span
    message: str
    jobs: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    consequence: str = ""  # what happens in production
    help: str = ""  # what to do
    fixable: bool = False
