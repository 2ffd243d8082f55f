"""Gives each edited file a `Locks` object and the library behind it: the project's own, or else new ones."""

from collections.abc import Collection
from pathlib import PurePosixPath

from schedlint.fix.changes import Outcome, Request
from schedlint.fix.files import refusal
from schedlint.fix.python import layout, requirement, stores
from schedlint.fix.python.document import Declined, Document
from schedlint.fix.python.layout import Home
from schedlint.fix.python.locking import Names
from schedlint.fix.store import SPELLINGS, Store, parse_store
from schedlint.model import UsageError
from schedlint.source.facts import Import

_INSTALLED = "schedlint.runtime"


class NoStore(Declined):
    step = f"Run `schedlint fix --store SPEC`, where SPEC is {SPELLINGS}."


class Library:
    def __init__(self, request: Request, importers: Collection[str]) -> None:
        self._request = request
        self._files = files = request.analysis.index.files
        self._roots = {path: layout.import_root(files, path) for path in importers}
        self._existing = layout.existing_homes(files)
        self._vendor = request.vendor or next(iter(files.vendored), None)
        self._stores: dict[PurePosixPath, Store | None] = {}
        self._new: dict[PurePosixPath, tuple[Home, Store]] = {}
        self._users: dict[str, Document] = {}  # those that import a new object
        if request.vendor and request.vendor not in files.vendored:
            if (files.root / request.vendor).exists() or (files.root / f"{request.vendor}.py").exists():
                raise UsageError(f"--vendor: {request.vendor} exists already; name a new folder")
            if reason := refusal(files.root, request.vendor):
                raise UsageError(f"--vendor: {reason}")

    def store_for(self, path: str) -> None:
        """Declines a file for which there is no store, before the cost of parsing it."""
        if self._reusable(path) is None:
            self._home(path)

    def names(self, document: Document, line: int) -> Names:
        """For code on that line of the file."""
        path = document.source.path
        home, runtime = self._reusable(path), self._runtime(path)
        bindings = document.source.body.bindings
        if home is not None and home.path == path:
            if bindings[home.variable][0].line > line:
                raise Declined(f"`{home.variable}` is made further down the file, too late for a decorator")
            return Names(home.variable, runtime)
        if home is None:
            home, self._users[path] = self._home(path), document
        module = layout.name_for(self._files, home.path, path) or ""
        for name, writes in bindings.items():
            found = writes[0].value
            same = isinstance(found, Import) and found.name == home.variable and len(writes) == 1
            if same and writes[0].line < line and self._means(found, home, path):
                return Names(name, runtime)
        return Names(document.imported(module, home.variable, "job_locks", line), runtime)

    def finish(self, outcome: Outcome) -> None:
        """Adds what the edited files have come to need."""
        users = {self._roots[path]: document for path, document in self._users.items() if path in outcome.edited}
        for root, document in users.items():
            home, store = self._new[root]
            runtime = self._runtime(document.source.path, absolute=True)
            outcome.created[home.path] = stores.locks_module(store, runtime, document.style)
            outcome.notes.append(f"Ship the new file {home.path}. It keeps the locks in {stores.describe(store)}.")
            outcome.notes.append(
                "In a SQL database the first lock creates the table `shedlock`. If the application's role may not, or "
                "migrations own the schema, create it from `schedlint store schema`."
            )
            outcome.notes += stores.doubts(self._request.analysis, store, root)
            if self._vendor is None:
                requirement.require(self._files, PurePosixPath(home.path).parent, outcome)
        if users and self._vendor is not None and self._vendor not in self._files.vendored:
            outcome.created |= requirement.vendored(self._vendor)
            outcome.notes.append(f"Ship {self._vendor}/, a copy of the lock library. It needs Python 3.10 or later.")

    def _means(self, found: object, home: Home, path: str) -> bool:
        names = (
            layout.name_for(self._files, home.path, path),
            layout.dotted(self._files, home.path, self._roots[path]),
        )
        return isinstance(found, Import) and found.module in names

    def _reusable(self, path: str) -> Home | None:
        files = self._files
        own = (home for home in self._existing if home.path == path)
        safe = (home for home in self._existing if layout.is_safe_to_import(files, home, path))
        stems = ((home, PurePosixPath(home.path).stem) for home in self._existing)
        used = (home for home, stem in stems if f"{stem} import {home.variable}".encode() in files.read(path))
        return next(own, None) or next(used, None) or next(safe, None)

    def _home(self, path: str) -> Home:
        root, request = self._roots[path], self._request
        if root not in self._stores:
            self._stores[root] = parse_store(request.store) if request.store else self._own_store(root)
        if (store := self._stores[root]) is None:
            raise NoStore("it is not plain which store all of its processes share")
        if root not in self._new:
            importers = [each for each in self._roots if self._roots[each] == root]
            self._new[root] = layout.new_home(self._files, root, importers), store
        home = self._new[root][0]
        if reason := refusal(self._files.root, home.path):
            raise Declined(reason)
        if layout.name_for(self._files, home.path, path) is None:
            raise Declined(f"how {path} would import a module of the project cannot be told")
        return home

    def _own_store(self, root: PurePosixPath) -> Store | None:
        """None beside a `Locks` object that cannot be imported safely, since it may name another store."""
        return None if self._existing else stores.own_store(self._request.analysis, root)

    def _runtime(self, path: str, absolute: bool = False) -> str:
        if self._vendor is None:
            return _INSTALLED
        name = layout.dotted(self._files, self._vendor, self._roots[path])
        if name is None:
            raise UsageError(
                f"--vendor: {path} could not import {self._vendor}; name a folder beside or in its package"
            )
        return name if absolute else layout.name_for(self._files, self._vendor, path) or name
