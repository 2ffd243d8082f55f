"""Replaces a set of files: all of them, or none."""

import os
import shutil
import stat
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from schedlint.model import UsageError
from schedlint.source.files import searchable


class Replacement(NamedTuple):
    old: bytes | None  # what was analysed; None for a file that must not exist yet
    new: bytes


def refusal(root: Path, path: str) -> str | None:
    """Why a file, which need not exist, may not be written."""
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts:
        return f"{path} is outside the project"
    full = root / path
    if full.resolve() != root.resolve() / path or full.is_symlink():
        return f"{path} is reached through a symbolic link"
    if not full.exists():
        return None
    status = full.stat()
    if not stat.S_ISREG(status.st_mode):
        return f"{path} is not a regular file"
    if status.st_nlink > 1:
        return f"{path} has a second hard link, which replacing it would cut"
    if searchable(data := full.read_bytes()) != data:
        return f"{path} is saved as UTF-16, or its lines end in CR alone"
    return None if status.st_mode & 0o222 else f"{path} is read-only"


def replace_all(root: Path, replacements: Mapping[str, Replacement]) -> None:
    """Every new content is on disk before the first rename, and so is every old one, so undoing needs no space."""
    try:
        with ExitStack() as undo, ExitStack() as scratch:
            staged: dict[str, tuple[Path, Path]] = {}
            for path, replacement in replacements.items():
                _require_unchanged(root, path, replacement.old)
                _make_folders((root / path).parent, undo)
                folder = Path(scratch.enter_context(_scratch_beside(root / path)))
                staged[path] = _stage(root / path, replacement, folder)
            with ExitStack() as restore:
                # New files first: if the power fails midway, no file imports one that is missing.
                for path in sorted(staged, key=lambda path: replacements[path].old is not None):
                    new, backup = staged[path]
                    _require_unchanged(root, path, replacements[path].old)
                    os.replace(new, root / path)
                    if replacements[path].old is None:
                        restore.callback(os.unlink, root / path)
                    else:
                        restore.callback(os.replace, backup, root / path)
                restore.pop_all()
            undo.pop_all()
    except OSError as error:
        raise UsageError(f"cannot write {error.filename or 'a file'}: {error.strerror}; nothing was changed") from None


def _scratch_beside(file: Path) -> "tempfile.TemporaryDirectory[str]":
    """A rename is atomic only within one file system."""
    return tempfile.TemporaryDirectory(prefix=".schedlint-", dir=file.parent)


def _require_unchanged(root: Path, path: str, old: bytes | None) -> None:
    if reason := refusal(root, path):
        raise UsageError(f"{reason}; nothing was changed")
    if ((root / path).read_bytes() if (root / path).exists() else None) != old:
        raise UsageError(f"{path} changed while `fix` was running; nothing was changed")


def _make_folders(folder: Path, undo: ExitStack) -> None:
    if not folder.exists():
        _make_folders(folder.parent, undo)
        folder.mkdir()
        undo.callback(folder.rmdir)


def _stage(file: Path, replacement: Replacement, folder: Path) -> tuple[Path, Path]:
    new, backup = folder / "new", folder / "old"
    with open(new, "wb") as output:
        output.write(replacement.new)
        output.flush()
        os.fsync(output.fileno())
    if replacement.old is not None:
        shutil.copy2(file, backup)
        status = file.stat()
        for copy in (new, backup):
            if (copy.stat().st_uid, copy.stat().st_gid) != (status.st_uid, status.st_gid):
                os.chown(copy, status.st_uid, status.st_gid)
            shutil.copymode(file, copy)
    return new, backup
