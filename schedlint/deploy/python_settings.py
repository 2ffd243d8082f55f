"""Server settings that are written in Python: `gunicorn.conf.py` and `uvicorn.run(...)`. They are read, never run."""

from schedlint.deploy.workload import MANY, UNKNOWN, Variable, Variables
from schedlint.model import Span
from schedlint.source.facts import Attr, Const, Expr, Name, Op, Region
from schedlint.source.frame import Frame
from schedlint.source.index import Index
from schedlint.source.values import Known

_MAX_NAMES = 30


def module_setting(index: Index, path: str | None, name: str, variables: Variables) -> Variable | None:
    module = index.module(path) if path and name.encode() in index.files.read(path) else None
    writes = [write for write in module.body.bindings.get(name, ()) if write.value] if module else []
    if module is None or not writes:
        return None
    frame = index.frame(module)
    runs = [(write, {_is_taken(frame, region, variables) for region in write.regions()}) for write in writes]
    runs = [(write, taken) for write, taken in runs if False not in taken]
    if not runs:
        return None
    # The last assignment that surely runs, and any on a branch after it.
    first = max((i for i, (_, taken) in enumerate(runs) if None not in taken), default=0)
    writes = [write for write, _ in runs[first:]]
    texts = {text_of(frame, write.value, variables) for write in writes if write.value}
    agreed = texts.pop() if len(texts) == 1 else MANY if texts <= {MANY, UNKNOWN} else UNKNOWN
    return Variable(agreed, Span.at(module.path, writes[-1].line))


def _is_taken(frame: Frame, region: Region, variables: Variables) -> bool | None:
    """For a branch that compares a setting with a text: `if mode == "small"`."""
    test = region.expr
    if region.kind != "if" or not isinstance(test, Op) or test.op not in ("==", "!=") or len(test.operands) != 2:
        return None
    setting, wanted = test.operands
    text = text_of(frame, setting, variables)
    if UNKNOWN in text or not isinstance(wanted, Const) or not isinstance(wanted.value, str):
        return None
    return ((text.lower() == wanted.value.lower()) == (test.op == "==")) == region.holds


def text_of(frame: Frame, expr: Expr, variables: Variables) -> str:
    """An expression's value, given the process's environment variables."""
    value = frame.value(expr)
    parts = _parts(frame, expr)
    names = [part.value for part in parts if isinstance(part, Const) and isinstance(part.value, str)]
    if isinstance(value, Known) and value.setting is not None:
        names.append(value.setting)
    fields = [part.name.upper() for part in parts if isinstance(part, Attr)]
    classes = _settings_classes(frame.index, fields)
    names += [name for field in fields for name in variables if _sets_field(name, field, classes)]
    if (name := next((name for name in names if name in variables), None)) is not None:
        is_scaled = any(getattr(part, "op", "") in ("*", "+", "-", "/", "//") for part in expr.walk())
        return variables[name].text if not is_scaled or _counts_cores(parts) else UNKNOWN
    # A property may work the count out from another field.
    if any("WORKER" in name and name in classes and each.text != "1" for name, each in variables.items()):
        return UNKNOWN
    if _counts_cores(parts) and not (isinstance(value, Known) and value.known and value.setting is None):
        return MANY
    return str(value.value) if isinstance(value, Known) and value.known else UNKNOWN


def _settings_classes(index: Index, fields: list[str]) -> str:
    """The text, in capitals, of the files of pydantic settings that have one of these fields."""
    paths = index.files.containing("BaseSettings", (".py",)) if fields else []
    texts = (index.files.read(path).decode(errors="replace").upper().replace("'", '"') for path in paths)
    return "".join(text for text in texts if any(f" {field}:" in text or f" {field}(" in text for field in fields))


def _sets_field(name: str, field: str, classes: str) -> bool:
    """A field is read from the variable of its name, which may have the class's prefix or be given as an alias."""
    prefix = name.upper().removesuffix(field)
    return (
        bool(classes)
        and name.upper().endswith(field)
        and (not prefix or any(f'"{each}"' in classes for each in (prefix, name)))
    )


def _parts(frame: Frame, expr: Expr) -> list[Expr]:
    """The parts of an expression, and of those that its names stand for."""
    parts = list(expr.walk())
    seen: set[str] = set()
    for part in parts:
        if isinstance(part, Name) and part.name not in seen and len(seen) < _MAX_NAMES:
            seen.add(part.name)
            scope = next((each for each in frame.scope.outward() if part.name in each.body.bindings), None)
            for write in scope.body.bindings[part.name] if scope else ():
                parts.extend(write.value.walk() if write.value else ())
    return parts


def _counts_cores(parts: list[Expr]) -> bool:
    functions = [scope for part in parts if (scope := getattr(part, "scope", None))]
    named = any(isinstance(part, (Name, Attr)) and part.name in ("cpu_count", "sched_getaffinity") for part in parts)
    return named or any(scope.mentions("cpu_count") for scope in functions)
