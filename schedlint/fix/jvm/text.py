"""Edits to a file's bytes. Only ASCII is added, so the file keeps its encoding, whichever that is."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from schedlint.analysis.shedlock.obstacle import Obstacle, before_fixing


class Text:
    def __init__(self, path: str, data: bytes) -> None:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Obstacle(f"{path} is in UTF-16", before_fixing("Save it as UTF-8"))
        self.path = path
        self.data = data.removeprefix(codecs.BOM_UTF8)
        self.lines = self.data.splitlines(keepends=True)
        self.starts = [0, *accumulate(map(len, self.lines))]
        ends = Counter(re.findall(rb"\r\n?|\n", self.data))
        self.newline = ends.most_common(1)[0][0].decode() if ends else "\n"
        self._mark = data[: len(data) - len(self.data)]
        self._edits: list[tuple[int, int, str]] = []

    def line_start(self, offset: int) -> int:
        return max(self.data.rfind(end, 0, offset) for end in (b"\n", b"\r")) + 1

    def indentation(self, offset: int) -> str:
        """That of the line which holds an offset."""
        line = self.data[self.line_start(offset) : offset + 200]
        return line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def starts_line(self, offset: int) -> bool:
        return not self.data[self.line_start(offset) : offset].strip()

    @property
    def indent_unit(self) -> str:
        """The smallest of the steps by which its lines usually move in."""
        margins = [found.decode() for found in re.findall(rb"(?:^|[\r\n])([ \t]*)[^\s*]", self.data)]
        steps = Counter(new[len(old) :] for old, new in pairwise(margins) if len(new) > len(old))
        if sum(count for step, count in steps.items() if "\t" in step) * 2 > steps.total():
            return "\t"
        return min((step for step in steps if step in ("  ", "   ", "    ")), key=len, default="    ")

    @property
    def trailing_comma(self) -> str:
        """Kotlin allows one only from version 1.4, so only a file that has one gets another."""
        return "," if self.path.endswith(".kt") and re.search(rb",\s*[\r\n]\s*\)", self.data) else ""

    def replace(self, start: int, end: int, text: str) -> None:
        """`text` has `\\n` for its line ends. The same edit twice is made once."""
        if (start, end, text) not in self._edits:
            self._edits.append((start, end, text))

    def insert(self, offset: int, text: str) -> None:
        self.replace(offset, offset, text)

    def add_below(self, offset: int, lines: Sequence[str]) -> None:
        """Adds lines after the one that holds an offset."""
        end = re.compile(rb"\r\n?|\n").search(self.data, offset)
        if end is None:
            self.insert(len(self.data), "".join(f"\n{line}" for line in lines))
        else:
            self.insert(end.end(), "".join(f"{line}\n" for line in lines))

    def append(self, lines: Sequence[str]) -> None:
        self.add_below(max(len(self.data) - 1, 0), lines)

    def render(self) -> bytes:
        pieces, position = [self._mark], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self.data[position:start], text.replace("\n", self.newline).encode("ascii")]
            position = end
        return b"".join([*pieces, self.data[position:]])

    def in_same_style(self, text: str) -> bytes:
        """A new file with this one's line ends, and its indentation in place of tabs."""
        return text.replace("\t", self.indent_unit).replace("\n", self.newline).encode()


def unreadable(path: str) -> Obstacle:
    return Obstacle(f"{path} would not parse after the edit", "Check its syntax, or make the change by hand.")
