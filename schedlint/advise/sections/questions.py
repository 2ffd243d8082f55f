"""What only the team can say, each with the line that says it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from schedlint.advise.document import Block, Items, Paragraph, Section, code, listed
from schedlint.advise.holdings import Holdings
from schedlint.advise.ladder import NEEDS_KEY, Advice, names
from schedlint.advise.situation import Situation
from schedlint.checks import wording
from schedlint.model.duration import describe_duration


class Question(NamedTuple):
    key: str
    text: str
    about: Sequence[str]
    answer: str


def questions(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> list[Question]:
    asked = [_kind(advice), _disk(advice), _store(situation, holdings, advice), _repeat(advice), _duration(advice)]
    return [question for each in asked for question in each]


def section(asked: Sequence[Question]) -> Section | None:
    blocks: list[Block] = []
    for key, text, about, answer in asked:
        blocks.append(Section(key, text, [*([Items(about)] if about else []), Paragraph(answer)]))
    return Section("questions", "Questions for the team", blocks) if blocks else None


def of_doubtful_kind(advice: Sequence[Advice]) -> list[Advice]:
    """`fix` locks none of these until it is told."""
    guessed = [each for each in advice if each.terms and each.job.verdict.confidence != "high"]
    return guessed + [each for each in advice if "decide" in each.rungs]


def _about(advice: Advice, what: str) -> str:
    return f"{advice.name} ({code(advice.job.span)}): {what}."


def _comment(advice: Sequence[Advice], text: str) -> str:
    return listed((wording.annotation(each.job, text) for each in advice), joiner="or")


def _kind(advice: Sequence[Advice]) -> Iterator[Question]:
    if not (doubtful := of_doubtful_kind(advice)):
        return
    by_reason: dict[str, list[str]] = {}
    for each in doubtful:
        verdict = each.job.verdict
        lead = "split it in two, as " if verdict.mixed else "probably once, as " if each.terms else ""
        by_reason.setdefault(lead + verdict.reason, []).append(f"{each.name} ({code(each.job.span)})")
    about = [f"{listed(jobs, len(jobs))}: {reason}." for reason, jobs in by_reason.items()]
    once, everywhere = _comment(doubtful, "singleton"), _comment(doubtful, "per-node")
    answer = f"Write {once} or {everywhere} on that line. Do not guess: a lock on a per-node job loses its work."
    yield Question("kind", "Once for the cluster, or in every process?", about, answer)


def _disk(advice: Sequence[Advice]) -> Iterator[Question]:
    """Only jobs that are per-node for the sake of files."""
    about, jobs = [], []
    for each in advice:
        job = each.job
        by_files = "file" in job.verdict.reason and job.verdict.evidence
        if each.rung == "per-node" and not job.verdict.declared and by_files and not job.guards:
            about.append(_about(each, f"it {by_files[0].label} at {code(by_files[0].span)}"))
            jobs.append(each)
    if about:
        answer = (
            f"The plan takes each replica to have its own disk; {_comment(jobs, 'per-node')} confirms that. "
            f"On a shared volume the copies would race, so write {_comment(jobs, 'singleton')}."
        )
        yield Question("disk", "Do the replicas share a disk?", about, answer)


def needs_store(situation: Situation, advice: Sequence[Advice]) -> bool:
    """Whether `fix` has Python locks to add, and no store to keep them in."""
    adding = any(each.terms and each.job.language == "python" for each in advice)
    return adding and situation.store is None and situation.locks_at is None


def _store(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Iterator[Question]:
    if needs_store(situation, advice):
        option = code(f"--store env:{holdings.url_variable}")
        answer = (
            f"The code does not make that plain, and locks in the wrong place fail silently. The plan passes {option} "
            "to `fix`: give every process that variable, or name another, or pass `--store py:MODULE:ENGINE`."
        )
        yield Question("store", "Which database or Redis do all the replicas share?", [], answer)


def _repeat(advice: Sequence[Advice]) -> Iterator[Question]:
    about, jobs = [], []
    for each in advice:
        finding = each.finding(*NEEDS_KEY)
        if finding and "key" in each.rungs and finding.confidence != "high":
            about.append(_about(each, f"by its names alone, it {finding.message.split('` ', 1)[-1]}"))
            jobs.append(each)
    if about:
        answer = f"If something out of sight already stops a second one, write {_comment(jobs, 'idempotent')}."
        yield Question("repeat", "Is a repeat already harmless?", about, answer)


def _duration(advice: Sequence[Advice]) -> Iterator[Question]:
    """Our runtime renews a lease. ShedLock does not."""
    jobs = [each for each in advice if each.terms and each.job.language != "python" and not each.job.worst_case]
    leases: dict[float, list[Advice]] = {}
    for each in jobs:
        leases.setdefault(each.terms.lease_s if each.terms else 0, []).append(each)
    about = [f"{describe_duration(lease)}: {names(group, len(group))}." for lease, group in leases.items()]
    if about:
        answer = (
            "ShedLock does not renew a lease, so a run that outlasts it can get a rival. "
            f"For one that may, write {_comment(jobs, 'worst-case=30m')} with its real time before you run `fix`."
        )
        yield Question("duration", "Can a run outlast its lease?", about, answer)
