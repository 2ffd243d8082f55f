"""The command line. Each command is a module with `configure(parser)` and `run(args)`, imported only when chosen."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from schedlint.model import UsageError
from schedlint.model.spelling import did_you_mean
from schedlint.report.plain import printable

COMMANDS = {
    "check": "Report the jobs that run too often, or whose locks do not work.",
    "jobs": "List every scheduled job: its schedule, kind, guard and copies.",
    "fix": "Add locks to the jobs that need them, and repair locks that do not work.",
    "advise": "Write a plan for running more replicas: verdict, changes, rollout and alerts.",
    "explain": "Print a rule's page, or list the rules.",
    "store": "Print the lock table's DDL, test a live store, or look into it.",
}
_FAILED = 2
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def program() -> NoReturn:
    """The process's entry point. Its objects live until it ends, so looking for garbage would only waste time."""
    gc.disable()
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal must not end the run
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except UsageError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # The reader has left, as `head` does. Without this, the flush at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        if os.environ.get("SCHEDLINT_DEBUG"):
            raise
        return _fail(f"internal failure: {type(error).__name__}: {error} (SCHEDLINT_DEBUG=1 shows where)")
    return status


def _fail(message: str) -> int:
    print(f"schedlint: error: {printable(message)}", file=sys.stderr)
    return _FAILED


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "check"
    if first in ("-h", "--help"):
        print(_overview())
        return 0
    if first in ("-V", "--version"):
        from importlib.metadata import version

        print(f"schedlint {version('schedlint')}")
        return 0
    command, rest = ("check", arguments) if first.startswith("-") else (first, arguments[1:])
    if command not in COMMANDS:
        hint = f"; did you mean `check {command}`?" if os.path.exists(command) else did_you_mean(command, COMMANDS)
        raise UsageError(f"unknown command `{command}`{hint}")
    module = import_module(f"schedlint.cli.{command}")
    parser = _Parser(prog=f"schedlint {command}", description=COMMANDS[command], allow_abbrev=False)
    module.configure(parser)
    # Paths may stand on both sides of an option, which argparse supports only for parsers without subcommands.
    parse = parser.parse_intermixed_args if parser.get_default("paths") is not None else parser.parse_args
    status: int = module.run(parse(rest))
    return status


def _overview() -> str:
    commands = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: schedlint [COMMAND] [OPTIONS]\n\n"
        "Finds the scheduled jobs that run in every replica. Without a command, checks the current folder.\n\n"
        f"commands:\n{commands}\n\n"
        "options:\n"
        "  -h, --help     Show this text. After a command, show that command's options.\n"
        "  -V, --version  Show the version."
    )
