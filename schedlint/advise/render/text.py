"""The plan for a terminal."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence

from schedlint.advise.document import Block, Code, Fields, Items, Paragraph, Plan, Section, Table, Tone, brief
from schedlint.report.plain import printable

_WIDEST, _NARROWEST = 120, 60
_STYLES: dict[Tone | None, str] = {None: "1", "bad": "1;31", "open": "1;33", "good": "1;32"}


def render(plan: Plan) -> str:
    writer = _Writer()
    lines = [writer.styled(plan.title, None)]
    for section in plan.sections:
        lines += writer.section(section, 0)
    return re.sub(r"\n{3}(?! {4})", "\n\n", "\n".join(lines)).rstrip() + "\n"


class _Writer:
    """It styles its few headings itself: importing rich would take a third as long as checking a small project."""

    def __init__(self) -> None:
        terminal = sys.stdout.isatty()
        self._width = max(_NARROWEST, min(shutil.get_terminal_size().columns, _WIDEST)) if terminal else _WIDEST
        self._colour = not os.environ.get("NO_COLOR") and (terminal or bool(os.environ.get("FORCE_COLOR")))

    def styled(self, text: str, tone: Tone | None) -> str:
        return f"\x1b[{_STYLES[tone]}m{printable(text)}\x1b[0m" if self._colour else printable(text)

    def section(self, section: Section, depth: int) -> Iterator[str]:
        indent = "  " * depth
        title = f"{section.title}: {section.tag}" if section.tag else section.title
        yield ""
        yield indent + self.styled(title, section.tone)
        if not depth:
            yield "=" * min(len(title), self._width)
        for block in section.blocks:
            yield from self._block(block, depth)
        if (minor := brief(section.blocks)).items:
            yield ""
            yield from self._block(minor, depth)

    def _block(self, block: Block, depth: int) -> Iterator[str]:
        indent = "  " * (2 * depth)
        if isinstance(block, Section):
            yield from () if block.minor else self.section(block, depth + 1)
        elif isinstance(block, Paragraph):
            yield from self._wrap(block.text, indent)
        elif isinstance(block, Items):
            for item in block.items:
                yield from self._wrap(item, f"{indent}- ")
        elif isinstance(block, Fields):
            room = max((len(label) for label, _ in block.fields), default=0) + 2
            for label, text in block.fields:
                yield from self._wrap(text, indent + (f"{label}:" if label else "").ljust(room))
        elif isinstance(block, Table):
            yield ""
            yield from self._table([block.head, *block.rows], indent)
        elif isinstance(block, Code):
            lines = block.text.split("\n")
            gap = [""] if len(lines) > 2 else []
            yield from gap
            if block.path:
                yield f"{indent}    {self.styled(f'--- {block.path}', None)}"
            yield from (f"{indent}    {printable(line)}".rstrip() for line in lines)
            yield from gap

    def _table(self, rows: Sequence[Sequence[str]], indent: str) -> Iterator[str]:
        """The last column wraps. If the others leave it no room, each row becomes an item."""
        cells = [[printable(cell).replace("`", "") for cell in row[:-1]] for row in rows]
        widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
        last = min(30, max(len(row[-1]) for row in rows))
        if len(indent) + sum(widths) + last > self._width:
            for row in rows[1:]:
                pairs = (f"{head}: {cell}" for head, cell in zip(rows[0][1:], row[1:], strict=True))
                yield from self._wrap(f"{row[0]}. {'; '.join(pairs)}", f"{indent}- ")
            return
        for row, first in zip(rows, cells, strict=True):
            yield from self._wrap(row[-1], indent + "".join(map(str.ljust, first, widths)))

    def _wrap(self, text: str, lead: str) -> list[str]:
        text, room = printable(text), max(self._width - len(lead), 20)
        lines = [text]
        if len(text) > room:
            # Code stays on one line where it fits, so that it can be copied.
            glued = re.sub(
                "`[^`]+`", lambda span: span[0].replace(" ", "\0") if len(span[0]) <= room else span[0], text
            )
            lines = textwrap.wrap(glued, room, break_long_words=False, break_on_hyphens=False)
            lines = [line.replace("\0", " ") for line in lines]
        return [(" " * len(lead) if number else lead) + line for number, line in enumerate(lines)]
