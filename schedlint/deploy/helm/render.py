"""Works out the text of a chart's templates from its values, and where each line of it came from."""

from collections import ChainMap
from typing import Any

from schedlint.deploy.helm.functions import FUNCTIONS, MAX_TEXT, Placed
from schedlint.deploy.helm.syntax import Constant, Lookup, Part, Pipeline, parse
from schedlint.deploy.workload import UNKNOWN, NotUnderstood
from schedlint.model import Span

_MAX_STEPS = 200_000
_MAX_DEPTH = 100
_MAX_WRITTEN = 16 * MAX_TEXT
# Their result may be known although an argument is not.
_TOLERANT = frozenset({
    "default", "coalesce", "dict", "list", "tuple", "append", "set", "printf", "print", "quote", "required",
    "semverCompare", "fail", "lookup",
})  # fmt: skip
_Scope = ChainMap[str, Any]
_Output = list[tuple[str, Span, bool]]  # text, its source, and whether that is a line of a values file


class _TooMuch(Exception):
    pass


class Renderer:
    def __init__(self, defined: dict[str, tuple[Part, ...]]) -> None:
        self._defined = defined
        self._steps = self._depth = self._written = 0

    def render(self, parts: tuple[Part, ...], root: dict[str, Any]) -> tuple[str, list[Span]]:
        output: _Output = []
        try:
            self._run(parts, ChainMap({".": root, "$": root}), output)
        except (_TooMuch, RecursionError):
            raise NotUnderstood(parts[0].span, "takes too many steps to work out") from None
        origins: list[Span | None] = [None]
        for text, span, from_values in output:
            for offset, line in enumerate(text.split("\n")):
                origins += [None] * bool(offset)
                if from_values or (origins[-1] is None and line.strip()):
                    origins[-1] = Span.at(span.path, span.line + offset) if span.end_line else Span.at(*span[:2])
        return "".join(text for text, _, _ in output), [each or parts[0].span for each in origins]

    def _run(self, parts: tuple[Part, ...], scope: _Scope, output: _Output) -> None:
        self._depth += 1
        for part in parts:
            self._spend()
            value = part.text if part.kind == "text" else self._pipeline(part.pipeline, scope)
            names = part.pipeline.variables
            if part.kind == "text":
                output.append((self._paid(value), part.span, False))
            elif part.kind == "value" and names:
                holder = next((m for m in scope.maps if names[0] in m and not part.pipeline.declares), scope)
                holder[names[0]] = value
            elif part.kind == "value":
                # All the lines of a value come from the one line that asks for it.
                span = value.span if isinstance(value, Placed) else part.span._replace(end_line=0)
                output.append((self._paid(self._apply("toString", [value])), span, isinstance(value, Placed)))
            elif part.kind == "range":
                self._range(part, value, scope, output)
            else:
                inner = scope.new_child(dict.fromkeys(names, value))
                if value and part.kind == "with":
                    inner["."] = value
                self._run(part.body if value else part.otherwise, inner, output)
        self._depth -= 1

    def _range(self, part: Part, value: Any, scope: _Scope, output: _Output) -> None:
        keys = (
            sorted(value, key=str) if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
        )
        for key in keys:
            self._spend()
            named = dict(zip(reversed(part.pipeline.variables), (value[key], key), strict=False))
            self._run(part.body, scope.new_child({".": value[key], **named}), output)
        if not keys:
            self._run(part.otherwise, scope.new_child(), output)

    def _pipeline(self, pipeline: Pipeline, scope: _Scope) -> Any:
        piped: list[Any] = []
        for first, *rest in pipeline.commands:
            self._spend()
            if isinstance(first, str):
                piped = [self._apply(first, [*(self._operand(each, scope) for each in rest), *piped])]
            else:
                piped = [UNKNOWN if rest else self._operand(first, scope)]  # with arguments, a method
        return piped[0] if piped else None

    def _operand(self, operand: Constant | Lookup | str, scope: _Scope) -> Any:
        if isinstance(operand, str):
            return self._apply(operand, [])
        if isinstance(operand, Constant):
            return operand.value
        value = scope.get(operand.base) if isinstance(operand.base, str) else self._pipeline(operand.base, scope)
        for field in operand.fields:
            value = value.get(field) if isinstance(value, dict) else UNKNOWN if value == UNKNOWN else None
        return value

    def _apply(self, name: str, arguments: list[Any]) -> Any:
        if name in ("and", "or") and arguments:
            return next((each for each in arguments if bool(each) == (name == "or")), arguments[-1])
        if name in ("include", "template", "tpl") and arguments and isinstance(arguments[0], str):
            return self._nested(name, arguments[0], arguments[1] if len(arguments) > 1 else None)
        function = FUNCTIONS.get(name) or FUNCTIONS.get(name[4:5].lower() + name[5:] if name[:4] == "must" else "")
        if name == "nindent" and arguments[1:] == [UNKNOWN]:
            return ""  # labels and the like from a library chart, which would break the YAML around them
        if function is None or (name not in _TOLERANT and any(each is UNKNOWN for each in arguments)):
            return UNKNOWN
        try:
            result = function(*arguments)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, NotUnderstood):
            return UNKNOWN
        return self._paid(result) if isinstance(result, (str, list)) else result

    def _nested(self, function: str, argument: str, dot: Any) -> Any:
        parts = parse(argument, "", self._defined) if function == "tpl" else self._defined.get(argument)
        if parts is None and argument == "common.tplvalues.render" and isinstance(dot, dict):  # Bitnami's library
            value = dot.get("value")
            return self._nested(
                "tpl", value if isinstance(value, str) else self._apply("toYaml", [value]), dot.get("context")
            )
        if parts is None:
            return UNKNOWN
        output: _Output = []
        self._run(parts, ChainMap({".": dot, "$": dot}), output)
        return "".join(text for text, _, _ in output)

    def _spend(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS or self._depth > _MAX_DEPTH or self._written > _MAX_WRITTEN:
            raise _TooMuch

    def _paid(self, value: Any) -> Any:
        self._written += len(value)
        if len(value) > MAX_TEXT:
            raise _TooMuch
        return value
