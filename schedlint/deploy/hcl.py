"""Reads Terraform's syntax as a tree. An expression that is more than a literal or a reference is unknown."""

import re

from schedlint.deploy.document import Node, documents, without_placeholders
from schedlint.deploy.workload import UNKNOWN, NotUnderstood
from schedlint.model import Span

REFERENCE = "reference"  # the tag of a node such as `var.count`

_TOKEN = re.compile(
    r"(?P<blank>[ \t\r]+|(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z))"
    r"|<<-?(?P<end>\w+)\n(?P<heredoc>.*?)(?:^[ \t]*(?P=end)$|\Z)"
    r'|"(?P<string>(?:\$\{[^}\n]*+\}|\\.|[^"\\\n])*+)"'
    r"|(?P<word>[\w-]++(?:\.[\w-]++|\[[\w.\"-]*\])*+)|.",
    re.DOTALL | re.MULTILINE,
)
_CLOSING = {"{": "}", "[": "]", "(": ")"}
_MAX_DEPTH = 60


def parse(text: str, path: str) -> Node:
    """Blocks nest under their type and labels: `resource`, `aws_ecs_service`, `web`."""
    return _Parser(text, path).body(0)


class _Parser:
    def __init__(self, text: str, path: str) -> None:
        self._tokens: list[tuple[re.Match[str], Span]] = []
        line = 1
        for match in _TOKEN.finditer(text):
            if not match["blank"]:
                self._tokens.append((match, Span.at(path, line)))
            line += match[0].count("\n")
        self._tokens.reverse()
        self._span = Span.at(path, 1)

    def body(self, depth: int) -> Node:
        entries: dict[str, Node] = {}
        node = Node(entries, self._span)
        keys: list[str] = []
        while (token := self._take()) and token[0] != "}":
            if token[0] in "=:{" and keys:
                value = self.body(self._deeper(depth)) if token[0] == "{" else self._expression(depth)
                holder = entries
                for key in keys[:-1][:_MAX_DEPTH]:
                    holder = holder.setdefault(key, value.holding({})).entries
                # `locals` may be written many times.
                holder[keys[-1]] = (
                    value.holding(holder[keys[-1]].entries | value.entries) if keys[-1] in holder else value
                )
            keys = [*keys[-3:], token["word"] or token["string"]] if token["word"] or token["string"] else []
        if depth and token is None:
            raise NotUnderstood(node.span, "has a block that is never closed")
        return node

    def _deeper(self, depth: int) -> int:
        if depth >= _MAX_DEPTH:
            raise NotUnderstood(self._span, f"nests more than {_MAX_DEPTH} levels")
        return depth + 1

    def _take(self) -> re.Match[str] | None:
        if not self._tokens:
            return None
        token, self._span = self._tokens.pop()
        return token

    def _peek(self) -> str:
        return self._tokens[-1][0][0] if self._tokens else "\n"

    def _expression(self, depth: int) -> Node:
        terms = []
        while self._peek() not in "\n,}])" and (token := self._take()):
            terms.append(self._term(token, self._deeper(depth)))
        return terms[0] if len(terms) == 1 else Node(UNKNOWN, self._span)

    def _term(self, token: re.Match[str], depth: int) -> Node:
        span = self._span
        if token[0] == "{":
            return self.body(depth)
        if token[0] in _CLOSING:
            items = []
            while self._tokens and self._peek() not in "}])":
                items += [self._expression(depth)] if self._peek() not in "\n," or not self._take() else []
            self._take()
            return Node(items, span)
        if token["word"] and self._peek() == "(" and (opening := self._take()):
            arguments = self._term(opening, depth).items
            if token[0] in ("jsonencode", "tostring", "tonumber") and arguments:
                return arguments[0]
            return Node(arguments, span, token[0])
        if token["heredoc"] and token["heredoc"].lstrip().startswith("["):
            lines = [Span.at(span.path, span.line + n + 1) for n in range(token["heredoc"].count("\n") + 1)]
            return next(iter(documents(without_placeholders(token["heredoc"]), ".json", lines)), Node(UNKNOWN, span))
        text = token["word"] or token["string"] or ""
        if whole := re.fullmatch(r"\$\{([\w.-]+)\}", text):
            return Node(whole[1], span, REFERENCE)
        return Node(text, span, REFERENCE if token["word"] and "." in text else "")
