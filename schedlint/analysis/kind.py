"""Decides from the evidence whether a job should run once per cluster or in every process.

What counts is where its input comes from, and what stands nearest to the job's own body.
"""

from collections.abc import Collection, Sequence

from schedlint.analysis.effects import Behaviour
from schedlint.analysis.effects.observation import OPAQUE, OWN_NAME, OWN_STATE, SHARED_EFFECTS, SHARED_READ, Observation
from schedlint.model import Confidence, Guard, Scheduler, Verdict

_NEAR = 2  # calls below the job's body


def judge(behaviour: Behaviour, scheduler: Scheduler, guards: Sequence[Guard], only_elects: bool) -> Verdict:
    verdict = _by_evidence(behaviour)
    if scheduler.queued or scheduler.coordination != "process":
        if verdict.kind == "singleton":
            return verdict._replace(confidence="high")
        return Verdict("singleton", "high", f"{scheduler.title} is made to run each tick once")
    if only_elects:
        return Verdict("per-node", "medium", "it only takes or renews a lease, which every process must try")
    shared = next((guard for guard in guards if guard.kind in ("lock", "leader", "claim", "gate")), None)
    if shared is None or verdict.kind == "singleton" or _plainly_per_node(verdict, behaviour, shared):
        return verdict
    if verdict.kind == "per-node" and all(effect.kind == "metrics" for effect in behaviour.effects):
        return Verdict("unclear", "low", "it only sets metrics, which one process or all may publish", verdict.evidence)
    return Verdict("singleton", "medium", f"it {shared.label}, so its author meant one run", (shared.evidence,))


def _plainly_per_node(verdict: Verdict, behaviour: Behaviour, guard: Guard) -> bool:
    if verdict.kind != "per-node":
        return False
    only_metrics = behaviour.effects and all(effect.kind == "metrics" for effect in behaviour.effects)
    # A lock that waits lets every process have its turn.
    return guard.blocks is not None or (verdict.confidence == "high" and not only_metrics and guard.kind != "claim")


def _by_evidence(behaviour: Behaviour) -> Verdict:
    seen = behaviour.seen
    shared = _nearest(seen, SHARED_EFFECTS)
    own = _nearest(seen, {OWN_STATE, OWN_NAME})
    local = _nearest(seen, {"memory", "local-file", "metrics"})
    read = _nearest(seen, {SHARED_READ})
    hidden = _nearest(seen, {OPAQUE})

    if shared is None:
        nearest = _nearest(seen, {OWN_STATE, OWN_NAME, "memory", "local-file", "metrics"})
        if nearest is None:
            return Verdict("unclear", "low", _nothing_seen(behaviour, hidden))
        if nearest.step.depth > _NEAR + 1 and hidden is not None:
            return Verdict("unclear", "low", _nothing_seen(behaviour, hidden))
        confidence: Confidence = "high" if behaviour.resolved else "medium"
        return _verdict("per-node", confidence, f"it {nearest.label}, and changes nothing shared", nearest)

    if own is not None and own.step.depth <= shared.step.depth:
        return _verdict("per-node", "medium", f"it {own.label}, so each process has its own work", own, shared)
    if local is not None and local.role == "memory" and local.step.depth < min(shared.step.depth, _NEAR + 1):
        if shared.step.depth > local.step.depth + 1:
            return _verdict("per-node", "medium", f"it {local.label}", local)
        return _mixed(local, shared)
    if local is not None and local.role == "memory" and local.step.depth == shared.step.depth == 0:
        return _mixed(local, shared)

    doubts = [each for each in (own, local) if each is not None and each.step.depth <= shared.step.depth + 1]
    # A bare POST may be this process's own report.
    may_be_own_report = read is None and shared.role in ("http-write", "enqueue", "storage-write")
    sure = shared.certain and not doubts and not may_be_own_report
    reason = f"it {read.label} and {shared.label}" if read and read.step is not shared.step else f"it {shared.label}"
    return _verdict("singleton", "high" if sure else "medium", reason, shared)


def _nearest(seen: list[Observation], roles: Collection[str]) -> Observation | None:
    matching = (each for each in seen if each.role in roles)
    return min(matching, key=lambda each: (each.step.depth, not each.certain), default=None)


def _nothing_seen(behaviour: Behaviour, hidden: Observation | None) -> str:
    if hidden is not None:
        return f"what `{hidden.step.written}` does cannot be seen"
    return "it changes nothing that can be seen" if behaviour.resolved else "its body cannot be followed"


def _mixed(local: Observation, shared: Observation) -> Verdict:
    reason = f"it {local.label}, but also {shared.label}"
    return Verdict("unclear", "low", reason, (local.evidence, shared.evidence), mixed=True)


def _verdict(kind: str, confidence: Confidence, reason: str, *evidence: Observation) -> Verdict:
    return Verdict(kind, confidence, reason, tuple(each.evidence for each in evidence))  # type: ignore[arg-type]
