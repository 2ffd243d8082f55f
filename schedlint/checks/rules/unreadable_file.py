"""JOB901: a file that may hold a job or its guard cannot be read."""

from collections.abc import Iterator

from schedlint.checks import examples
from schedlint.checks.rule import Problem, Rule
from schedlint.model import Project


def check(project: Project) -> Iterator[Problem]:
    for file in project.unreadable:
        yield Problem(
            f"this file {file.label}, so it could not be checked in full",
            "A job or a lock in it may have been missed, so a clean report would prove nothing.",
            "Repair the file, or add it to `exclude` in the config.",
            (file,),
        )


_BODY = """
        scheduler.add_job(reload_rates, "interval", minutes=5%s
        scheduler.start()
"""
_IMPORT = "from rates import reload_rates\n"

RULE = Rule(
    "JOB901",
    "unreadable-file",
    "error",
    summary="A file cannot be read, or has a syntax error that may hide a job or its guard.",
    production="Nothing is known about the jobs in that file. The rest of the project is still checked. A syntax error "
    "that cannot hide a job or a guard is not reported.",
    remedy="Repair the file. If it is a template or generated code, add it to `exclude` in the config.",
    flagged=examples.flask_app(_BODY % "", own_imports=_IMPORT) | examples.RATES,
    clean=examples.flask_app(_BODY % ")", own_imports=_IMPORT),
    check=check,
)
