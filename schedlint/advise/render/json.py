"""The plan as JSON. Fields may be added, but never renamed or removed."""

import json

from schedlint.advise.document import Block, Plan, Section, Timeline
from schedlint.advise.ladder import Advice
from schedlint.advise.timeline import charts

Object = dict[str, object]


def render(plan: Plan) -> str:
    report = {
        "version": 1,
        "title": plan.title,
        "verdict": plan.status,
        "replicas": plan.replicas,
        "jobs": [_job(advice) for advice in plan.advice],
        "sections": [_block(section) for section in plan.sections],
    }
    return json.dumps(report, indent=2) + "\n"


def _job(advice: Advice) -> Object:
    job = advice.job
    return {
        "id": job.id,
        "target": job.target,
        "path": job.span.path,
        "line": job.span.line,
        "rung": advice.rung,
        "rungs": advice.rungs,
        "reason": advice.reason,
        "blockers": [finding.code for finding in advice.blockers],
        "copies": {"today": advice.today.copies.steady, "planned": job.copies.steady},
        "lock": advice.lock and advice.lock._asdict(),
        "fixable": bool(advice.fixes),
    }


def _block(block: Block) -> Object:
    kind = {"type": type(block).__name__.lower()}
    if isinstance(block, Timeline):
        shown = ("title", "ticks", "runs", "wanted")
        return {**kind, "charts": [{name: getattr(chart, name) for name in shown} for chart in charts(block)]}
    if isinstance(block, Section):
        return {**kind, **block._asdict(), "blocks": [_block(each) for each in block.blocks]}
    return {**kind, **block._asdict()}
