"""`schedlint jobs`."""

import argparse

from schedlint.cli.project import add_format_option, add_project_options, check_project, warn
from schedlint.report.plain import job_totals


def configure(parser: argparse.ArgumentParser) -> None:
    add_project_options(parser)
    add_format_option(parser, "text", "json")


def run(args: argparse.Namespace) -> int:
    checked = check_project(args)
    for span, cause in checked.project.unreadable:
        warn(f"{span}: jobs may be missing, because this file {cause}")
    if args.format == "json":
        from schedlint.report.as_json import to_json

        print(to_json(checked.project, checked.jobs))
        return 0
    if checked.jobs:
        from schedlint.report.jobs import print_jobs

        print_jobs(checked.jobs, checked.settings.root)
    if checked.any_file:
        print(job_totals(checked.jobs))
    return 0
