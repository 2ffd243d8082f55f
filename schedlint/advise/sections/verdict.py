"""The first screen: whether it is safe to scale, what stands in the way, and what was assumed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from schedlint.advise.document import Block, Items, Paragraph, Section, Status, Tone, code, fields, listed, sentence
from schedlint.advise.ladder import REPEATING, RUNG_TITLES, Advice, names
from schedlint.advise.situation import Situation, runs_apart
from schedlint.checks.facts import is_replicated
from schedlint.model import Copies, Finding
from schedlint.report.plain import counted

_MOST_CAUSES = 4
_TONES: dict[Status, Tone] = {"not-safe": "bad", "undecided": "open", "safe": "good"}


def project_blockers(situation: Situation) -> list[Finding]:
    """Those of no one job: an unsafe store, or a file that cannot be read."""
    return [finding for finding in situation.findings if not finding.jobs and finding.severity == "error"]


def status(situation: Situation, advice: Sequence[Advice]) -> Status:
    if any(each.blockers for each in advice) or project_blockers(situation):
        return "not-safe"
    return "undecided" if any("decide" in each.rungs for each in advice) else "safe"


def section(situation: Situation, advice: Sequence[Advice], status: Status) -> Section:
    replicas = counted(situation.replicas, "replica")
    undecided = sum("decide" in each.rungs for each in advice)
    title = {
        "not-safe": f"Not safe at {replicas}",
        "undecided": f"Safe at {replicas} only if {counted(undecided, 'unclear job')} may run in every process",
        "safe": f"Safe at {replicas}" if advice else "No scheduled jobs were found",
    }[status]
    blocks: list[Block] = [Paragraph(_totals(advice))] if advice else []
    if causes := _causes(situation, advice):
        blocks.append(Items(causes))
    summary = fields(
        ("Today", _duplicates_today(situation, advice)),
        ("Copies", _copies(advice)),
        ("Assumed", " ".join(_assumptions(situation, advice))),
    )
    return Section("verdict", title, [*blocks, summary] if advice else blocks, tone=_TONES[status])


def _totals(advice: Sequence[Advice]) -> str:
    blocking, total = sum(bool(each.blockers) for each in advice), counted(len(advice), "job")
    rungs = Counter(rung for each in advice for rung in each.rungs)
    share = f"{blocking} of {total}" if blocking < len(advice) else total
    lead = f"{share} must change first" if blocking else f"No blocker among {total}"
    return f"{lead}. The plan: {', '.join(f'{RUNG_TITLES[rung]} ({count})' for rung, count in rungs.items())}."


def _causes(situation: Situation, advice: Sequence[Advice]) -> list[str]:
    """One line for each rule, led by its worst job."""
    by_rule: dict[str, list[tuple[Finding, Advice]]] = {}
    for each in advice:
        for finding in each.blockers:
            by_rule.setdefault(finding.code, []).append((finding, each))
    causes = {}
    for rule, found in by_rule.items():
        lead = next((pair for pair in found if pair[0].jobs[0] == pair[1].job.id), found[0])
        others = [each for _, each in found if each is not lead[1]]
        likewise = f" Likewise {names(others, 1)}." if others else ""
        causes[rule] = f"{rule} {sentence(lead[1].message(lead[0]))}{likewise}"
    for finding in project_blockers(situation):
        causes.setdefault(finding.code, f"{finding.code} {code(finding.span)}: {finding.message}.")
    lines = list(causes.values())
    if len(lines) <= _MOST_CAUSES:
        return lines
    return [
        *lines[: _MOST_CAUSES - 1],
        f"Further blockers, given below: {listed(list(causes)[_MOST_CAUSES - 1 :], 9)}.",
    ]


def _duplicates_today(situation: Situation, advice: Sequence[Advice]) -> str:
    findings = [each for each in situation.findings_today if each.rule in REPEATING and each.severity != "note"]
    ids = {job for finding in findings for job in finding.jobs}
    exposed = [each for each in advice if each.job.id in ids]
    if now := [each for each in exposed if is_replicated(each.today.copies)]:
        return f"{names(now, 2)} already {'runs' if len(now) == 1 else 'run'} more than once a tick."
    if overlapping := [each for each in exposed if each.today.copies.overlap]:
        return f"Each deploy already runs an old and a new copy of {names(overlapping, 2)} side by side."
    return "Nothing runs twice yet." if exposed and all(each.today.copies.steady == 1 for each in exposed) else ""


def _copies(advice: Sequence[Advice]) -> str:
    pairs = Counter((amount(e.today.copies), amount(e.job.copies)) for e in advice if not e.job.never_started)
    if not pairs:
        return ""
    (now, then), count = pairs.most_common(1)[0]
    place = next((each.today.copies.evidence[0].span for each in advice if each.today.copies.evidence), None)
    source = f", by {code(place)}" if place and now != "unknown" else ""
    if now == then:
        return "" if now == "unknown" else sentence(f"{now} already{source}")
    scope = f" (for {count} of the jobs)" if len(pairs) > 1 else ""
    return sentence(f"{now} today{source}; {then} after scaling{scope}")


def amount(copies: Copies) -> str:
    count = str(copies.steady) if copies.steady is not None else "several" if copies.several else "unknown"
    multiplied = "\N{MULTIPLICATION SIGN}" in copies.summary or "+" in copies.summary
    return f"{count} ({copies.summary})" if multiplied else count


def _assumptions(situation: Situation, advice: Sequence[Advice]) -> Iterator[str]:
    live = [each.today for each in advice if not each.job.never_started]
    if not situation.replicas_given:
        yield f"{counted(situation.replicas, 'replica')}; `--replicas N` plans for another number."
    python = [job for job in live if job.language == "python" and not runs_apart(job)]
    if any(job.copies.workers is None and job.copies.host is None for job in python):
        yield "One process in each replica: no deployment file shows how many."
    if apart := [job.scheduler.title for job in live if runs_apart(job)]:
        yield sentence(f"{listed(apart)} runs in a process of its own, which is not scaled")
    if stages := [code(job.copies.environment) for job in live if job.copies.environment]:
        yield f"Production is {listed(stages, 1)}."
