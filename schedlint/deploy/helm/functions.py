"""The template functions that shape a workload. Any other gives an unknown value."""

import copy
import json
import math
import re
from collections.abc import Callable
from typing import Any

from schedlint.deploy.document import Node, documents
from schedlint.deploy.workload import UNKNOWN, whole_number
from schedlint.model import Span

MAX_TEXT = 1 << 20
_MAX_ITEMS = 20_000


class Placed(int):
    """A number from a values file, which remembers its line."""

    span: Span


def plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: plain(value) for key, value in node.value.items()}
    if isinstance(node.value, list):
        return [plain(item) for item in node.value]
    if node.tag == "bool":
        return node.text.lower() in ("true", "yes", "on")
    if node.tag == "int" and (number := whole_number(node.text)) is not None:
        placed = Placed(number)
        placed.span = node.span
        return placed
    return node.value


def merged(base: Any, over: Any) -> Any:
    """Values as a later file changes them. A null removes a key."""
    if not isinstance(base, dict) or not isinstance(over, dict):
        return over
    result = base | {key: merged(base.get(key), value) for key, value in over.items()}
    return {key: value for key, value in result.items() if value is not None or key not in over}


def shown(value: Any) -> str:
    if isinstance(value, (dict, list)):
        return _json(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _bounded(value: Any) -> Any:
    """Refuses a value that `set` has made circular, or that holds another many times over."""
    pending = [value]
    for _ in range(_MAX_ITEMS):
        if not pending:
            return value
        item = pending.pop()
        pending.extend(item.values() if isinstance(item, dict) else item if isinstance(item, list) else ())
        if len(pending) > _MAX_ITEMS or (isinstance(item, str) and len(item) > MAX_TEXT >> 6):
            break
    raise ValueError("too large")


def _json(value: Any) -> str:
    return json.dumps(_bounded(value), ensure_ascii=False)


def _yaml(value: Any) -> str:
    """The top level in block style, so that it can be spliced between other entries."""
    if isinstance(_bounded(value), dict) and value:
        return "\n".join(f"{_json(key)}: {_json(item)}" for key, item in value.items())
    if isinstance(value, list) and value:
        return "\n".join(f"- {_json(item)}" for item in value)
    return value if isinstance(value, str) and "{{" in value and "\n" not in value else _json(value)


def _from_yaml(text: str) -> Any:
    return next(map(plain, documents(text, "")), {})


def _indent(width: int, text: str) -> str:
    margin = " " * min(width, 200)
    return margin + text.replace("\n", f"\n{margin}")


def _printf(pattern: str, *values: Any) -> str:
    rest = iter(values)
    return re.sub(r"%[-.\d]*([a-z])", lambda verb: (_quote if verb[1] == "q" else shown)(next(rest, "")), pattern)


def _quote(*values: Any) -> str:
    return " ".join(_json(shown(value)) for value in values if value is not None)


def _int(value: Any) -> int:
    return value if isinstance(value, int) else int(float(value or 0))


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else value[key]
    return value


def _dig(*arguments: Any) -> Any:
    *keys, default, value = arguments
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    return value


def _filled(target: Any, source: Any) -> Any:
    """`merge` fills what is empty as well as what is missing."""
    if not isinstance(target, dict) or not isinstance(source, dict):
        return target or source
    return target | {key: _filled(target.get(key), value) for key, value in source.items()}


def _merge(overwrite: bool) -> Callable[..., Any]:
    def merge(target: dict[str, Any], *sources: Any) -> dict[str, Any]:
        for source in sources:
            source = _bounded(source or {})
            target.update(merged(_bounded(target), source) if overwrite else _filled(_bounded(target), source))
        return target

    return merge


def _set(mapping: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    mapping[key] = value
    return mapping


def _kind(value: Any) -> str:
    kinds = ((bool, "bool"), (str, "string"), (dict, "map"), (list, "slice"), (Placed, "float64"), (int, "int"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "invalid")


def _replace(old: str, new: str, text: str) -> str:
    return text.replace(old, new) if text.count(old) * len(new) < MAX_TEXT else UNKNOWN


def _same(first: Any, *others: Any) -> bool:
    return any(shown(first) == shown(other) for other in others)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "not": lambda value: not value,
    "empty": lambda value: not value,
    "eq": _same,
    "ne": lambda a, b: not _same(a, b),
    "lt": lambda a, b: _int(a) < _int(b),
    "le": lambda a, b: _int(a) <= _int(b),
    "gt": lambda a, b: _int(a) > _int(b),
    "ge": lambda a, b: _int(a) >= _int(b),
    "default": lambda default, value=None: value or default,
    "coalesce": lambda *values: next(filter(None, values), None),
    "ternary": lambda yes, no, test: yes if test else no,
    "required": lambda _, value: UNKNOWN if value in (None, "") else value,
    "fail": lambda _: "",
    "lookup": lambda *_: {},
    "quote": _quote,
    "squote": lambda value: f"'{shown(value)}'",
    "toString": shown,
    "print": lambda *values: "".join(map(shown, values)),
    "cat": lambda *values: " ".join(map(shown, values)),
    "printf": _printf,
    "indent": _indent,
    "nindent": lambda width, text: "\n" + _indent(width, text),
    "toYaml": _yaml,
    "toJson": _json,
    "fromYaml": _from_yaml,
    "fromYamlArray": _from_yaml,
    "fromJson": _from_yaml,
    "trim": lambda text: text.strip(),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimAll": lambda characters, text: text.strip(characters),
    "trunc": lambda length, text: text[:length],
    "upper": lambda text: text.upper(),
    "lower": lambda text: text.lower(),
    "title": lambda text: re.sub(r"\b[a-z]", lambda letter: letter[0].upper(), text),
    "replace": _replace,
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "join": lambda separator, items: separator[:100].join(map(shown, _bounded(items or []))),
    "splitList": lambda separator, text: text.split(separator),
    "int": _int,
    "int64": _int,
    "float64": _int,
    "atoi": _int,
    "add": lambda *numbers: sum(map(_int, numbers)),
    "add1": lambda number: _int(number) + 1,
    "sub": lambda a, b: _int(a) - _int(b),
    "mul": lambda *numbers: math.prod(map(_int, numbers)) % (1 << 63),
    "div": lambda a, b: _int(a) // _int(b),
    "max": lambda *numbers: max(map(_int, numbers)),
    "min": lambda *numbers: min(map(_int, numbers)),
    "until": lambda count: list(range(min(count, _MAX_ITEMS))),
    "len": lambda value: len(value or ()),
    "list": lambda *items: list(items),
    "tuple": lambda *items: list(items),
    "append": lambda items, item: [*items, item],
    "concat": lambda *lists: _bounded([item for items in lists for item in items or ()]),
    "compact": lambda items: list(filter(None, items)),
    "first": lambda items: items[0],
    "last": lambda items: items[-1],
    "has": lambda item, items: _same(item, *(items or ())),
    "dict": lambda *pairs: dict(zip(pairs[::2], pairs[1::2], strict=False)),
    "index": _index,
    "get": lambda mapping, key: mapping.get(key, ""),
    "dig": _dig,
    "hasKey": lambda mapping, key: key in (mapping or {}),
    "keys": lambda mapping: sorted(mapping),
    "set": _set,
    "unset": lambda mapping, key: (mapping.pop(key, None), mapping)[1],
    "omit": lambda mapping, *keys: {key: value for key, value in mapping.items() if key not in keys},
    "pick": lambda mapping, *keys: {key: value for key, value in mapping.items() if key in keys},
    "merge": _merge(overwrite=False),
    "mergeOverwrite": _merge(overwrite=True),
    "deepCopy": lambda value: copy.deepcopy(_bounded(value)),
    "kindIs": lambda kind, value: kind == _kind(value),
    "typeIs": lambda kind, value: kind == _kind(value),
    # Charts ask it whether the cluster is recent enough, or else too old.
    "semverCompare": lambda constraint, _: not constraint.lstrip().startswith("<"),
}
