"""Jobs that are first filed in a list or map, and handed to the scheduler later by a loop over it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from schedlint.analysis.discovery.wrappers import Instance, instances, item_of
from schedlint.source.facts import Attr, Call, Expr, Name, Op, Site, Write, written
from schedlint.source.frame import Frame
from schedlint.source.index import Use
from schedlint.source.values import UNKNOWN, Func, Items, Ref, Table

_MAX_FILES = 25


def filed_instances(use: Use) -> list[Instance]:
    """One for each thing that the project adds to the collection that a registering statement loops over."""
    frame = use.frame
    loop = next((region.expr for region in use.site.regions() if region.kind == "for"), None)
    item = item_of(frame.scope, loop) if loop else None
    view = loop.name if isinstance(loop, Call) and loop.name in ("items", "values") else None
    registry = loop.callee.base if view and isinstance(loop, Call) and isinstance(loop.callee, Attr) else loop
    if item is None or not isinstance(registry, (Name, Attr)) or not isinstance(frame.value(registry), (Items, Table)):
        return []
    found = []
    for filing, expr in _filings(frame, registry):
        for instance in instances(filing, partial(_parameters_in, expr)):
            row = Ref(expr, instance.frame)
            value = Items([frame.given(UNKNOWN), row]) if view == "items" else row.value
            found.append(Instance(frame.supposing(item, value), (*instance.sites, use)))
    return found


def _filings(frame: Frame, registry: Name | Attr) -> Iterator[tuple[Use, Expr]]:
    index, name = frame.index, registry.name
    holder = frame.binder(name) if isinstance(registry, Name) else None
    if holder is not None:
        scopes = holder.scope.scopes_mentioning(name)
    else:
        module = frame.scope.module
        private = written(registry).startswith("self.")
        everywhere = [module.path] if private else index.files.containing(name, module.dialect.suffixes)
        paths = index.files.beside(module.path, everywhere)[:_MAX_FILES]
        scopes = [scope for text in (f"{name}.a", f"{name}[") for scope in index.scopes_mentioning(text, paths)]
    for scope in dict.fromkeys(scopes):
        for site in scope.body.sites:
            if (expr := _added_to(name, site)) is not None:
                yield Use(index.frame(scope), site, called=True), expr


def _added_to(name: str, site: Site) -> Expr | None:
    if isinstance(site, Call) and site.name in ("append", "add") and len(site.args) == 1:
        return site.args[0] if written(site.callee).split(".")[-2:-1] == [name] else None
    if isinstance(site, Write) and isinstance(site.target, Op) and site.target.op == "index":
        return site.value if getattr(site.target.operands[0], "name", None) == name else None
    return None


def _parameters_in(row: Expr, frame: Frame) -> list[Ref]:
    """The filing function's own parameters in a row, unless the row has its function already."""
    names = [Ref(part, frame) for part in row.walk() if isinstance(part, Name)]
    params = {param.name for param in frame.scope.header.params}
    if any(isinstance(ref.value, Func) for ref in names):
        return []
    return [ref for ref in names if isinstance(ref.expr, Name) and ref.expr.name in params]
