"""Whether the jobs have outgrown a lock, and which platform then suits them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from schedlint.advise import schedules
from schedlint.advise.document import code
from schedlint.advise.holdings import STORE_TITLES, Holdings
from schedlint.advise.ladder import Advice, must_not_be_missed, names
from schedlint.advise.situation import Situation, Texts, knowledge, text_of
from schedlint.model import Job, Schedule

_MANY_JOBS = 20
_LONG_RUN_S = 900
_LONGEST_BODY = 200
_RETRIES = re.compile(r"@(retry|Retryable|backoff\.)|\bfor \(?(int )?(attempt|retry)|(?i:max_?(retries|attempts))")
NEEDS = {
    "edits": "schedules that users edit",
    "catch-up": "making up a missed tick",
    "long": "long runs",
    "retries": "retries",
    "chains": "jobs that start others",
    "overview": "a history of runs",
}


class Option(NamedTuple):
    traits: Mapping[str, Any]  # an entry of rules/advice/platforms.yaml
    meets: list[str]  # of this project's needs
    lacks: str  # what the project would have to start running for it
    present: bool  # the project has it already
    untranslated: list[Advice]  # jobs whose schedule it cannot keep

    @property
    def name(self) -> str:
        return str(self.traits["name"])

    @property
    def title(self) -> str:
        return str(self.traits["title"])


class Choice(NamedTuple):
    jobs: Sequence[Advice]  # those that could move
    needs: Mapping[str, str]  # what shows each need, by the keys of NEEDS
    options: Sequence[Option]  # best first
    outgrown: bool


def weigh(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Choice | None:
    """None if no job is a candidate. In a mixed project, the language with more of them is weighed."""
    movable = [each for each in advice if _could_move(each)]
    python = [each for each in movable if each.job.language == "python"]
    language = "python" if 2 * len(python) >= len(movable) else "jvm"
    asked = [entry for entry in knowledge("platforms") if entry["name"] == situation.platform]
    language = asked[0]["language"] if asked else language
    jobs = [each for each in movable if (each.job.language == "python") == (language == "python")]
    if not jobs:
        return None
    needs = _needs(situation.files, jobs)
    entries = [entry for entry in knowledge("platforms") if entry["language"] == language]
    options = sorted((_option(entry, jobs, needs, holdings) for entry in entries), key=lambda each: _rank(each, needs))
    # A lock cannot serve schedules that requests keep in memory. Any one other need is cheaper to meet in place.
    outgrown = any(each.finding("scheduled-by-request") for each in jobs) or len(options[0].meets) >= 2
    return Choice(jobs, needs, options, outgrown)


def translated(traits: Mapping[str, Any], schedule: Schedule) -> str | int | None:
    """An expression, or the seconds of an interval where the platform takes one apart from its cron."""
    if (schedule.period_s or 0) < traits.get("finest_s", 0) or schedules.zone(schedule) is None:
        return None
    if traits.get("intervals") and traits["language"] == "jvm" and (seconds := schedules.interval(schedule)):
        return seconds
    expression: str | None = getattr(schedules, traits["cron"])(schedule)
    return expression


def _could_move(advice: Advice) -> bool:
    job = advice.job
    if job.never_started or job.kind == "per-node":
        return False
    return "platform" in advice.rungs or (job.fires == "every-process" and job.kind == "singleton")


def _needs(files: Texts, jobs: Sequence[Advice]) -> dict[str, str]:
    bodies = [_body(files, each.job) for each in jobs]
    callable_ = {each.job.target: each for each in jobs if each.job.target and len(each.job.target) > 8}
    edited = [each for each in jobs if each.finding("scheduled-by-request") or _is_requested(each.job)]
    missed = [each for each in jobs if must_not_be_missed(each.job)]
    long = [each for each in jobs if "shard" in each.rungs or _can_take_long(each.job)]
    retrying = [each for each, body in zip(jobs, bodies, strict=True) if _RETRIES.search(body)]
    chains = [
        f"{each.name} calls {code(name)}, which has a schedule of its own"
        for each, body in zip(jobs, bodies, strict=True)
        for name in re.findall(r"(?:(?<![\w.])|self\.|this\.)(\w+)\(", body)
        if name in callable_ and name != each.job.target and callable_[name].job.span.path == each.job.span.path
    ]
    shown = {
        "edits": edited and f"requests schedule {names(edited)}",
        "catch-up": missed and f"a lost tick of {names(missed)} waits a day or more",
        "long": long and f"{names(long)} can run for long",
        "retries": retrying and f"there is retry code in {names(retrying)}",
        "chains": chains and chains[0],
        "overview": len(jobs) >= _MANY_JOBS and f"there are {len(jobs)} jobs to keep track of",
    }
    return {need: text for need, text in shown.items() if isinstance(text, str)}


def _is_requested(job: Job) -> bool:
    return {start.phase for start in job.starts} - {"unknown"} == {"request"}


def _can_take_long(job: Job) -> bool:
    return job.worst_case is not None and job.worst_case.seconds >= _LONG_RUN_S


def _body(files: Texts, job: Job) -> str:
    """The text of the job's function, by its indentation."""
    if job.definition is None:
        return ""
    first, signature = job.definition.line - 1, job.definition.end_line - job.definition.line + 1
    lines = text_of(files, job.definition.path).split("\n")[first : first + _LONGEST_BODY]
    indents = [len(line) - len(line.lstrip()) if line.strip() else None for line in lines]
    ends = (
        n for n, indent in enumerate(indents) if n >= signature and indent is not None and indent <= (indents[0] or 0)
    )
    return "\n".join(lines[: next(ends, None)])


def _option(traits: Mapping[str, Any], jobs: Sequence[Advice], needs: Mapping[str, str], holdings: Holdings) -> Option:
    present = "marker" in traits and holdings.dependency(traits["marker"]) is not None
    need = traits.get("needs")
    has = {
        None: True,
        "kubernetes": holdings.deployment.on_kubernetes,
        "sql": holdings.database is not None,
        "server": present,
    }.get(need, need in holdings.stores)
    titles = {**STORE_TITLES, "kubernetes": "Kubernetes", "sql": "a SQL database", "server": traits["adds"]}
    known = [each for each in jobs if each.job.schedule.cron or schedules.interval(each.job.schedule)]
    untranslated = [each for each in known if translated(traits, each.job.schedule) is None]
    untranslated += jobs[traits.get("most_jobs", len(jobs)) :]
    meets = [each for each in needs if each in traits["meets"]]
    return Option(traits, meets, "" if has else titles[str(need)], present, untranslated)


def _rank(option: Option, needs: Mapping[str, str]) -> tuple[object, ...]:
    """Something new to operate costs as much as two needs that are left unmet."""
    unmet_edits = "edits" in needs and "edits" not in option.meets
    score = len(option.meets) + option.present - 2 * bool(option.lacks) - bool(option.untranslated)
    return unmet_edits, -score
