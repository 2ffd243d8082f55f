"""Adds elements to an XML file, leaving every other byte alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.parsers import expat

from schedlint.fix.jvm.text import Text, unreadable

_REST_OF_LINE = re.compile(rb"[ \t]*(<!--[^\r\n]*?-->[ \t]*)?[\r\n]")
_TAG = re.compile(rb"""<(?:"[^"]*"|'[^']*'|[^>"'])*>""")


@dataclass
class Element:
    name: str
    start: int
    closing: int = 0  # where its end tag starts
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    def child(self, name: str) -> "Element | None":
        return next((each for each in self.children if each.name == name), None)


class Markup(Text):
    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        self.root = self._parse(self.data)

    def source(self, element: Element) -> bytes:
        return self.data[element.start : element.end]

    def add_child(self, parent: Element, lines: Sequence[str], after: Element | None = None) -> None:
        """Adds it last, or after another child. Tabs in `lines` stand for levels of indentation."""
        outer, sibling = self.indentation(parent.start), after or next(reversed(parent.children), None)
        own_line = sibling is not None and self.starts_line(sibling.start)
        margin = self.indentation(sibling.start) if sibling and own_line else outer + self.indent_unit
        unit = margin.removeprefix(outer) or self.indent_unit
        block = [margin + line.replace("\t", unit) for line in lines]
        if after is not None and _REST_OF_LINE.match(self.data, after.end):
            self.add_below(after.end, block)
        elif parent.closing == parent.end:
            self.replace(parent.end - 2, parent.end, "\n".join([">", *block, f"{outer}</{parent.name}>"]))
        elif self.starts_line(parent.closing):
            self.insert(self.line_start(parent.closing), "".join(f"{line}\n" for line in block))
        else:
            self.insert(parent.closing, "".join(map(str.strip, block)))

    def render(self) -> bytes:
        data = super().render()
        self._parse(data[data.find(b"<") :])
        return data

    def _parse(self, data: bytes) -> Element:
        # Only the places of tags matter, and expat reads no multi-byte encoding but UTF-8.
        data = re.sub(rb"[\x80-\xff]", b"x", data)
        parser = expat.ParserCreate("utf-8")
        parser.UseForeignDTD(True)  # Maven knows HTML's entities
        stack = [Element("", 0)]

        def opened(name: str, _: object) -> None:
            stack[-1].children.append(Element(name, parser.CurrentByteIndex))
            stack.append(stack[-1].children[-1])

        def closed(_: str) -> None:
            element, here = stack.pop(), parser.CurrentByteIndex
            opening, closing = _TAG.match(data, element.start), _TAG.match(data, here)
            element.closing = here
            element.end = here if closing is None or (opening and opening[0].endswith(b"/>")) else closing.end()

        parser.StartElementHandler, parser.EndElementHandler = opened, closed
        try:
            parser.Parse(data, True)
        except expat.ExpatError:
            raise unreadable(self.path) from None
        return stack[0].children[0]
