"""The `--store` option."""

import ast
import keyword
import re
from typing import Literal, NamedTuple

from schedlint.model import UsageError

SPELLINGS = "env:NAME, django[:ALIAS] or py:MODULE:EXPRESSION"


class Store(NamedTuple):
    kind: Literal["env", "django", "py"]
    name: str  # the variable, alias or module
    expression: str = ""


def parse_store(spec: str) -> Store:
    if "://" in spec:  # not echoed: it may hold a password
        raise UsageError("--store takes no URL, which would end up in the code: put it in a variable and pass env:NAME")
    kind, _, rest = spec.partition(":")
    if kind == "env" and re.fullmatch(r"[A-Za-z_][\w.-]*", rest, re.ASCII):
        return Store("env", rest)
    if kind == "django" and rest.isprintable():
        return Store("django", rest or "default")
    module, _, expression = rest.partition(":")
    if kind == "py" and all(map(is_name, module.split("."))):
        try:
            return Store("py", module, ast.unparse(ast.parse(expression.strip(), mode="eval")))
        except (SyntaxError, ValueError):
            raise UsageError(f"--store: {expression!r} is not a Python expression") from None
    raise UsageError(f"--store takes {SPELLINGS}, not {spec!r}")


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)
