"""Hands each change to the writer for its language."""

from collections.abc import Sequence
from importlib import import_module

from schedlint.fix.changes import Change, Outcome, Plan, Request, Writer
from schedlint.fix.files import Replacement

# Each module has a `write`, and is imported only for a project that needs it.
_WRITERS = {"schedlint.fix.python": ("python",), "schedlint.fix.jvm": ("java", "kotlin")}


def carry_out(plan: Plan, request: Request) -> Outcome:
    """Works out every new file, and writes none."""
    total = Outcome(left=list(plan.left))
    for module, languages in _WRITERS.items():
        changes: Sequence[Change] = [change for change in plan.changes if change.job.language in languages]
        if changes:
            write: Writer = import_module(module).write
            outcome = write(changes, request)
            total.edited |= outcome.edited
            total.created |= outcome.created
            total.fixed += outcome.fixed
            total.left += outcome.left
            total.notes += outcome.notes
    return total


def replacements(outcome: Outcome, request: Request) -> dict[str, Replacement]:
    read = request.analysis.index.files.read
    found = {path: Replacement(read(path), new) for path, new in outcome.edited.items() if new != read(path)}
    found |= {path: Replacement(None, new) for path, new in outcome.created.items()}
    return dict(sorted(found.items()))
