"""How many processes start each job's scheduler, by the project's deployment files."""

from collections.abc import Sequence

from schedlint.model import Evidence, Job, Settings
from schedlint.source.index import Index


def count_copies(index: Index, jobs: Sequence[Job], settings: Settings) -> tuple[list[Job], tuple[Evidence, ...]]:
    """The jobs with their copies and service, and a remark on each deployment file that is not understood."""
    if not jobs:
        return [], ()
    from schedlint.analysis.copies.environments import counted_jobs

    return counted_jobs(index, jobs, settings)
