"""The new files reach the image, and run on its Python."""

import subprocess
import sys

import pytest

from tests.command_line import schedlint
from tests.fix.fixing import STORE, app, fixed, left
from tests.projects import write

APP = app('def bill():\n    WORK\n\n\nscheduler.add_job(bill, "interval", minutes=5)')
PACKAGES = {"a/__init__.py": "", "a/jobs.py": APP, "b/__init__.py": "import a.jobs", "b/jobs.py": APP}
FROM = "FROM python:3.12-slim\n"

COPIES = {
    "everything": ({"app.py": APP}, "COPY . .\n", ""),
    "a-pattern": ({"app.py": APP}, "COPY *.py ./\n", ""),
    "the-package": ({"a/__init__.py": "", "a/jobs.py": APP}, "COPY a /srv/a\n", ""),
    "one-file": ({"app.py": APP}, "COPY app.py .\n", "COPY job_locks.py ./job_locks.py\n"),
    "renamed": ({"app.py": APP}, "COPY --chown=1:1 app.py /srv/main.py\n", "COPY --chown=1:1 job_locks.py /srv/job_locks.py\n"),
    "two-files": ({"app.py": APP, "b.py": APP}, "COPY app.py b.py /srv/\n", "COPY job_locks.py /srv/job_locks.py\n"),
    "two-packages": (PACKAGES, "COPY b/ /srv/b/\nCOPY ./a /srv/a\n", "COPY job_locks.py /srv/job_locks.py\n"),
    "the-last-stage": ({"app.py": APP}, f"COPY . .\n{FROM}COPY app.py /\n", "COPY job_locks.py /job_locks.py\n"),
}  # fmt: skip


@pytest.mark.parametrize(("files", "copies", "added"), COPIES.values(), ids=COPIES)
def test_an_image_that_copies_the_job_copies_its_locks(tmp_path, files, copies, added):
    assert fixed(tmp_path, {**files, "Dockerfile": FROM + copies})["Dockerfile"] == FROM + copies + added


def test_the_context_may_be_above_the_dockerfile(tmp_path):
    files = fixed(tmp_path, {"api/app.py": APP, "docker/Dockerfile": f"{FROM}COPY api/app.py /srv/".encode()})
    assert files["docker/Dockerfile"] == f"{FROM}COPY api/app.py /srv/\nCOPY api/job_locks.py /srv/job_locks.py\n"


def test_a_copy_that_cannot_be_edited_is_pointed_out(tmp_path):
    write(tmp_path, {"app.py": APP, "Dockerfile": FROM + 'COPY ["app.py", "/srv/"]\n'})
    assert "Have Dockerfile copy job_locks.py too" in schedlint("fix", tmp_path, *STORE).out


@pytest.mark.parametrize(
    "pin",
    [
        {"Dockerfile": "ARG V=3.10\nFROM python:${V}-slim\nCOPY . .\n"},
        {".python-version": "3.10.4\n"},
        {"pyproject.toml": '[project]\nrequires-python = "==3.10.*"\n'},
    ],
)
def test_python_3_10_gets_a_copy_since_it_cannot_install_schedlint(tmp_path, pin):
    files = fixed(tmp_path, {"a/__init__.py": "", "a/jobs.py": APP, "requirements.txt": "", **pin})
    assert files["requirements.txt"] == ""
    code = "import sys, a.jobs; assert 'schedlint' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True, timeout=60)


def test_an_older_python_cannot_run_the_library(tmp_path):
    files = {"app.py": APP, "Dockerfile": "FROM python:3.9\nCOPY . .\n"}
    assert "Dockerfile runs it on Python 3.9" in left(tmp_path, files, agreed=False)


def test_another_services_python_does_not_count(tmp_path):
    files = {"api/app.py": APP, "old/app.py": "", "old/Dockerfile": "FROM python:3.8\nCOPY . .\n"}
    assert "schedlint.runtime" in fixed(tmp_path, files)["api/job_locks.py"]
