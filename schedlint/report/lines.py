"""Reports with one line for each finding or rule. They need no rich."""

from collections import Counter
from collections.abc import Iterable, Iterator

from schedlint.model import Finding
from schedlint.report.plain import printable
from schedlint.report.sources import Sources


def concise(findings: Iterable[Finding], sources: Sources) -> Iterator[str]:
    for finding in findings:
        yield printable(
            f"{sources.place(finding.span)}:1: {finding.severity}[{finding.code} {finding.rule}]: {finding.message}"
        )


def statistics(findings: Iterable[Finding]) -> Iterator[str]:
    counts = Counter((finding.code, finding.rule) for finding in findings)
    width = len(str(max(counts.values(), default=0)))
    for (code, rule), count in sorted(counts.items(), key=lambda row: (-row[1], row[0])):
        yield f"{count:>{width}}  {code}  {rule}"
