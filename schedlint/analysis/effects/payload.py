"""Finds when what a job writes or sends is made from something that only its own process has."""

import re
from collections.abc import Collection

from schedlint.analysis.effects.declared import injected_setting
from schedlint.analysis.effects.observation import OWN_NAME, OWN_STATE, Observation
from schedlint.analysis.effects.state import ProcessState
from schedlint.analysis.flow import sources
from schedlint.source.facts import Attr, Call, Const, Expr, Name, Op, Site
from schedlint.source.values import Outside, Ref

_HOST_CALL = re.compile(r"socket\.(gethostname|getfqdn)|os\.getpid|platform\.node|java\.net\.InetAddress\.getLocalHost")
_RANDOM_CALL = re.compile(r"uuid\.uuid[14]|secrets\.token_\w+|java\.util\.UUID\.randomUUID")
_HOST_VARIABLES = frozenset({"HOSTNAME", "POD_NAME", "POD_IP", "DYNO", "FLY_MACHINE_ID", "FLY_ALLOC_ID", "WORKER_ID"})
_SETTINGS = re.compile(r"conf|setting|option|param|header|kwargs|env|default", re.IGNORECASE)


def own_payload(effect: Observation, state: ProcessState, reads: Collection[Site]) -> Observation | None:
    step = effect.step
    for arg in step.args.all():
        looked_into: set[Expr] = set()
        parts = list(sources(arg, through_calls=False, through_items=False))
        if any(isinstance(part.expr, Call) and part.expr in reads for part in parts):
            continue  # it came out of shared state, whatever chose it
        for part in parts:
            expr = part.expr
            if isinstance(expr, Op) and expr.op == "index":
                looked_into.add(expr.operands[0])
            elif isinstance(expr, Call) and expr.name == "get" and expr.args and isinstance(expr.callee, Attr):
                looked_into.add(expr.callee.base)
            if isinstance(expr, Call):
                looked_into.add(expr.callee)
            if _names_process(part, state):
                return Observation(OWN_NAME, step, "uses the name of its own host or process")
            whole = isinstance(expr, (Name, Attr)) and expr not in looked_into and not _SETTINGS.search(expr.name)
            if whole and isinstance(expr, (Name, Attr)) and state.fills_as_it_runs(part.frame, expr):
                return Observation(OWN_STATE, step, f"passes on what this process has in `{expr.name}`")
    return None


def _names_process(part: Ref, state: ProcessState) -> bool:
    if isinstance(part.expr, Const):
        return part.expr.value in _HOST_VARIABLES
    if isinstance(part.expr, (Name, Attr)):
        return injected_setting(part.frame.scope, part.expr.name).upper().replace(".", "_") in _HOST_VARIABLES
    callee = part.frame.value(part.expr.callee) if isinstance(part.expr, Call) else None
    if not isinstance(callee, Outside):
        return False
    # A random id that is made once, and not in each run, names the process.
    return bool(
        _HOST_CALL.fullmatch(callee.path) or (_RANDOM_CALL.fullmatch(callee.path) and state.runs_once(part.frame))
    )
