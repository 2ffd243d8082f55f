"""The parts of discovery that hold for Java and Kotlin alone."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from schedlint.analysis.discovery import catalogue, registered, search
from schedlint.analysis.discovery.starting import Starts
from schedlint.analysis.knowledge import Entry
from schedlint.analysis.registration import Registration
from schedlint.source.index import Index
from schedlint.source.jvm.packages import SUFFIXES


def registrations(index: Index, own: Mapping[str, list[Entry]]) -> Iterator[Registration]:
    starts = Starts(index, SUFFIXES)
    for form in catalogue.forms("jvm", own):
        yield from registered.registrations(form, starts)


def may_hold_job(data: bytes) -> bool:
    return any(search.could_match(form, data) for form in catalogue.forms("jvm", {}))
