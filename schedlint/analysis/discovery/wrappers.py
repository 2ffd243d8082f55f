"""One registering statement can stand for many jobs: one for each caller of its function, or each row of a table."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from schedlint.analysis.flow import sources
from schedlint.source.facts import Attr, Call, Exit, Expr, Name, Op, Region, Site
from schedlint.source.frame import Frame
from schedlint.source.index import Index, Use
from schedlint.source.scope import Scope
from schedlint.source.values import Args, Func, Items, Known, Obj, Outside, Ref, Table, Value

_MAX_WRAPPERS = 4
_MAX_ROWS = 200
_MAX_INSTANCES = 1000
_RUNNER = re.compile(r"to_thread|run_in_\w+|run_sync|submit|spawn|sync_to_async|async_to_sync|Thread")
_OWN_RUNNER = re.compile(r"_*(safe_|maybe_)?(run|call|invoke|await)_\w+")
_CALLABLE = re.compile(r"(^|_)(f|fn|func|function|callback|callable|coro|job|task)$")
_LAUNCHER = re.compile(rf"{_RUNNER.pattern}|Process|start_soon|start_background_task|add_task")

Work = Callable[[Frame], list[Ref]]  # the expressions that say which function a registration runs
_Descend = Callable[[Frame], list[Frame]]


class Instance(NamedTuple):
    frame: Frame  # the registering statement's, with the arguments of its callers bound
    sites: tuple[Use, ...]  # outermost first


def instances(use: Use, work: Work) -> list[Instance]:
    return _expand((use,), partial(passes, site=use.site), work)


def passes(frame: Frame, site: Site) -> list[Frame]:
    """A frame for each pass of the nearest `for` around a site, if it goes through a literal table."""
    loops = (passes_over(frame, region.expr) for region in site.regions() if region.kind == "for" and region.expr)
    return next(filter(None, loops), [frame])


def passes_over(frame: Frame, source: Expr) -> list[Frame]:
    rows = _rows(frame, source)
    item = item_of(frame.scope, source) if rows else None
    return [frame.supposing(item, row.value) for row in rows] if item else []


def item_of(scope: Scope, source: Expr) -> Expr | None:
    """The expression that stands for each item in a loop over `source`."""
    values = (expr for write in scope.body.writes if write.value for expr in write.value.walk())
    return next(
        (expr for expr in values if isinstance(expr, Op) and expr.op == "item" and expr.operands[0] is source), None
    )


def launched_frames(frame: Frame) -> Iterator[Frame]:
    """A function's frame in each thread that is given it with arguments."""
    takes_any = len(frame.scope.header.params) > (frame.scope.owner is not None)
    for use, enter in _callers(frame.index, frame.scope, frame) if takes_any else ():
        if not use.called and (entered := enter(use.frame)) is not None:
            yield entered


def repeats_for_data(use: Use) -> bool:
    """Whether it is in a `for` over something other than a literal table."""
    return any(region.kind == "for" and not _rows(use.frame, region.expr) for region in use.site.regions())


def handed_in(index: Index, scope: Scope, within: Region | None = None) -> list[tuple[Call, Expr]]:
    """The calls by which a function runs one that it was given, each with the expression that holds that one."""
    frame = index.frame(scope)
    found = []
    for call in scope.body.calls:
        if within is None or call.within(within):
            runs = _RUNNER.fullmatch(call.name) or _OWN_RUNNER.match(call.name)
            run = [*call.args[:2], *call.kwargs.values()] if runs else []
            if not _RUNNER.fullmatch(call.name):  # the project's own helper may as well be given data
                run = [arg for arg in run[:1] if isinstance(arg, (Name, Attr)) and _CALLABLE.search(arg.name)]
            if call.name in ("run", "call") and isinstance(call.callee, Attr) and scope.module.language != "python":
                run = [call.callee.base]  # a Runnable
            expr = next((e for e in (call.callee, *run) if _is_variable(frame, e) and _holder(Ref(e, frame))), None)
            if expr is not None:
                found.append((call, expr))
    return found


def _is_variable(frame: Frame, expr: Expr) -> bool:
    if isinstance(expr, Attr):
        return isinstance(expr.base, Name) and expr.base.name in ("self", "this")
    if isinstance(expr, Name) and not frame.scope.module.dialect.explicit_self and frame.scope.owner:
        return frame.binder(expr.name) is not None or expr.name in frame.scope.owner.body.bindings
    return isinstance(expr, Name) and frame.binder(expr.name) is not None


def _rows(frame: Frame, source: Expr | None) -> Sequence[Ref]:
    table = frame.value(source) if source else None
    if isinstance(table, Table):
        return [frame.given(Known(key)) for key in list(table.entries)[:_MAX_ROWS]]
    return table.items[:_MAX_ROWS] if isinstance(table, Items) else ()


def _expand(sites: tuple[Use, ...], descend: _Descend, work: Work) -> list[Instance]:
    found: list[Instance] = []
    for frame in descend(sites[0].frame):
        holder, direct = _awaited(work(frame))
        if holder is None:
            found.append(Instance(frame, sites))
            continue
        outer = [
            instance
            for caller, enter in (_callers(frame.index, holder, sites[0].frame) if len(sites) <= _MAX_WRAPPERS else ())
            if not any(caller.site is use.site for use in sites)
            for instance in _expand((caller, *sites), partial(_through, caller.site, enter, descend), work)
        ]
        if direct:
            found += outer
        else:
            # A parameter only helps to pick the function, so its callers count only where that settles it.
            settled = [each for each in outer if any(isinstance(ref.value, Func) for ref in work(each.frame))]
            found += settled or [Instance(frame, sites)]
        break  # every pass has the same callers
    return found[:_MAX_INSTANCES]


