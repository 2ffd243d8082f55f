"""Runs discovery alone on a small project."""

from schedlint.analysis import discovery
from schedlint.analysis.project import build_index
from schedlint.model import Settings
from tests.projects import write


def discovered(root, files, own=()):
    return discovery.discover(build_index(Settings(root=write(root, files))), {"schedulers": list(own)})


def periods(root, files, own=()):
    return [(job.name, job.schedule.period_s) for job in discovered(root, files, own)]


def only(root, files, own=()):
    (job,) = discovered(root, files, own)
    return job
