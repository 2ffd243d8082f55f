"""The files that could not be read in full, where that may hide a job or its guard."""

from collections.abc import Sequence

from schedlint.analysis.discovery import may_hold_job
from schedlint.model import Evidence, Job, Span
from schedlint.source.index import Index
from schedlint.source.scope import MAX_DEPTH, Module


def unreadable(index: Index, jobs: Sequence[Job]) -> tuple[Evidence, ...]:
    files = index.files
    guarding = {span.path for job in jobs for span in (job.definition, *(guard.span for guard in job.guards)) if span}
    suffixes = tuple(suffix for dialect in index.dialects for suffix in dialect.suffixes)

    def matters(path: str) -> bool:
        data = files.read(path)
        return path.endswith(suffixes) and (not data or path in guarding or may_hold_job(path, data))

    found = [cause for path, cause in files.unreadable.items() if matters(path)]
    for path, module in index.modules.items():
        if (
            module is not None
            and (any(root.has_error for root in module.roots()) or module.too_deep_at)
            and matters(path)
        ):
            found.extend(_damage(module))
    return tuple(sorted(found))


def _damage(module: Module) -> list[Evidence]:
    if module.too_deep_at:
        return [Evidence(Span.at(module.path, module.too_deep_at), f"is nested deeper than the limit of {MAX_DEPTH}")]
    errors = module.dialect.real_errors(module)
    conflicted = b"\n=======" in module.data and b"<<<<<<< " in module.data
    cause = "has an unresolved merge conflict" if conflicted else "has a syntax error"
    return [Evidence(Span.at(module.path, span.line), cause) for span in errors[:1]]
