"""`schedlint explain`."""

import argparse
import sys

from schedlint.checks.catalog import RULES, matching, unknown_rule
from schedlint.model import UsageError
from schedlint.report.pages import page


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a name, a code or a code prefix; none lists the rules")


def run(args: argparse.Namespace) -> int:
    if args.rule is None:
        for rule in RULES:
            print(f"{rule.code}  {rule.name:26}{rule.summary}")
        return 0
    rules = matching(args.rule)
    if not rules:
        raise UsageError(unknown_rule(args.rule))
    markdown = "\n".join(page(rule) for rule in rules)
    if sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(markdown))
    else:
        print(markdown, end="")
    return 0
