"""What can still go wrong once the plan is carried out, and what the analysis could not see."""

from collections.abc import Iterator, Sequence

from schedlint.advise.document import Block, Items, Section, code, listed
from schedlint.advise.ladder import DAY, Advice, names
from schedlint.advise.situation import Situation


def section(situation: Situation, advice: Sequence[Advice]) -> Section | None:
    blocks: list[Block] = []
    if remaining := list(_remaining(situation, advice)):
        blocks.append(Section("remaining", "What can still go wrong", [Items(remaining)]))
    if unseen := list(_unseen(situation, advice)):
        blocks.append(Section("unseen", "What was not checked", [Items(unseen)]))
    return Section("risks", "Risks", blocks) if blocks else None


def _remaining(situation: Situation, advice: Sequence[Advice]) -> Iterator[str]:
    locked = [each for each in advice if each.lock and each.job.fires == "every-process"]
    unsafe = [e for e in locked if not e.job.idempotent and any(x.shared and not x.repeatable for x in e.job.effects)]
    if unkeyed := [each for each in unsafe if "key" not in each.rungs and each.lock and each.lock.lease_s]:
        yield f"A holder that stalls past its lease gets a rival, and a repeat of {names(unkeyed)} is not harmless."
    if rare := [each for each in locked if (each.job.schedule.period_s or 0) >= DAY and "record" not in each.rungs]:
        yield f"A tick that meets a crash or a store outage is not made up, so {names(rare)} can lose a day or more."
    if tied := [each for each in locked if each.terms and each.job.schedule.overridable]:
        yield f"A setting can change the schedule of {names(tied)}. The holds here suit the default."
    if brief := [e for e in advice if (found := e.finding("hold-too-short")) and found.severity == "note"]:
        yield f"The lock on {names(brief)} stops overlap only, so each replica can still make a run of its own."
    if loaded := [each for each in advice if each.rung == "per-node" and (each.job.schedule.period_s or DAY) <= 10]:
        yield f"Every process runs {names(loaded)} every few seconds, so that load grows with the replicas."
    for finding in situation.findings:
        if not finding.jobs and finding.severity != "error" and finding.rule != "unused-ignore":
            yield f"{code(finding.span)}: {finding.message}. {finding.help}"


def _unseen(situation: Situation, advice: Sequence[Advice]) -> Iterator[str]:
    live = [each for each in advice if each.rung not in ("idle", "decide")]
    project = situation.project
    if opaque := [each for each in live if not each.job.resolved and each.job.kind != "per-node"]:
        yield f"Some calls in {names(opaque)} could not be followed, and may hide a payment or a message."
    if guessed := [each for each in live if each.rung == "per-node" and each.job.verdict.confidence != "high"]:
        yield f"That each process needs its own run of {names(guessed)} is likely, not certain."
    if untimed := [each for each in live if each.job.schedule.period_s is None and each.job.kind != "per-node"]:
        yield f"The schedule of {names(untimed)} is set at run time, so no hold was compared with it."
    if ignores := [code(each.span) for each in project.ignores if each.jobs and not each.noqa]:
        yield f"Findings that comments ignore are left out: {listed(ignores)}."
    for span, label in project.remarks[:3]:
        yield f"{code(span)}: {label}."
    if not advice:
        yield "Only Python, Java and Kotlin were read. Crontabs and schedules kept in a database were not."
