"""The places where code tries for a lock or a claim."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from schedlint.analysis.guards.catalog import Catalog, Recipe, path_of
from schedlint.analysis.steps import Step, Trace
from schedlint.source.facts import Attr, Call, Const, Expr, Name, Op, Site, Write, written
from schedlint.source.frame import Frame
from schedlint.source.values import Args, Cls, Func, Known, Obj, Outside, Ref, Value, sketch

Form = Literal["call", "block", "decorator"]

_RUNS_SQL = re.compile(
    r"exec\w*|eval|fetch(val|row|_val|_one|_all)?|scalars?|query\w*|raw|update|run|from_statement|create\w*Query"
    r"|prepareStatement|sql"
)
_HAS_LOCK_WORD = re.compile(
    r"(?<![a-z])(?:un|red|f)?lock|Lock|LOCK|[Mm]utex|MUTEX|(?<![a-z])lease|Lease|[Ll]eader|LEADER|(?<![a-z])elect"
)


def sounds_like_lock(text: str) -> bool:
    return _HAS_LOCK_WORD.search(text) is not None


class Take:
    """One attempt, with the arguments of the lock's constructor and of the attempt itself by name."""

    def __init__(self, recipe: Recipe, step: Step, form: Form, made: Args | None, handle: Value | None = None) -> None:
        self.recipe = recipe
        self.step = step
        self.form = form
        self.handle = handle  # the lock object, or the client that was called
        self.arguments = made.named(recipe.names("params")) if made else {}
        self.complete = made is not None and not made.open and not recipe.guess  # what is not here was not passed
        self.sql = ""
        if made and not recipe["lock"]:
            self.add_arguments(made, "params")
        self.decorator: Expr | None = None

    def add_arguments(self, args: Args, params: str) -> None:
        """Those of the attempt itself, and those inside an `options` object that it is given."""
        self.arguments |= args.named(_overload(self.recipe["overloads"], args) or self.recipe.names(params))
        if (options := self.arguments.get("options")) is not None and self.recipe.kind == "lock":
            given = _options(options, self.recipe["option_params"])
            self.arguments |= given
            self.complete &= bool(given)

    def seconds(self, time: Ref, unit: float | None = 1) -> float | None:
        return in_seconds(time, self.arguments.get("unit"), unit)

    @property
    def wraps(self) -> bool:
        """Whether the call runs a function under the lock, and then releases it."""
        return self.recipe["wraps"] in (True, getattr(self.step.site, "name", ""))

    def argument(self, key: str) -> Ref | None:
        """The argument for the parameter that a key of the recipe names."""
        return next((self.arguments[name] for name in self.recipe.names(key) if name in self.arguments), None)

    @property
    def call(self) -> Site:
        """The call that it is or, for a `with` item, that makes the context manager."""
        site = self.step.site
        manager = site.value.operands[0] if isinstance(site, Write) and isinstance(site.value, Op) else None
        return manager if isinstance(manager, Call) else site

    @property
    def pipelined(self) -> bool:
        """Whether it is only queued here, and sent later with other commands."""
        return "pipe" in self.step.written or ".pipeline." in self.step.path

    @property
    def loser(self) -> str:
        """How a loser finds out."""
        recipe = self.recipe
        if self.form == "call":
            return str(recipe["loser"] or "result")
        return str((self.form == "decorator" and recipe["decorator_loser"]) or recipe["block_loser"] or "raises")

    @property
    def wait(self) -> float | None:
        """For how many seconds a loser waits; None if that is not known."""
        blocking, limit = self.argument("blocking"), self.argument("wait_limit")
        default = self.recipe.entry.get("waits", False)
        if blocking is not None and not (isinstance(blocking.value, Known) and blocking.value.value is None):
            if not isinstance(blocking.value, Known):
                return None
            if not isinstance(blocking.value.value, bool) or not blocking.value.value:
                return self.seconds(blocking) or 0
        elif default is False:
            return 0
        if limit is not None and not (isinstance(limit.value, Known) and limit.value.value is None):
            seconds = self.seconds(limit)
            return math.inf if seconds is not None and seconds < 0 else seconds
        if default is None or not (self.complete or self.sql):
            return None
        return math.inf if isinstance(default, bool) else float(default)

    def fits(self) -> bool:
        recipe = self.recipe
        if recipe["named"] and not re.search(recipe["named"], self._spelling(), re.I):
            return False
        if recipe["caught"] and not re.search(recipe["caught"], _caught_around(self.step)):
            return False
        if self.sql:
            return True
        if recipe["wraps"] is True and not any(isinstance(ref.value, Func) for ref in self.step.args.all()):
            return False
        if recipe.guess and recipe["key"] and self.form != "decorator":
            key = self.argument("key")
            return key is not None and bool(sketch(key.value).strip("?"))
        wanted, unwanted = recipe["when"] or {}, recipe["unless"] or {}
        return all(self._passes(*test) for test in wanted.items()) and not any(
            self._passes(*test) for test in unwanted.items()
        )

    def _passes(self, param: str, test: bool | str) -> bool:
        ref = self.arguments.get(param)
        if ref is None:
            return False
        if isinstance(test, bool):
            return isinstance(ref.value, Known) and bool(ref.value.value) == test
        bases = ref.frame.index.library_bases(ref.value.scope) if isinstance(ref.value, Cls) else []
        texts = [path_of(ref.value), sketch(ref.value), *bases, *spelled(ref.expr)]
        return any(re.search(test, text) for text in texts)

    def _spelling(self) -> str:
        made = [link.args for link in self.handle.links() if link.args] if isinstance(self.handle, Outside) else []
        refs = [*self.arguments.values(), *(ref for args in made for ref in args.all())]
        words = [word for ref in refs for word in (sketch(ref.value), *spelled(ref.expr))]
        return " ".join([self.step.written, *words])


