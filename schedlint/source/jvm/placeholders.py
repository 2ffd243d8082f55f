"""The value that Spring makes of a string in an annotation: `${key:default}` first, then `#{expression}`."""

from __future__ import annotations

import re

from schedlint.source.frame import Frame
from schedlint.source.jvm.config import resolve_placeholders
from schedlint.source.values import UNKNOWN, Args, Cls, Known, Value

_EXPRESSION = re.compile(r"#\{([^{}]{1,500})\}")
_PRODUCT = re.compile(r"[0-9]{1,15}L?(?:\s*\*\s*[0-9]{1,15}L?)*")
_STEP = re.compile(r"\.(\w+)(\(\))?")
_PATH = re.compile(rf"(?:@?(\w+)|T\(([\w.]+)\))((?:{_STEP.pattern})+)")


def expanded(frame: Frame, value: Value) -> Value:
    """A Known's `setting` is the key that it came from. Anything but a string with a placeholder is left as it is."""
    text = value.text
    if text is None or not ("${" in text or "#{" in text):
        return value
    resolved = resolve_placeholders(frame.index.files, text, frame.scope.module.path)
    if resolved.text is None:
        return UNKNOWN
    pieces = _EXPRESSION.split(resolved.text)
    values = [_evaluated(frame, piece.strip()) if odd % 2 else Known(piece) for odd, piece in enumerate(pieces)]
    known = [each for each in values if isinstance(each, Known) and each.known]
    if len(known) < len(values):
        return UNKNOWN
    setting = resolved.key or next((each.setting for each in known if each.setting is not None), None)
    if len(pieces) == 3 and not pieces[0] + pieces[2] and known[1].number is None:
        return Known(known[1].value, setting)
    return Known("".join(str(each.value) for each in known), setting)


def _evaluated(frame: Frame, text: str) -> Value:
    """The simple forms of Spring's expression language: a product, a quoted string, and a bean's or class's member."""
    if _PRODUCT.fullmatch(text):
        product = 1
        for factor in re.findall(r"[0-9]+", text):
            product *= int(factor)
        return Known(product)
    if re.fullmatch(r"'[^']*'", text):
        return Known(text[1:-1])
    match = _PATH.fullmatch(text)
    if match is None:
        return UNKNOWN
    name = match[2].rpartition(".")[2] if match[2] else match[1][0].upper() + match[1][1:]
    index = frame.index
    paths = index.files.ending(f"/{name}.java", f"/{name}.kt")
    module = index.module(paths[0]) if len(paths) == 1 else None
    value = index.frame(module).assigned(name) if module else UNKNOWN
    value = index.instance(value.scope) if isinstance(value, Cls) else UNKNOWN
    for member, called in _STEP.findall(match[3]):
        value = frame.member(value, member)
        value = frame.call(value, Args(frame, None, [], {})) if called else value
    return value
