"""Puts the plan together. A section with nothing to say is left out."""

from schedlint.advise.document import Plan, code
from schedlint.advise.holdings import Holdings
from schedlint.advise.ladder import climb
from schedlint.advise.sections import graduation, jobs, questions, risks, rollout, store, verdict, verification
from schedlint.advise.situation import Situation
from schedlint.report.plain import counted


def plan(situation: Situation) -> Plan:
    advice, holdings = climb(situation), Holdings(situation)
    keeping = store.keeping(situation, holdings, advice)
    asked = questions.questions(situation, holdings, advice)
    status = verdict.status(situation, advice)
    sections = [
        verdict.section(situation, advice, status),
        questions.section(asked),
        jobs.section(situation, advice),
        keeping.section,
        rollout.section(situation, holdings, advice, keeping, status),
        verification.section(situation, holdings, advice, keeping),
        graduation.section(situation, holdings, advice),
        risks.section(situation, advice),
    ]
    title = f"Scheduled jobs of {code(situation.name)} at {counted(situation.replicas, 'replica')}"
    return Plan(title, status, situation.replicas, advice, [section for section in sections if section])