def _overload(overloads: list[list[str]] | None, args: Args) -> list[str]:
    return next((params for params in overloads or () if len(params) == len(args.positional)), [])


def _options(options: Ref, overloads: list[list[str]] | None) -> dict[str, Ref]:
    """A constructor's arguments by name, or else a builder's calls: `.nx().ex(30)` gives `nx` and `ex`."""
    value, frame = options.value, options.frame
    links = [link for link in value.links() if link.args] if isinstance(value, Outside) else []
    calls = [(link.name, link.args) for link in links if link.args]
    if overloads:
        made = (args.named(_overload(overloads, args)) for name, args in calls[:1] if name[0].isupper())
        return next(made, {})
    if isinstance(options.expr, Name):
        on_variable = (call for call in frame.scope.body.calls if written(call).startswith(f"{options.expr.name}."))
        calls += [(call.name, frame.args(call)) for call in on_variable]
    return {name: args.get(0) or frame.given(Known(True)) for name, args in calls}


def in_seconds(count: Ref, unit: Ref | None, otherwise: float | None = 1) -> float | None:
    """A duration, or a count of a `TimeUnit` that is given beside it, or else of `otherwise` seconds."""
    if unit is not None:
        from schedlint.source.jvm.library import unit_seconds

        otherwise = unit_seconds(unit.value)
    return count.value.seconds(otherwise) if otherwise else None


def spelled(expr: Expr) -> list[str]:
    """The names and strings in an expression."""
    return [
        part.name if isinstance(part, (Name, Attr)) else str(part.value)
        for part in expr.walk()
        if isinstance(part, (Name, Attr)) or (isinstance(part, Const) and isinstance(part.value, str))
    ]


def sql_of(step: Step) -> str:
    """The statement that a step runs, in lower case, or ""."""
    call = step.site
    if isinstance(step.callee, Func) and "abstract" in step.callee.scope.header.modifiers and not step.inner:
        from schedlint.analysis.guards.spring.queries import declared_sql

        return declared_sql(step.frame.index, step.callee.scope)
    if not isinstance(call, Call) or not call.args or not _RUNS_SQL.fullmatch(call.name):
        return ""
    value = step.args.value(0)
    if isinstance(value, Outside) and value.origin is not None:  # `text("...").bindparams(...)`
        value = value.origin
    return " ".join(sketch(value).lower().split())


def calls_parameter(step: Step) -> bool:
    """Whether it calls, or hands to a runner, a function that its own function was given."""
    call = step.site
    if not isinstance(call, Call):
        return False
    if isinstance(call.callee, Attr):
        return step.callback or (isinstance(step.callee, Func) and step.callee.scope.name != call.name)
    holder = step.frame.binder(call.name) if isinstance(call.callee, Name) else None
    return step.callback or (holder is not None and any(p.name == call.name for p in holder.scope.header.params))


def takes_in(catalog: Catalog, trace: Trace) -> list[Take]:
    found = [take for step in trace.steps if (take := _take_at(catalog, step))]
    # Of a wrapper and the lock inside it, the inner one tells more, unless the user has described the wrapper.
    described = {take.call for take in found if take.recipe.own}
    found = [take for take in found if described.isdisjoint(_callers(take))]
    wrappers = {site for take in found for site in _callers(take)}
    # `skip_locked=True` says what a wrapper does, even where its inside does not.
    return [
        take
        for take in found
        if take.recipe.own or _is_marked_claim(take) or wrappers.isdisjoint((take.call, take.step.site))
    ]


