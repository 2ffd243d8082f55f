#!/usr/bin/env python3
"""Time `schedlint advise` beside `schedlint check` on some projects. Prints the table of docs/advisor.md."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

FORMATS = ("text", "html")


def seconds(project: Path, *arguments: str) -> float:
    """Processor time, which other work on the machine disturbs least."""
    command = ["schedlint", *arguments, "--root", ".", "--replicas", "4"]
    process = subprocess.Popen(command, cwd=project, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} failed in {project}")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="the best of this many counts (default: %(default)s)")
    args = parser.parse_args()
    commands = [("check",), *(("advise", "--format", name) for name in FORMATS)]
    print(f"| Project | `check` | {' | '.join(f'`advise`, {name}' for name in FORMATS)} |\n|---|---|---|---|")
    for project in args.projects:
        rounds = [[seconds(project, *command) for command in commands] for _ in range(args.runs)]
        check, *advise = map(min, zip(*rounds, strict=True))
        ratios = " | ".join(f"{each / check:.2f}\N{MULTIPLICATION SIGN}" for each in advise)
        print(f"| {project.name} | {check:.2f} s | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
