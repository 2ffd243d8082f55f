"""Starter configuration that runs the project's jobs on another platform."""

from collections.abc import Sequence

from schedlint.advise.document import Block, Paragraph, Table, code
from schedlint.advise.holdings import Holdings
from schedlint.advise.ladder import Advice, names
from schedlint.advise.platforms import Option, translated
from schedlint.advise.situation import Situation
from schedlint.advise.starters import jvm, python
from schedlint.checks.terms import lock_name


def starter(situation: Situation, holdings: Holdings, option: Option, jobs: Sequence[Advice]) -> list[Block]:
    timed = [(each, when) for each in jobs if (when := translated(option.traits, each.job.schedule)) is not None]
    taken: list[str] = []
    for each, _ in timed:
        taken.append(lock_name(each.job, taken))
    entries = [python.Entry(each, name, when) for (each, when), name in zip(timed, taken, strict=True)]
    write = python.write if option.traits["language"] == "python" else jvm.write
    blocks, wired = write(situation, holdings, option.name, entries)
    if rest := [entry for entry in entries if entry.name not in wired]:
        if wired or option.traits.get("needs") != "server":
            blocks.append(Paragraph("These cannot be called without arguments from outside, so wire them by hand:"))
        rows = [
            [entry.advice.name, code(f"every {entry.when} s" if isinstance(entry.when, int) else entry.when)]
            for entry in rest
        ]
        blocks.append(Table(["Job", "Schedule"], rows))
    if (edited := [each for each in jobs if each.finding("scheduled-by-request")]) and "edit" in option.traits:
        blocks.append(Paragraph(f"Where a request schedules {names(edited)}, use {code(option.traits['edit'])}."))
    ids = {each.job.id for each, _ in timed}
    if left := [each for each in jobs if each.job.id not in ids]:
        blocks.append(Paragraph(f"Left out, as the schedule is unknown or has no equivalent there: {names(left, 8)}."))
    if unzoned := [each for each, _ in timed if _depends_on_zone(each)]:
        blocks.append(Paragraph(f"No time zone was found for {names(unzoned)}. UTC is assumed; check the servers'."))
    return blocks


def _depends_on_zone(advice: Advice) -> bool:
    schedule = advice.job.schedule
    return schedule.cron is not None and not schedule.timezone and not schedule.cron.endswith(" * * * *")
