"""Runs the whole analysis."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from schedlint.analysis import discovery, guards
from schedlint.analysis.copies import count_copies
from schedlint.analysis.jobs import JobBuilder
from schedlint.analysis.unreadable import unreadable
from schedlint.model import Project, Settings
from schedlint.source.files import Files
from schedlint.source.index import Index
from schedlint.source.python.dialect import Python

# Lowering and evaluation recurse, to depths that they limit themselves.
_RECURSION_LIMIT = 12_000


def build_index(settings: Settings) -> Index:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    files = Files(settings.root, settings.exclude, settings.overlay)
    index = Index(files, [partial(Python, libraries=discovery.libraries() | guards.libraries())])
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


@_without_collecting()
def analyse(settings: Settings) -> Project:
    index = build_index(settings)
    builder = JobBuilder(index, settings)
    registrations = sorted(discovery.discover(index, settings.knowledge), key=lambda each: each.span)
    jobs = [builder.build(registration) for registration in registrations]
    jobs, remarks = count_copies(index, jobs, settings)
    ignores = builder.annotations.ignores()
    return Project(
        jobs=tuple(jobs),
        files_checked=sum(len(index.files.ending(*dialect.suffixes)) for dialect in index.dialects),
        unreadable=unreadable(index, jobs),
        ignores=ignores,
        remarks=remarks,
    )
