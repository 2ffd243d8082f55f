"""Runs the whole analysis."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from schedlint.analysis import discovery, effects, guards
from schedlint.analysis.copies import count_copies
from schedlint.analysis.jobs import JobBuilder
from schedlint.analysis.lock_stores import store_flaws
from schedlint.analysis.registration import Registration
from schedlint.analysis.unreadable import unreadable
from schedlint.model import Project, Settings
from schedlint.source.files import Files
from schedlint.source.index import Index
from schedlint.source.python.dialect import Python

# Lowering and evaluation recurse, to depths that they limit themselves.
_RECURSION_LIMIT = 12_000


class Analysis:
    """A project with the source behind it, for those who edit that source."""

    def __init__(self, project: Project, index: Index, registrations: Mapping[str, Registration]) -> None:
        self.project = project
        self.index = index
        self.registrations = registrations  # by job id


def build_index(settings: Settings) -> Index:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    files = Files(settings.root, settings.exclude, settings.overlay)
    libraries = discovery.libraries() | guards.libraries() | effects.libraries() if files.ending(".py") else set()
    index = Index(files, [partial(Python, libraries=libraries)])
    if files.ending(*discovery.JVM_SUFFIXES):
        from schedlint.source.jvm.dialect import Jvm

        index.dialects.append(Jvm(index))
    return index


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Nearly all that the analysis makes lives until its end, so looking for garbage only wastes time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def analyse(settings: Settings) -> Project:
    return analyse_source(settings).project


@_without_collecting()
def analyse_source(settings: Settings, progress: Callable[[str], None] = lambda stage: None) -> Analysis:
    index = build_index(settings)
    builder = JobBuilder(index, settings)
    progress("finding jobs")
    registrations = sorted(discovery.discover(index, settings.knowledge), key=lambda each: each.span)
    jobs = []
    for number, registration in enumerate(registrations, 1):
        progress(f"following job {number} of {len(registrations)}")
        jobs.append(builder.build(registration))
    progress("reading deployment files")
    by_id = {job.id: registration for job, registration in zip(jobs, registrations, strict=True)}
    jobs, remarks = count_copies(index, jobs, settings)
    ignores = builder.annotations.ignores()
    project = Project(
        jobs=tuple(jobs),
        files_checked=sum(len(index.files.ending(*dialect.suffixes)) for dialect in index.dialects),
        unreadable=unreadable(index, jobs),
        ignores=ignores,
        store_flaws=store_flaws(index, jobs),
        remarks=remarks,
    )
    return Analysis(project, index, by_id)
