"""Whether a lock is enough, and if not, where the jobs should go."""

from collections.abc import Iterator, Sequence

from schedlint.advise.document import Block, Paragraph, Section, Table, code, listed, sentence
from schedlint.advise.holdings import Holdings
from schedlint.advise.ladder import DAY, Advice, names
from schedlint.advise.platforms import NEEDS, Choice, Option, weigh
from schedlint.advise.situation import Situation
from schedlint.report.plain import counted

_ENOUGH = "a lock is enough"


def section(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Section | None:
    choice = weigh(situation, holdings, advice)
    if choice is None:
        return None
    best = choice.options[0]
    shown = sentence("; ".join(choice.needs.values())) if choice.needs else ""
    if choice.outgrown:
        tag = f"move to {best.title} after the rollout"
        text = f"{shown} {best.title} covers {listed((NEEDS[need] for need in best.meets), 6)}."
    elif choice.needs:
        tag, text = _ENOUGH, f"{shown} That is cheaper to handle in place than on a new platform."
    else:
        tag = _ENOUGH
        jobs = counted(len(choice.jobs), "shared job")
        text = f"No sign of long runs, retries, chains or schedules that users edit in {jobs}."
    blocks: list[Block] = [Paragraph(text), *_shortcuts(holdings, choice.jobs)]
    if choice.needs:
        ready = [each for each in choice.options if each.meets and (not each.lacks or each is best)]
        rows = [_staying(choice), *(_row(option, choice) for option in ready)]
        others = [
            f"{each.title} needs {each.lacks}." if each.meets else f"{each.title}: no help here."
            for each in choice.options
            if each not in ready
        ]
        rows += [["The others", " ".join(others)]] if others else []
        blocks.append(Table(["Option", "For these jobs"], rows))
    asked = next((option for option in choice.options if option.name == situation.platform), None)
    if chosen := asked or (best if choice.outgrown else None):
        from schedlint.advise.starters import starter

        blocks.append(Section("starter", f"Starter: {chosen.title}", starter(situation, holdings, chosen, choice.jobs)))
    return Section("graduate", "Whether to graduate", blocks, tag)


def _staying(choice: Choice) -> list[str]:
    return ["Stay with locks", f"Adds nothing. Leaves to your own code: {listed((NEEDS[n] for n in choice.needs), 6)}."]


def _row(option: Option, choice: Choice) -> list[str]:
    parts = [f"Covers {listed((NEEDS[need] for need in option.meets), 6)}."]
    if unmet := [NEEDS[need] for need in choice.needs if need not in option.meets]:
        parts.append(f"Lacks {listed(unmet, 6)}.")
    if option.lacks:
        parts.append(f"Needs {option.lacks}, which the project does not show.")
    else:
        parts.append("It is a dependency already." if option.present else f"Adds {option.traits['adds']}.")
        parts.append(sentence(option.traits["catch"]))
    if option.untranslated:
        parts.append(f"Cannot keep the schedule of {names(option.untranslated, 2)}.")
    if option.name == "cronjob" and not option.lacks:
        periods = (each.job.schedule.period_s for each in choice.jobs)
        parts.append(f"Starts up to {sum(DAY / max(period, 60) for period in periods if period):.0f} pods a day.")
    return [option.title, " ".join([*parts, f"Starter: {code(f'--platform {option.name}')}."])]


def _shortcuts(holdings: Holdings, jobs: Sequence[Advice]) -> Iterator[Block]:
    """Why the two usual ways round a lock do not serve."""
    exposed = [each for each in jobs if each.terms]
    if not exposed:
        return
    first, host = exposed[0], holdings.deployment.host
    copies = first.today.copies
    workers = copies.workers or 1
    causes = [
        *([f"its {workers} workers each run {first.name}"] if workers > 1 else []),
        *([f"a deploy of {code(host.name)} runs old and new side by side"] if copies.overlap and host else []),
    ]
    if not causes:
        causes = [f"any deploy that starts the new process before it stops the old runs {first.name} twice"]
    flag = next((guard.flag for each in exposed for guard in each.job.guards if guard.flag), None)
    switch = f"A flag such as {code(flag.name)}" if flag else "An on/off flag"
    yield Paragraph(
        f"`replicas: 1` is no way out: {listed(causes)}. {switch} on one replica has "
        f"the same {'faults' if len(causes) > 1 else 'fault'}, and while that replica is down nothing runs the jobs."
    )
