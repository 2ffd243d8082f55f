"""`schedlint check`."""

import argparse
import io
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from schedlint.checks.catalog import enabled_rules
from schedlint.checks.severity import WORST_FIRST, reaches
from schedlint.cli.project import Checked, add_format_option, add_project_options, add_rule_options, check_project, warn
from schedlint.config import repository_prefix
from schedlint.model import Finding, Span, UsageError
from schedlint.report import baseline, lines
from schedlint.report.baseline import Entry, Sifted
from schedlint.report.plain import counted, printable, summary
from schedlint.report.sources import Sources

_FOR_PEOPLE = ("text", "concise")
_MOST_STALE = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add_project_options(parser)
    add_rule_options(parser)
    add_format_option(parser, *_FOR_PEOPLE, "json", "sarif", "github", "gitlab")
    add = parser.add_argument
    add("-o", "--output-file", metavar="FILE", help="write the report to this file")
    add("--fail-on", choices=WORST_FIRST, help="exit 1 on a finding this severe or worse (default: error)")
    add("--exit-zero", action="store_true", help="exit 0 whatever is found")
    add("--show-notes", "--notes", action="store_true", help="print notes, which are otherwise only counted")
    add("--statistics", action="store_true", help="print a count for each rule in place of the findings")
    add("-q", "--quiet", action="store_true", help="print findings, and no summary")
    add("--stdin-filename", metavar="FILE", help="read this file's text from standard input")
    add("--baseline", metavar="FILE", help=f"the accepted findings (default: {baseline.DEFAULT_NAME} in the root)")
    use = parser.add_mutually_exclusive_group()
    use.add_argument("--write-baseline", action="store_true", help="accept today's findings")
    use.add_argument("--no-baseline", action="store_true", help="report accepted findings too")
    parser.set_defaults(reads_stdin=True)


def run(args: argparse.Namespace) -> int:
    if args.statistics and args.format not in _FOR_PEOPLE:
        raise UsageError(f"--statistics cannot be printed as {args.format}")
    checked = check_project(args)
    settings = checked.settings._replace(baseline=Path(args.baseline).absolute()) if args.baseline else checked.settings
    was_checked = partial(_was_checked, checked, enabled_rules(settings.select, settings.ignore))
    if args.write_baseline:
        baseline.write(baseline.place(settings), checked.findings, was_checked)
        if not args.quiet:
            print(printable(f"Accepted {counted(len(checked.findings), 'finding')} in {baseline.place(settings)}."))
        return 0

    sifted = baseline.sift(checked.findings, [] if args.no_baseline else baseline.configured(settings))
    sifted = sifted._replace(stale=list(filter(was_checked, sifted.stale)))
    _warn_of_stale(sifted.stale)
    fail_on = args.fail_on or settings.fail_on
    report = partial(_report, args, checked, sifted, show_notes=args.show_notes or fail_on == "note")
    if args.output_file:
        with redirect_stdout(io.StringIO()) as text:
            report()
        _save(Path(args.output_file), text.getvalue())
    else:
        report()
    failed = any(reaches(finding.severity, fail_on) for finding in sifted.new)
    return 1 if failed and not args.exit_zero else 0


def _was_checked(checked: Checked, rules: set[str], entry: Entry) -> bool:
    return entry.rule in rules and checked.scope.holds(Span.at(entry.path, 1))


def _warn_of_stale(stale: list[Entry]) -> None:
    for entry in stale[:_MOST_STALE]:
        warn(f"stale baseline entry: {entry.subject} no longer has {entry.rule}")
    if stale:
        more = f" and {len(stale) - _MOST_STALE} more" if len(stale) > _MOST_STALE else ""
        warn(f"`schedlint check --write-baseline` drops {'it' if len(stale) == 1 else 'these'}{more}")


def _report(args: argparse.Namespace, checked: Checked, sifted: Sifted, *, show_notes: bool) -> None:
    shown = [finding for finding in sifted.new if show_notes or finding.severity != "note"]
    if args.format == "json":
        from schedlint.report.as_json import to_json

        print(to_json(checked.project, checked.jobs, sifted.new, sifted))
    elif args.format in _FOR_PEOPLE:
        _for_people(args, checked, shown)
        if checked.any_file and not args.quiet:
            print(summary(len(checked.jobs), sifted.new, notes_shown=show_notes, accepted=len(sifted.accepted)))
    else:
        _for_host(args.format, checked, shown)


def _for_people(args: argparse.Namespace, checked: Checked, shown: list[Finding]) -> None:
    root, overlay = checked.settings.root, checked.settings.overlay
    if args.statistics or args.format == "concise":
        for line in lines.statistics(shown) if args.statistics else lines.concise(shown, Sources(root)):
            print(line)
    elif shown:
        from schedlint.report.findings import print_findings

        print_findings(shown, checked.project.jobs, root, overlay)


def _for_host(form: str, checked: Checked, shown: list[Finding]) -> None:
    from schedlint.report import hosts

    prefix = repository_prefix(checked.settings.root)
    if form == "sarif":
        from schedlint.report.sarif import to_sarif

        print(to_sarif(shown, prefix, Sources(checked.settings.root, checked.settings.overlay)))
    elif form == "gitlab":
        print(hosts.gitlab(shown, prefix))
    else:
        for line in hosts.github(shown, prefix):
            print(line)


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
