"""The project's own store, where that is plain, and the module that names it."""

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from schedlint.analysis.project import Analysis
from schedlint.fix.python import layout
from schedlint.fix.python.style import Style
from schedlint.fix.store import Store
from schedlint.source.facts import Call
from schedlint.source.files import Files
from schedlint.source.index import Index
from schedlint.source.values import Outside

_MAKES_ENGINE = re.compile(r"sql(alchemy|model)\.[\w.]*create_(async_)?engine")
_SIDE_CODE = re.compile(r"(^|/)(migrations|alembic|scripts?|tools?|examples?|docs?)/")
_DRIVER = re.compile(rb"psycopg|asyncpg|pymysql|aiomysql|mysqlclient|mysqldb|sqlite")
_OTHER_WORDS = (b"pymongo", b"motor", b"beanie", b"mongoengine", b"pyodbc", b"pymssql", b"oracledb")
_OTHER_DATABASE = re.compile(rb"(?m)^\s*(from|import) (%s)\b" % b"|".join(_OTHER_WORDS))
_NOT_THE_MAIN_ONE = re.compile(rb"MONGO|REDIS|VECTOR|GRAPH|INFLUX|TEST|READ|REPLICA|(^|_)RO_|SOURCE|LEGACY|EXTERNAL")
_URL_VARIABLE = re.compile(rb"""(environ\[|environ\.get\(|getenv\()\s*["']((?:\w+_)?(?:DATABASE|DB)_UR[LI])["']""")
_UNSUPPORTED = re.compile(rb"""["'](mssql|oracle|mongodb|clickhouse|snowflake|cockroachdb)[+:]|:memory:""")
_DJANGO_ENGINE = re.compile(rb"""["']ENGINE["']\s*:\s*["']([\w.]+)""")


def own_store(analysis: Analysis, root: PurePosixPath) -> Store | None:
    """Its one database, which spans exactly the processes that share its data."""
    files = analysis.index.files

    def having(text: str) -> list[str]:
        paths = files.containing(text, (".py",))
        return [path for path in paths if layout.dotted(files, path, root) and not _SIDE_CODE.search(path)]

    settings = [path for path in having("DATABASES") if re.search(rb"^\s*DATABASES\b", files.read(path), re.MULTILINE)]
    if settings:
        return _django(files, settings)
    makers = [path for path in having("_engine(") if re.search(rb"create_(async_)?engine\(", files.read(path))]
    if any(_UNSUPPORTED.search(files.read(path)) for path in makers):
        return None
    reads = [found for path in having("_UR") for found in _URL_VARIABLE.findall(files.read(path))]
    # A variable with a default may be unset in production.
    required = len({name for _, name in reads}) == 1 and any(way == b"environ[" for way, _ in reads)
    if required and _is_sql_url(files, reads[0][1], having("import")):
        return Store("env", reads[0][1].decode())
    engines = [(path, name) for path in makers for name in _engines(analysis.index, path)]
    if len(engines) == 1 and not runs_as_program(analysis, engines[0][0]):
        path, name = engines[0]
        return Store("py", layout.dotted(files, path, root) or "", name)
    return None


def serves(analysis: Analysis, store: Store, path: str) -> bool:
    """A script that lies in a Django project may never load its settings."""
    source = analysis.index.files.read(path)
    return store.kind != "django" or b"django" in source or b"__main__" not in source


def _is_sql_url(files: Files, variable: bytes, sources: list[str]) -> bool:
    """Whether the variable is for a database that the lock library can write to, with a driver that the project has."""
    # Looking for plain bytes first is several times as fast as the pattern alone.
    suspects = (data for data in map(files.read, sources) if any(word in data for word in _OTHER_WORDS))
    if _NOT_THE_MAIN_ONE.search(variable) or any(map(_OTHER_DATABASE.search, suspects)):
        return False
    listings = (path for path in files.ending(".txt", ".in", ".toml", "Pipfile", ".cfg") if "docs/" not in path)
    return any(_DRIVER.search(files.read(path).lower()) for path in (*listings, *sources))


def _engines(index: Index, path: str) -> Iterator[str]:
    """The module's variables that hold an engine, whichever branch or helper makes it."""
    if (module := index.module(path)) is None:
        return
    frame = index.frame(module)
    for name, writes in module.body.bindings.items():
        values = [frame.value(write.value) if isinstance(write.value, Call) else None for write in writes]
        if all(isinstance(value, Outside) and _MAKES_ENGINE.fullmatch(value.path) for value in values):
            yield name


def _django(files: Files, settings: list[str]) -> Store | None:
    engines = [engine for path in settings for engine in _DJANGO_ENGINE.findall(files.read(path))]
    supported = all(re.search(rb"postg|mysql|sqlite|spatialite", engine) for engine in engines)
    has_default = any(re.search(rb"""["']default["']""", files.read(path)) for path in settings)
    return Store("django", "default") if supported and has_default else None


def runs_as_program(analysis: Analysis, path: str) -> bool:
    """Importing a script by name loads it a second time, and would start its scheduler again."""
    starts = (start.span for job in analysis.project.jobs for start in job.starts)
    return b"__main__" in analysis.index.files.read(path) or any(span.path == path for span in starts)


def doubts(analysis: Analysis, store: Store, root: PurePosixPath) -> Iterator[str]:
    """About a module that the user named, which is imported only when the first lock is taken."""
    if store.kind != "py":
        return
    files = analysis.index.files
    named = files.ending(*(f"{store.name.rpartition('.')[2]}{end}" for end in (".py", "/__init__.py")))
    path = next((path for path in named if layout.dotted(files, path, root) == store.name), None)
    if path is None:
        yield f"`{store.name}` is not one of the project's modules. If it cannot be imported, no locked job runs."
    elif runs_as_program(analysis, path):
        yield f"If {path} is run as a script, the store's import loads it a second time. Move the store out of it."


def locks_module(store: Store, runtime: str, style: Style) -> bytes:
    """It imports nothing of the project until a lock is first taken, so any module can import it at any time."""
    lines = ['"""The locks that let one process run each scheduled job."""', "", f"from {runtime} import Locks", ""]
    if store.kind == "env":
        lines.append(f"locks = Locks.from_env({style.quoted(store.name)})")
    elif store.kind == "django":
        lines.append(f"locks = Locks.django({'' if store.name == 'default' else style.quoted(store.name)})")
    else:
        names = {node.id for node in ast.walk(ast.parse(store.expression)) if isinstance(node, ast.Name)}
        imported = ", ".join(sorted(name for name in names if not hasattr(builtins, name)))
        body = [
            "# Imported on first use, so that any module can import this one.",
            f"from {store.name} import {imported}" if imported else f"import {store.name}",
            "",
            f"return {style.requoted(store.expression)}",
        ]
        lines += ["", "def _store() -> object:", *(line and style.indent + line for line in body)]
        lines += ["", "", "locks = Locks(_store)"]
    return (style.newline.join(lines) + style.newline).encode()


def describe(store: Store) -> str:
    if store.kind == "env":
        return f"the database or Redis at the URL in ${store.name}, which every process must have, with its driver"
    return f"Django's database `{store.name}`" if store.kind == "django" else f"`{store.expression}` of `{store.name}`"
