"""What `fix` prints."""

import io
from collections.abc import Iterator, Mapping
from difflib import diff_bytes, unified_diff

from schedlint.checks import wording
from schedlint.fix.changes import Outcome
from schedlint.fix.files import Replacement
from schedlint.model import Job
from schedlint.report.plain import counted, printable


def diff(replacements: Mapping[str, Replacement]) -> bytes:
    """A patch that `git apply` takes, in the files' own encodings and line ends."""
    lines = []
    for path, (old, new) in replacements.items():
        end = "\t" if " " in path else ""
        names = ("/dev/null" if old is None else f"a/{path}{end}").encode(), f"b/{path}{end}".encode()
        for line in diff_bytes(unified_diff, io.BytesIO(old or b"").readlines(), io.BytesIO(new).readlines(), *names):
            lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(lines)


def summary(outcome: Outcome, files: int, written: bool) -> str:
    return "\n".join(map(printable, _lines(outcome, files, written)))


def _lines(outcome: Outcome, files: int, written: bool) -> Iterator[str]:
    verb = "Fixed" if written else "Would fix"
    if outcome.fixed:
        yield f"{verb}:"
        yield from (f"  {_where(job)}: {what}" for job, what in sorted(outcome.fixed, key=lambda each: each.job.span))
        yield ""
    if outcome.left:
        yield "Left alone:"
        for job, reason, step in sorted(outcome.left, key=lambda each: each.job.span):
            yield f"  {_where(job)}: {reason}."
            yield f"    {step}"
        yield ""
    if outcome.notes:
        yield "Before you deploy:"
        yield from (f"  - {note}" for note in dict.fromkeys(outcome.notes))
        yield ""
    fixed, left = len({each.job.id for each in outcome.fixed}), len({each.job.id for each in outcome.left})
    done = f"{verb} {counted(fixed, 'job')} in {counted(files, 'file')}" if fixed else "Changed nothing"
    yield f"{done}; left {counted(left, 'job')} alone." if left else f"{done}." if fixed else "Nothing to fix."


def _where(job: Job) -> str:
    return f"{job.span} {wording.name(job)}"
