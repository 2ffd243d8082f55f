"""The config's `per-file-ignores`."""

from fnmatch import fnmatchcase

from schedlint.checks.catalog import resolve
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Settings


def is_ignored(settings: Settings, rule: Rule, problem: Problem) -> bool:
    """Whether the rule is off in the file that the problem is reported in, or in one that holds its job."""
    spans = (problem.span, *((problem.job.span, problem.job.definition) if problem.job else ()))
    return any(
        any(span and _matches(span.path, pattern) for span in spans) and rule.name in resolve(selectors)
        for pattern, selectors in settings.per_file_ignores
    )


def _matches(path: str, pattern: str) -> bool:
    """A pattern names a file or a folder from the root; without a `/` inside it, at any depth."""
    glob = pattern.replace("\\", "/").rstrip("/")
    anywhere = "/" not in glob or glob.startswith("**/")
    glob = "/" + glob.removeprefix("./").removeprefix("**/").lstrip("/")
    forms = {f"*{each}" if anywhere else each for each in (glob, glob.replace("/**/", "/"))}
    return any(fnmatchcase(f"/{path}", form + end) for form in forms for end in ("", "/*"))
