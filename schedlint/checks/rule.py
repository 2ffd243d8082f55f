"""What a rule is made of."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from schedlint.model import Confidence, Evidence, Guard, Job, Project, Severity, Span


class Problem(NamedTuple):
    """What a rule saw, before severity caps and ignore comments."""

    message: str
    consequence: str
    help: str
    evidence: tuple[Evidence, ...]  # the first is where it is reported
    job: Job | None = None
    confidence: Confidence = "high"
    severity: Severity | None = None  # when it is below the rule's highest
    fixable: bool = False
    cause: Hashable = None  # one rule's problems with the same cause become one finding

    @property
    def span(self) -> Span:
        return self.evidence[0].span


Check = Callable[[Project], Iterable[Problem]]


class Rule(NamedTuple):
    code: str
    name: str
    severity: Severity  # the highest that it reports
    summary: str
    production: str  # what happens in production
    remedy: str
    flagged: Mapping[str, str]  # a project that the rule reports, by path
    clean: Mapping[str, str]  # the files that change or are added to put it right
    check: Check | None  # None for a rule about the other rules' results
    ways_out: Mapping[str, str] = {}  # by a word in the scheduler's name or title
    runtime_example: str = ""  # the remedy in Python, with `schedlint.runtime`
    extra_runs: bool = False  # milder or silent where few copies run, or a repeat is harmless
    spares_lone_scheduler: bool = True  # with extra_runs: silent for one process that only runs the scheduler
    replaces: tuple[str, ...] = ()  # rules that would report the same cause for the same job


def each_job(check: Callable[[Job], Problem | None]) -> Check:
    def run(project: Project) -> Iterator[Problem]:
        for job in project.jobs:
            if problem := check(job):
                yield problem._replace(job=job)

    return run


def each_shared_lock(check: Callable[[Job, Guard], Problem | None]) -> Check:
    def run(project: Project) -> Iterator[Problem]:
        for job in project.jobs:
            for lock in job.guards:
                if lock.kind in ("lock", "leader") and (problem := check(job, lock)):
                    yield problem._replace(job=job)

    return run
