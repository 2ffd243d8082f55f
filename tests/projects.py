"""Writes small projects to disk for the analysis tests."""

from textwrap import dedent

from schedlint.analysis import analyse
from schedlint.model import Settings


def write(root, files):
    """`files` maps paths to text or bytes; a bare string is `app.py`."""
    for name, content in ({"app.py": files} if isinstance(files, str) else files).items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return root


def analysed(root, files, **settings):
    return analyse(Settings(root=write(root, files), **settings))


def only_job(root, files, **settings):
    (job,) = analysed(root, files, **settings).jobs
    return job
