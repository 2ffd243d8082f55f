"""Finds the project root, and reads the config file in it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from schedlint.model import UsageError

_REPOSITORY_MARKS = (".git", ".hg")
_OUR_TABLE = re.compile(r"""^[ \t]*\[*[ \t]*(?:["']?tool["']?[ \t]*\.[ \t]*)?["']?schedlint["']?[ \t]*[].=]""", re.M)


class ConfigFile(NamedTuple):
    path: Path
    text: str
    table: dict[str, Any]


def find_root(paths: Sequence[Path], *, by_config: bool = True) -> Path:
    """The nearest folder with our config, else the repository root, else the folder that holds the paths."""
    try:
        start = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    except ValueError:
        raise UsageError("the paths are on different drives; check one project at a time") from None
    return marked_root(start, by_config=by_config) or next(each for each in (start, *start.parents) if each.is_dir())


def marked_root(start: Path, *, by_config: bool = True) -> Path | None:
    """The nearest folder, from this one up, that has our config or is a repository's root."""
    for folder in (start, *start.parents):
        if any((folder / mark).exists() for mark in _REPOSITORY_MARKS):
            return folder
        if by_config and folder.is_dir() and read_config(folder):
            return folder
    return None


def repository_prefix(root: Path) -> str:
    """What to put before a path from the project's root, to have it from the repository's, or else from here."""
    top = marked_root(root, by_config=False) or Path.cwd()
    return "".join(f"{part}/" for part in root.relative_to(top).parts) if root.is_relative_to(top) else ""


def read_config(place: Path) -> ConfigFile | None:
    """The config in a folder, or in a named file. None if there is none of ours."""
    if not place.is_dir():
        return _read(place)
    files = (place / name for name in ("schedlint.toml", "pyproject.toml"))
    return next((config for file in files if file.is_file() and (config := _read(file))), None)


def _read(path: Path) -> ConfigFile | None:
    text = _text_of(path)
    shared = path.name == "pyproject.toml"
    # Someone else's pyproject.toml is none of our business, even when it is broken.
    if shared and not _OUR_TABLE.search(text):
        return None

    import tomllib

    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None
    tools = document.get("tool")
    nested = tools.get("schedlint") if isinstance(tools, dict) else None
    if nested is None:
        return None if shared else ConfigFile(path, text, document)
    if not isinstance(nested, dict):
        raise UsageError(f"{path}: `tool.schedlint` must be a table")
    if not shared and len(document) > 1 and path.name == "schedlint.toml":
        raise UsageError(f"{path}: has keys both at the top level and under `tool.schedlint`; keep them in one place")
    return ConfigFile(path, text, nested)


def _text_of(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    # Windows tools write byte order marks and UTF-16, and tomllib takes neither.
    return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")
