"""What stands between a tick and a job's work, and whether it works."""

from collections.abc import Mapping

from schedlint.analysis.knowledge import Entry
from schedlint.analysis.registration import Registration
from schedlint.analysis.routes import Route
from schedlint.analysis.trace import Step, Trace
from schedlint.model import Guard, Runtime
from schedlint.source.index import Index


def libraries() -> set[str]:
    return set()


class Guards:
    def __init__(self, index: Index, own: Mapping[str, list[Entry]]) -> None:
        self.index = index

    def machinery(self, trace: Trace) -> set[Step]:
        return set()

    def of(self, registration: Registration, trace: Trace, routes: list[Route], work: list[Step]) -> tuple[Guard, ...]:
        return ()

    def worst_case(self, registration: Registration, trace: Trace) -> Runtime | None:
        return None
