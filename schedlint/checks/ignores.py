"""Ignore comments: what they hide, and which of them hide nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from schedlint.checks.catalog import RULES, matching, unknown_rule
from schedlint.checks.rule import Problem, Rule
from schedlint.checks.rules import unused_ignore
from schedlint.model import Ignore, Span

_EVERY_RULE = "ALL"


def _selectors(ignore: Ignore) -> tuple[str, ...]:
    if ignore.noqa and ignore.rules:
        return tuple(code for code in ignore.rules if code[:3].upper() == "JOB" and code[3:].isdigit())
    return ignore.rules or (_EVERY_RULE,)


def _is_bare_noqa(ignore: Ignore) -> bool:
    return ignore.noqa and not ignore.rules


def _overlaps(one: Span, other: Span) -> bool:
    return one.line <= other.end_line and other.line <= one.end_line


class Ignores:
    def __init__(self, ignores: Iterable[Ignore]) -> None:
        self._all = list(dict.fromkeys(ignores))
        self._used: set[tuple[Span, str]] = set()
        self._by_job: dict[str, list[Ignore]] = defaultdict(list)
        self._by_path: dict[str, list[Ignore]] = defaultdict(list)
        for ignore in self._all:
            self._by_path[ignore.span.path].append(ignore)
            for job in ignore.jobs:
                self._by_job[job].append(ignore)

    def hide(self, rule: Rule, problem: Problem) -> bool:
        hits = {
            (ignore.span, selector)
            for ignore in self._near(problem)
            for selector in _selectors(ignore)
            if any(match is rule for match in matching(selector))
        }
        self._used |= hits
        return bool(hits)

    def _near(self, problem: Problem) -> Iterator[Ignore]:
        """Comments on the job or on a line of the evidence. A bare `noqa` counts only on the reported line."""
        if problem.job:
            yield from (ignore for ignore in self._by_job[problem.job.id] if not _is_bare_noqa(ignore))
        for span, _ in problem.evidence:
            for ignore in self._by_path[span.path]:
                if _is_bare_noqa(ignore):
                    if span == problem.span and ignore.span.line == span.line:
                        yield ignore
                elif _overlaps(ignore.span, span):
                    yield ignore

    def unused(self, enabled: set[str]) -> Iterator[Problem]:
        """Call after every other problem has been through `hide`. A comment is judged only if its rules ran."""
        for ignore in self._all:
            if _is_bare_noqa(ignore):
                continue
            named = {rule.name for selector in ignore.rules for rule in matching(selector) if selector != _EVERY_RULE}
            if unused_ignore.RULE.name in named:
                continue
            for selector in _selectors(ignore):
                rules = matching(selector)
                if not rules:
                    yield unused_ignore.problem(ignore, f"this comment names an {unknown_rule(selector)}")
                elif (ignore.span, selector) not in self._used and all(rule.name in enabled for rule in rules):
                    what = "nothing" if len(rules) == len(RULES) else f"no `{selector}` finding"
                    yield unused_ignore.problem(ignore, f"this ignore comment hides {what}")
