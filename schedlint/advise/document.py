"""The plan, in no format. Its texts are plain, but for `code` between backticks; each renderer escapes them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from schedlint.model import Span

if TYPE_CHECKING:
    from schedlint.advise.ladder import Advice

Tone = Literal["bad", "open", "good"]
Status = Literal["not-safe", "undecided", "safe"]

_JVM_FOLDERS = re.compile(r"(/?)\bsrc/main/(?:java|kotlin)/(?:.*/)?")
_CODE = re.compile(r"`([^`]+)`")


class Paragraph(NamedTuple):
    text: str


class Items(NamedTuple):
    items: Sequence[str]


class Fields(NamedTuple):
    fields: Sequence[tuple[str, str]]  # label and text


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[str]]


class Code(NamedTuple):
    language: str
    text: str
    path: str | None = None  # the new file that it is meant to be saved as


class Timeline(NamedTuple):
    """A job's runs across the replicas. Formats that can show it work it out with `timeline.charts`."""

    advice: Advice
    replicas: int


class Section(NamedTuple):
    key: str
    title: str
    blocks: Sequence[Block]
    tag: str = ""
    tone: Tone | None = None
    minor: bool = False  # its title, tag and first paragraph say enough


Block = Paragraph | Items | Fields | Table | Code | Timeline | Section


class Plan(NamedTuple):
    title: str
    status: Status
    replicas: int
    advice: Sequence[Advice]
    sections: Sequence[Section]


def code(text: object) -> str:
    if isinstance(text, Span):  # a class's name finds its file, and its package would fill a line
        text = _JVM_FOLDERS.sub(lambda found: "/.../" if found[1] else "", str(text))
    return "`" + (str(text).replace("`", r"\x60") or " ") + "`"


def brief(blocks: Sequence[Block]) -> Items:
    """The minor sections among them, with one item for those that say the same."""
    groups: dict[tuple[str, str], list[str]] = {}
    for block in blocks:
        if isinstance(block, Section) and block.minor and isinstance(first := block.blocks[0], Paragraph):
            groups.setdefault((block.tag, first.text), []).append(block.title)
    return Items([f"{listed(titles, len(titles))}: {tag}. {text}" for (tag, text), titles in groups.items()])


def runs(text: str) -> Iterator[tuple[str, bool]]:
    """The pieces of a text, each with whether it is code."""
    return ((piece, bool(number % 2)) for number, piece in enumerate(_CODE.split(text)) if piece)


def listed(items: Iterable[str], most: int = 3, joiner: str = "and") -> str:
    """Words such as "a, b, c and 4 more"."""
    names = list(dict.fromkeys(items))
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f" {joiner} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}{'' if clause.endswith(('.', '?')) else '.'}"


def fields(*pairs: tuple[str, str]) -> Fields:
    """Those that have a text."""
    return Fields([pair for pair in pairs if pair[1]])