def _through(site: Site, enter: Callable[[Frame], Frame | None], descend: _Descend, frame: Frame) -> list[Frame]:
    entered = (enter(each) for each in passes(frame, site))
    return [inner for each in entered if each is not None for inner in descend(each)][:_MAX_INSTANCES]


def _holder(ref: Ref) -> Scope | None:
    """The function whose parameter this is, while no caller is in view."""
    value = ref.value
    if isinstance(value, Outside) and value.parameter_of is not None:
        return value.parameter_of
    binder = ref.frame.binder(ref.expr.name) if isinstance(ref.expr, Name) and isinstance(value, Obj) else None
    if binder is not None and binder.bound is None and isinstance(ref.expr, Name):
        # Declared with one of the project's types, such as a protocol for callables.
        declared = any(param.name == ref.expr.name and param.declared for param in binder.scope.header.params)
        return binder.scope if declared else None
    return None


def _awaited(refs: list[Ref]) -> tuple[Scope | None, bool]:
    """The function whose callers decide what runs, and whether they pass the very thing that runs."""
    for ref in refs:
        value = ref.value
        if holder := _holder(ref):
            return holder, True
        if isinstance(value, Func) and (value.closure is not None or value.scope.owner is not None):
            inner = ref.frame.enter(value, None)
            for _, expr in handed_in(ref.frame.index, value.scope) if _only_relays(value.scope) else ():
                if (holder := _holder(Ref(expr, inner))) and holder is not value.scope:
                    return holder, False
        elif not value.known:
            for source in sources(ref, through_calls=False, through_fields=False):
                if isinstance(source.expr, Name) and (holder := _holder(source)):
                    return holder, False
    return None, False


def _only_relays(function: Scope) -> bool:
    return function.owner is None or len(function.body.calls) < 8


def _callers(index: Index, holder: Scope, inner: Frame) -> Iterator[tuple[Use, Callable[[Frame], Frame | None]]]:
    """The calls of `holder`, each with the way from the caller's frame to the frame of `inner`."""
    for use in (*index.uses(holder), *_calls_from_subclasses(index, holder)):
        if use.called or (isinstance(use.site, Call) and _LAUNCHER.fullmatch(use.site.name)):
            yield use, partial(_enter, use, holder, inner.scope, False)
        elif isinstance(use.site, Exit) and use.frame.scope.kind == "function":
            # A decorator with arguments: the function that returns `holder` is the one that gets called.
            for outer in index.uses(use.frame.scope):
                if outer.decorates is not None:
                    yield outer, partial(_enter, outer, holder, inner.scope, True)


def _calls_from_subclasses(index: Index, function: Scope) -> Iterator[Use]:
    """Each `super().__init__(...)` that leads to a constructor."""
    if function.name != "__init__" or function.owner is None:
        return
    for cls in index.subclasses(function.owner):
        for scope in cls.scopes_mentioning("super().__init__("):
            frame = index.frame(scope)
            for call in scope.body.calls:
                callee = frame.value(call.callee) if call.name == "__init__" else None
                if isinstance(callee, Func) and callee.scope is function:
                    yield Use(frame, call, called=True)


def _launched(args: Args, function: Scope) -> tuple[Value, Args]:
    """The call in `Thread(target=f, args=(...))` or `submit(f, ...)`."""
    values = [ref.value for ref in args.all()]
    at = next((i for i, value in enumerate(values) if isinstance(value, Func) and value.scope is function), 0)
    items, table = args.value(None, "args"), args.value(None, "kwargs")
    positional = list(items.items) if isinstance(items, Items) else args.positional[at + 1 :]
    keywords = {str(key): ref for key, ref in table.entries.items()} if isinstance(table, Table) else {}
    return values[at], Args(args.frame, args.call, positional, keywords if "target" in args.keywords else args.keywords)


def _enter(use: Use, holder: Scope, inner: Scope, returned: bool, frame: Frame) -> Frame | None:
    call = use.site
    if not isinstance(call, Call):
        return None
    callee, args = frame.value(call if returned else call.callee), frame.args(call)
    if not use.called:
        callee, args = _launched(args, holder)
    if use.decorates is not None:
        args = Args(frame, call, [frame.given(frame.index.function(use.decorates))], {})
    path = list(inner.outward())
    if holder.name == holder.module.dialect.constructor and holder.owner is not None:
        made = Obj(holder.owner, args) if call.name == "__init__" else frame.call(callee, args)
        method = next((scope for scope in path if scope.owner is not None), None)
        if method is None or not isinstance(made, Obj):
            return None
        entered = frame.enter(Func(method, made.closure, made), args if method is holder else None)
    elif holder in path:
        same = isinstance(callee, Func) and callee.scope is holder
        entered = frame.enter(callee if same and isinstance(callee, Func) else frame.index.function(holder), args)
    else:
        return None
    for scope in reversed(path[: path.index(entered.scope)] if entered.scope in path else ()):
        entered = entered.enter(Func(scope, entered), None)
    return entered
