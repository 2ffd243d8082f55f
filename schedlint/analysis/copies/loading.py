"""Which of the project's files a Python process loads. Imports are found by pattern, so nothing is parsed."""

import re
from collections.abc import Iterator

from schedlint.deploy import paths
from schedlint.deploy.process import Code, Process

_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +import +(\([^)]*\)|(?:.*\\\n)*.*)|import +(.+))", re.MULTILINE)
_BLOCK = r"^if {}:.*\n(?:[ \t].*\n|\n)*"
_TYPING_BLOCK = re.compile(_BLOCK.format(r"(?:\w+\.)?TYPE_CHECKING"), re.MULTILINE)
_MAIN_BLOCK = re.compile(_BLOCK.format(r"""__name__ *== *["']__main__["']"""), re.MULTILINE)
_QUOTED_NAME = re.compile(r"""["']([A-Za-z_]\w*(?:\.\w+)*)(?::\w+)?["']""")
# Files whose strings name modules that a framework then imports.
_NAMES_MODULES = re.compile(r"DJANGO_SETTINGS_MODULE|INSTALLED_APPS|_APPS\b|urlpatterns|Celery\(|import_module\(")
_DJANGO_APP_FILES = ("apps.py", "models.py", "models/__init__.py", "admin.py")


class Loading:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._imports: dict[tuple[str, bool], list[str]] = {}
        self._searches: dict[tuple[tuple[str, ...], str | None], tuple[set[str], list[str]]] = {}

    def loads(self, process: Process, path: str) -> bool:
        """The search stops once it finds the file, and goes on from there for the next question."""
        first = (*process.modules, *self._django_settings(process))
        seen, pending = self._searches.setdefault((first, process.main), (set(first), list(first)))
        while pending and path not in seen:
            current = pending.pop(0)
            new = [each for each in self._imported_by(current, current == process.main) if each not in seen]
            seen.update(new)
            pending.extend(new)
        return path in seen

    def _django_settings(self, process: Process) -> list[str]:
        named = process.invocation.variables.get("DJANGO_SETTINGS_MODULE")
        found = self._code.module(named.text, next(iter(process.modules), "_")) if named else None
        return [found] if found else []

    def _imported_by(self, path: str, as_script: bool) -> list[str]:
        if (path, as_script) not in self._imports:
            self._imports[path, as_script] = list(dict.fromkeys(self._read(path, as_script)))
        return self._imports[path, as_script]

    def _read(self, path: str, as_script: bool) -> Iterator[str]:
        known = self._code.files.known
        text = self._code.files.read(path).decode("utf-8-sig", "replace").replace("\r\n", "\n") + "\n"
        text = _TYPING_BLOCK.sub("", text) if "TYPE_CHECKING" in text else text
        text = _MAIN_BLOCK.sub("", text) if not as_script and "__main__" in text else text
        package = paths.folder_of(path.removesuffix("/__init__.py"))
        if (parent := paths.joined(package, "__init__.py")) in known:
            yield parent
        for name in _imported_names(text):
            if found := self._code.module(name, path):
                yield found
        if _NAMES_MODULES.search(text):
            yield from self._named_in_strings(text, path)

    def _named_in_strings(self, text: str, path: str) -> Iterator[str]:
        for quoted in dict.fromkeys(_QUOTED_NAME.findall(text)):
            for name in (quoted, quoted.rpartition(".")[0]):
                stem = self._code.finder.find(name, f"{path}/") if name else None
                if stem is not None:
                    app = stem.removesuffix("/apps") if "_APPS" in text else None
                    own = [f"{app}/{file}" for file in _DJANGO_APP_FILES] if app else []
                    candidates = (f"{stem}.py", f"{stem}/__init__.py", *own)
                    yield from (each for each in candidates if each in self._code.files.known)
                    break


def _imported_names(text: str) -> Iterator[str]:
    for source, members, plain in _IMPORT.findall(text):
        listed = re.sub(r"#.*|\sas\s+\w+", "", members or plain)
        if source:
            yield source
        prefix = source if not source or source.endswith(".") else f"{source}."
        yield from (prefix + name for name in re.findall(r"[\w.]+", listed))
