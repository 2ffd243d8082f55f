"""Text on standard input that stands in for one of the project's files, as editors send it."""

import argparse
import sys
from importlib.util import decode_source
from pathlib import Path

from schedlint.model import UsageError

UNNAMED = "stdin.py"


def stdin_path(args: argparse.Namespace) -> Path | None:
    """The file that standard input stands for, if it is to be read. That file need not exist."""
    if "-" not in args.paths and not args.stdin_filename:
        return None
    if not args.reads_stdin:
        raise UsageError("only `check` reads standard input")
    if args.paths not in ([], ["-"]):
        raise UsageError("standard input cannot be checked together with other paths")
    path = Path(args.stdin_filename or UNNAMED).resolve()
    if path.is_dir():
        raise UsageError(f"--stdin-filename must name a file: {args.stdin_filename}")
    return path


def read_stdin(path: Path) -> str:
    data = sys.stdin.buffer.read()
    if path.suffix in (".java", ".kt"):
        from schedlint.source.jvm.syntax import decoded

        return decoded(data).decode()
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise UsageError(f"standard input cannot be decoded: {error}") from None
