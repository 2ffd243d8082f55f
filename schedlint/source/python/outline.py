"""Parses a large file without the bodies of its functions, and each body when it is first needed.

A job reaches a few functions of each file, and a tree costs some twenty times its source in memory.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Range

_SMALLEST_FILE = 12_000
_SMALLEST_BODY = 200
_DEF = re.compile(rb"\n( *)(?:async )?def ")
_BODY_START = re.compile(rb":[ \t]*(?:#.*)?\n(?:[ \t]*(?:#.*)?\n)* +")


@cache
def _language() -> Language:
    return Language(tree_sitter_python.language())


@cache
def _block_end(indent: int) -> re.Pattern[bytes]:
    """The first line that is no longer part of a definition with this indent."""
    return re.compile(rb"\n {0,%d}[^\s#)\]]" % indent)


class Outline:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts: list[int] = []
        self._skipped: list[Range] = []  # each from `def` to the end of the body
        # A body is lowered once, so its tree is kept only to report an error in it.
        self._broken: dict[int, Node] = {}
        self._latest: tuple[int, Node] | None = None
        outline = self._parse_outline() if len(data) >= _SMALLEST_FILE else None
        if outline is None or outline.has_error:  # unusual layout can mislead the patterns
            self._starts, self._skipped = [], []
            outline = Parser(_language()).parse(data).root_node
        self.root = outline

    def roots(self) -> list[Node]:
        """The outline, and the bodies in which errors have been met."""
        return [self.root, *self._broken.values()]

    def tree_at(self, offset: int) -> Node:
        """The root of a tree that has everything at this offset."""
        position = bisect_right(self._starts, offset) - 1
        if position < 0 or offset >= self._skipped[position].end_byte:
            return self.root
        if self._latest is None or self._latest[0] != position:
            root = Parser(_language(), included_ranges=[self._skipped[position]]).parse(self._data).root_node
            self._latest = position, root
            if root.has_error:
                self._broken[position] = root
        return self._latest[1]

    def in_full(self, definition: Node) -> Node:
        """A function's node with its body."""
        position = bisect_right(self._starts, definition.start_byte) - 1
        if position < 0 or self._starts[position] != definition.start_byte:
            return definition
        return self.tree_at(definition.start_byte).children[0]

    def _parse_outline(self) -> Node:
        data = self._data
        text = bytearray(data)
        kept: list[Range] = []
        row = counted = 0

        def point(offset: int) -> tuple[int, int]:
            nonlocal row, counted
            row += data.count(b"\n", counted, offset)
            counted = offset
            return row, offset - data.rfind(b"\n", 0, offset) - 1

        resume, resume_point = 0, (0, 0)
        for start, body, end in _functions(data):
            start_point = point(start)
            kept.append(Range(resume_point, point(body), resume, body))
            # The body's last byte stands in for all of it, so that the function's node keeps its extent.
            resume = end - 1
            text[resume] = ord("0")
            resume_point = point(resume)
            self._starts.append(start)
            self._skipped.append(Range(start_point, point(end), start, end))
        kept.append(Range(resume_point, point(len(data)), resume, len(data)))
        return Parser(_language(), included_ranges=kept).parse(bytes(text)).root_node


def _functions(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Where each outermost function starts, where its body starts, and where it ends."""
    position = outside_strings = 0
    while found := _DEF.search(data, position):
        start = found.end(1)
        after = _block_end(len(found[1])).search(data, start)
        end = position = after.start() if after else len(data)
        body = _BODY_START.search(data, start, end)
        if body is None or end - body.end() < _SMALLEST_BODY:
            continue
        signature = data[start : body.start()]
        is_plain = signature.count(b"(") == signature.count(b")") > 0 and b"#" not in signature.rpartition(b"\n")[2]
        if is_plain and _strings_close(data, outside_strings, start) and _strings_close(data, start, end):
            outside_strings = end
            yield start, body.end(), _end_of_code(data, body.end(), end)


def _strings_close(data: bytes, start: int, end: int) -> bool:
    return data.count(b'"""', start, end) % 2 == 0 and data.count(b"'''", start, end) % 2 == 0


def _end_of_code(data: bytes, start: int, end: int) -> int:
    """Step back over blank lines and comments, which belong to what follows."""
    while (line_start := data.rfind(b"\n", start, end)) >= 0:
        if data[line_start:end].lstrip()[:1] not in (b"", b"#"):
            break
        end = line_start
    return end
