"""`schedlint check`."""

import argparse

from schedlint.checks.severity import WORST_FIRST, reaches
from schedlint.cli.project import Checked, add_format_option, add_project_options, add_rule_options, check_project
from schedlint.report.plain import summary


def configure(parser: argparse.ArgumentParser) -> None:
    add_project_options(parser)
    add_rule_options(parser)
    add_format_option(parser, "text", "json")
    add = parser.add_argument
    add("--fail-on", choices=WORST_FIRST, help="exit 1 on a finding this severe or worse (default: error)")
    add("--exit-zero", action="store_true", help="exit 0 whatever is found")
    add("--show-notes", "--notes", action="store_true", help="print notes, which are otherwise only counted")


def run(args: argparse.Namespace) -> int:
    checked = check_project(args)
    fail_on = args.fail_on or checked.settings.fail_on
    if args.format == "json":
        from schedlint.report.as_json import to_json

        print(to_json(checked.project, checked.jobs, checked.findings))
    else:
        _print_text(checked, show_notes=args.show_notes or fail_on == "note")
    failed = any(reaches(finding.severity, fail_on) for finding in checked.findings)
    return 1 if failed and not args.exit_zero else 0


def _print_text(checked: Checked, *, show_notes: bool) -> None:
    shown = [finding for finding in checked.findings if show_notes or finding.severity != "note"]
    if shown:
        from schedlint.report.findings import print_findings

        print_findings(shown, checked.project.jobs, checked.settings.root)
    if checked.any_file:
        print(summary(len(checked.jobs), checked.findings, notes_shown=show_notes))