def _is_marked_claim(take: Take) -> bool:
    return take.recipe.kind == "claim" and bool(take.recipe["when"])


def _callers(take: Take) -> list[Site]:
    """The calls and `with` items that lead to a take, up to one that runs a function which it was handed."""
    return [step.site for step in takewhile(lambda step: not calls_parameter(step), list(take.step.stack())[1:])]


def lock_object(
    catalog: Catalog, step: Step, expr: Expr, form: Form, frame: Frame | None = None, method: str | None = None
) -> Take | None:
    """The take that comes of entering, acquiring or decorating with what an expression stands for."""
    frame = frame or step.frame
    for recipe, made, handle in _makers(catalog, frame, expr):
        take = Take(recipe, step, form, made, handle)
        if (method is None or method in recipe.acquire) and take.fits():
            return take
    return None


def _makers(catalog: Catalog, frame: Frame, expr: Expr) -> Iterator[tuple[Recipe, Args | None, Value]]:
    value = frame.value(expr)
    if isinstance(value, Outside):
        called = value.args.call if value.args else None
        as_written = written(called.callee) if called else None if value.args is None else value.path
        for recipe in catalog.locks.matching(value.path, as_written):
            yield recipe, value.args, value
    elif isinstance(value, Obj):
        for path in (path_of(Cls(value.scope)), *frame.index.library_bases(value.scope)):
            for recipe in catalog.locks.matching(path):
                yield recipe, value.args if path == path_of(Cls(value.scope)) else None, value
    if isinstance(expr, Call) and catalog.locks.knows(expr.name):
        for recipe in catalog.locks.matching(path_of(frame.value(expr.callee)), written(expr.callee)):
            yield recipe, frame.args(expr), value
    elif isinstance(value, Func):
        for recipe in catalog.locks.matching(path_of(value), written(expr)):
            yield recipe, None, value


def _take_at(catalog: Catalog, step: Step) -> Take | None:
    site = step.site
    if isinstance(site, Write):
        entering = isinstance(site.target, Op) and isinstance(site.value, Op) and site.value.op == "enter"
        return _entered(catalog, step, site.value.operands[0]) if entering and isinstance(site.value, Op) else None
    if not isinstance(site, Call):
        return None
    if site.name in ("enter_context", "enter_async_context") and site.args:
        return _entered(catalog, step, site.args[0])
    if site.name in catalog.acquire_names:
        take = _acquired(catalog, step, site, "call")
        if take is not None:
            return None if _is_manager(step) else take
    if catalog.calls.knows(site.name):
        handle = step.callee.parent if isinstance(step.callee, Outside) else None
        for recipe in catalog.calls.matching(path_of(step.callee), step.written):
            take = Take(recipe, step, "call", step.args, handle)
            take.complete &= not step.known
            if take.fits():
                return None if recipe["lock"] and _is_manager(step) else take
    if sql := sql_of(step):
        for regex, recipe in catalog.statements:
            if regex.search(sql):
                take = Take(recipe, step, "call", None)
                take.sql = sql
                if take.fits():
                    return take
    return None


def _entered(catalog: Catalog, step: Step, manager: Expr) -> Take | None:
    take = lock_object(catalog, step, manager, "block")
    if take is None and isinstance(manager, Call) and isinstance(manager.callee, Attr):
        return _acquired(catalog, step, manager, "block") if manager.name in catalog.acquire_names else None
    return take


def _acquired(catalog: Catalog, step: Step, call: Call, form: Form) -> Take | None:
    base = call.callee.base if isinstance(call.callee, Attr) else None
    take = lock_object(catalog, step, base, form, method=call.name) if base else None
    if take is None:
        return None
    args = step.frame.args(call)
    take.add_arguments(args, "acquire_params")
    # Where the attempt has overloads, all that matters is passed to it, however the lock was made.
    take.complete = (take.complete or bool(take.recipe["overloads"])) and not args.open
    return take


def _is_manager(step: Step) -> bool:
    """Whether a call is the item of a `with`. The step that enters it then stands for it."""
    entered = (write.value for write in step.frame.scope.body.writes)
    return isinstance(call := step.site, Call) and any(
        isinstance(value, Op) and value.op == "enter" and value.operands[0] is call for value in entered
    )


def _caught_around(step: Step) -> str:
    """The exception types that the nearest `try` around a step handles, in its function or the two above."""
    for level, above in enumerate(step.stack()):
        attempt = next((region for region in above.site.regions() if region.handlers), None)
        if attempt is not None:
            return " ".join(" ".join(spelled(each.expr)) if each.expr else "Exception" for each in attempt.handlers)
        if level == 2:
            break
    return ""
