"""A file's habits, for the code that is added to it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_STRING = re.compile(r"""#.*|"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')""")
_USUAL_WIDTHS = (88, 100, 120)


class Style(NamedTuple):
    quote: str
    indent: str
    newline: str
    width: int

    @classmethod
    def of(cls, text: str, indent: str, newline: str) -> "Style":
        quotes = [string[0] for string in _STRING.findall(text) if string]
        longest = max(map(len, text.splitlines()), default=0)
        width = next((width for width in _USUAL_WIDTHS if longest <= width), _USUAL_WIDTHS[-1])
        return cls("'" if quotes.count("'") > quotes.count('"') else '"', indent, newline, width)

    def quoted(self, text: str) -> str:
        """Any text as a literal in plain ASCII."""
        escaped = text.encode("unicode_escape").decode().replace(self.quote, f"\\{self.quote}")
        return f"{self.quote}{escaped}{self.quote}"

    def requoted(self, source: str) -> str:
        """Source text with its simple strings in the file's quotes."""

        def swap(found: re.Match[str]) -> str:
            simple = found[1] and not re.search(r"""["'\\]""", found[1][1:-1])
            return f"{self.quote}{found[1][1:-1]}{self.quote}" if simple else found[0]

        return _STRING.sub(swap, source)

    def call(self, head: str, arguments: Sequence[str], tail: str, column: int) -> list[str]:
        """The lines of a call that starts in this column, broken as formatters break them."""
        joined = ", ".join(arguments)
        if column + len(head) + len(joined) + len(tail) + 2 <= self.width:
            return [f"{head}({joined}){tail}"]
        fits = column + len(self.indent) + len(joined) <= self.width
        inner = [joined] if fits else [f"{argument}," for argument in arguments]
        return [f"{head}(", *(self.indent + line for line in inner), f"){tail}"]
