"""The `locks` object, its store, and the requirement."""

import subprocess
import sys
import tomllib

import pytest

from schedlint.fix.python import requirement
from tests.command_line import schedlint
from tests.fix.fixing import HEAD, STORE, app, contains, fixed, left
from tests.projects import write

CODE = 'def bill():\n    WORK\n\n\nscheduler.add_job(bill, "interval", minutes=5)'
APP = app(CODE)
URL = "git+https://git.example/schedlint@abc123"
ENGINE = "from sqlalchemy import create_engine\nengine = create_engine(url())\n"


@pytest.fixture(autouse=True)
def installed_from_git(monkeypatch):
    class Distribution:
        def read_text(self, name):
            return '{"url": "https://git.example/schedlint", "vcs_info": {"vcs": "git", "commit_id": "abc123"}}'

    monkeypatch.setattr(requirement.metadata, "distributions", lambda name: [Distribution()])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}"}, "Locks.django()"),
        ({"db.py": "import os\nURL = os.environ['DATABASE_URL']"}, 'Locks.from_env("DATABASE_URL")'),
        (
            {
                "db.py": "import sqlalchemy as sa\nif a:\n  main = sa.create_engine(a)\nelse:\n  main = sa.create_engine(b)"
            },
            "import main",
        ),
        (
            {"db.py": "from sqlmodel import create_engine\ndef make():\n  return create_engine(u)\nmain = make()"},
            "import main",
        ),
        ({"db.py": ENGINE}, "    from db import engine\n\n    return engine\n"),
    ],
)
def test_the_projects_one_database_is_the_store(tmp_path, files, expected):
    assert expected in fixed(tmp_path, {"app.py": APP, **files}, options=())["job_locks.py"]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"db.py": "import os\nURL = os.getenv('DATABASE_URL', 'sqlite:///dev.db')"},
        {"db.py": "import os\nA, B = os.environ['SHOP_DB_URL'], os.environ['REPORTS_DB_URL']"},
        {"db.py": "import os\nURL = os.environ['MONGODB_URI']"},
        {"db.py": "import os\nURL = os.environ['TMDB_URL']"},
        {"db.py": "import os\nURL = os.environ['READONLY_DATABASE_URL']"},
        {"db.py": "import os\nimport pymongo\nclient = pymongo.MongoClient(os.environ['DATABASE_URL'])"},
        {"alembic/env.py": "import os\nURL = os.environ['ADMIN_DATABASE_URL']"},
        {"settings.py": "DATABASES = {'default': {}}", "app.py": APP + "if __name__ == '__main__': pass"},
        {"db.py": ENGINE, "reports.py": ENGINE},
        {"db.py": ENGINE.replace("url()", "'mssql+pyodbc://db'")},
        {"db.py": ENGINE + "if __name__ == '__main__': pass"},
        {"settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.oracle'}}"},
    ],
)
def test_a_store_is_never_guessed(tmp_path, files):
    assert "--store SPEC" in left(tmp_path, {"app.py": APP, **files}, options=(), agreed=False)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("django:jobs", 'Locks.django("jobs")'),
        ('django:a"\\b', r'Locks.django("a\"\\b")'),
        ("py:shop.cache:clients['locks']", 'from shop.cache import clients\n\n    return clients["locks"]'),
    ],
)
def test_a_named_store_is_written_as_text(tmp_path, spec, expected):
    assert expected in fixed(tmp_path, APP, options=("--store", spec))["job_locks.py"]


@pytest.mark.parametrize(
    "spec", ["", "env:", "env:A B", "redis", "py:a-b:x", "py:db:", "py:db:x;y", "redis://:hunter2@h"]
)
def test_a_bad_store_is_refused(tmp_path, spec):
    said = left(tmp_path, APP, options=("--store", spec), agreed=False)
    assert said.startswith("schedlint: error: --store")
    assert "hunter2" not in said


LAYOUTS = {
    "package": ({"shop/__init__.py": "", "shop/jobs.py": APP}, "", "shop.jobs", "from shop.job_locks import locks"),
    "src": ({"src/shop/__init__.py": "", "src/shop/a/jobs.py": "import shop\n" + APP}, "src", "shop.a.jobs", "from shop.job_locks"),
    "relative": (
        {"shop/__init__.py": "", "shop/db.py": "", "shop/a/__init__.py": "", "shop/a/jobs.py": "from .. import db\n" + APP},
        "", "shop.a.jobs", "from ..job_locks import locks",
    ),
    "in-the-init": ({"shop/__init__.py": APP}, "", "shop", "from shop.job_locks import locks"),
    "no-inits": ({"shop/db.py": "", "shop/a/jobs.py": "from shop import db\n" + APP}, "", "shop.a.jobs", "from shop.job_locks"),
    "run-from-inside": (
        {"api/__init__.py": "", "api/models.py": "", "api/jobs.py": "import models\n" + APP},
        "api", "jobs", "from job_locks import locks",
    ),
    "a-services-folder": ({"my-api/jobs.py": APP}, "my-api", "jobs", "from job_locks import locks"),
    "two-packages": (
        {"a/__init__.py": "", "a/jobs.py": APP, "b/__init__.py": "import a.jobs", "b/jobs.py": APP},
        "", "b.jobs", "from job_locks import locks",
    ),
    "named-by-a-command": ({"shop/jobs.py": APP, "Procfile": "web: gunicorn shop.jobs:app"}, "", "shop.jobs", "from shop.job_locks"),
    "named-by-an-import": ({"shop/jobs.py": APP, "main.py": "from shop import jobs"}, "", "main", "from shop.job_locks"),
    "a-script-in-a-package": (
        {"shop/__init__.py": "", "shop/jobs.py": APP, "Procfile": "web: python shop/jobs.py"},
        "shop", "jobs", "from job_locks import locks",
    ),
    "two-installed-packages": (
        {"src/a/__init__.py": "", "src/a/jobs.py": APP, "src/b/__init__.py": "import a.jobs", "src/b/jobs.py": APP},
        "src", "b.jobs", "from b.job_locks import locks",
    ),
    "name-taken": ({"jobs.py": APP, "job_locks.py": "mine = 1"}, "", "jobs", "from job_locks2 import locks"),
}  # fmt: skip


@pytest.mark.parametrize(("files", "folder", "module", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_fixed_project_still_imports(tmp_path, files, folder, module, expected):
    assert expected in "".join(fixed(tmp_path, files).values())
    subprocess.run([sys.executable, "-c", f"import {module}"], cwd=tmp_path / folder, check=True, timeout=60)


def test_a_later_fix_uses_the_object_that_is_there(tmp_path):
    fixed(tmp_path, {"a.py": APP, "requirements.txt": ""})
    files = fixed(tmp_path, {"b.py": APP}, options=())
    assert "from job_locks import locks" in files["b.py"]
    assert sorted(files) == ["a.py", "b.py", "job_locks.py", "requirements.txt"]
    assert files["requirements.txt"].count("schedlint @") == 1


def test_an_object_beside_other_code_is_not_imported(tmp_path):
    main = "import b\nfrom schedlint.runtime import Locks\nlocks = Locks.from_env('URL')\n"
    assert "--store" in left(tmp_path, {"main.py": main, "b.py": APP}, options=(), agreed=False)


def test_paths_limit_what_is_changed(tmp_path):
    write(tmp_path, {"a.py": APP, "b.py": APP, "schedlint.toml": ""})
    assert schedlint("fix", tmp_path / "a.py", *STORE).status == 0
    assert (tmp_path / "a.py").read_text() != APP == (tmp_path / "b.py").read_text()


def test_imports_join_their_own_section(tmp_path):
    head = f'"""Jobs."""\n\nfrom __future__ import annotations\n\n{HEAD}'.replace("\ndb =", "\nimport models\n\ndb =")
    text = fixed(tmp_path, {"models.py": "", "app.py": app("while True:\n    WORK\n    time.sleep(60)", head)})[
        "app.py"
    ]
    expected = """
        import time
        from contextlib import suppress

        from apscheduler.schedulers.background import BackgroundScheduler
        from schedlint.runtime import LockBusy, StoreError

        import models
        from job_locks import locks
    """
    contains(text, expected)


GIT = 'git = "https://git.example/schedlint"'
ADDED = f'"schedlint @ {URL}"'


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("requirements.txt", "flask", f"flask\nschedlint @ {URL}\n"),
        ("requirements.txt", "flask\r\n# schedlint\r\n", f"flask\r\n# schedlint\r\nschedlint @ {URL}\r\n"),
        ("requirements.txt", "flask==3 --hash=sha256:0\n", "flask==3 --hash=sha256:0\n"),
        ("pyproject.toml", "[project]\ndependencies = []\n", f"[project]\ndependencies = [{ADDED}]\n"),
        ("pyproject.toml", '[project]\ndependencies = ["a[b]"]\n', f'[project]\ndependencies = ["a[b]", {ADDED}]\n'),
        (
            "pyproject.toml",
            '[tool.x]\ndependencies = []\n[project]\ndependencies = [\n  "a"  # it\'s [old]\n]\n',
            f'[tool.x]\ndependencies = []\n[project]\ndependencies = [\n  "a",  # it\'s [old]\n  {ADDED},\n]\n',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\na = "1"\n\n[tool.x]\n',
            '[tool.poetry.dependencies]\na = "1"\nschedlint = { git = "https://git.example/schedlint", rev = "abc123" }\n\n[tool.x]\n',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\npython = "^3.9"',
            f'[tool.poetry.dependencies]\npython = "^3.9"\nschedlint = {{ {GIT}, rev = "abc123", python = ">=3.11" }}\n',
        ),
        (
            "pyproject.toml",
            '[project]\nrequires-python = ">=3.10"\ndependencies = []\n',
            f"""[project]\nrequires-python = ">=3.10"\ndependencies = ["schedlint @ {URL} ; python_version >= '3.11'"]\n""",
        ),
        (
            "Pipfile",
            '[packages]\na = "*"\n\n# Tools\n[dev-packages]\n',
            f'[packages]\na = "*"\nschedlint = {{ {GIT}, ref = "abc123" }}\n\n# Tools\n[dev-packages]\n',
        ),
        ("setup.py", 'setup(install_requires=["a"])\n', f'setup(install_requires=["a", {ADDED}])\n'),
        ("setup.py", "setup(install_requires=[a for a in b])\n", "setup(install_requires=[a for a in b])\n"),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  a\nx = 1\n",
            f"[options]\ninstall_requires =\n  a\n  schedlint @ {URL}\nx = 1\n",
        ),
    ],
)
def test_the_requirement_names_the_url_that_schedlint_came_from(tmp_path, name, before, after):
    assert fixed(tmp_path, {"app.py": APP, name: before.encode()})[name] == after


def test_hatchling_is_told_to_accept_a_url_and_the_lock_command_is_printed(tmp_path):
    pyproject = '[build-system]\nbuild-backend = "hatchling.build"\n[project]\ndependencies = []\n'
    write(tmp_path, {"app.py": APP, "pyproject.toml": pyproject, "uv.lock": ""})
    assert "Run `uv lock`" in schedlint("fix", tmp_path, *STORE).out
    assert tomllib.loads((tmp_path / "pyproject.toml").read_text())["tool"]["hatch"]["metadata"][
        "allow-direct-references"
    ]


def test_a_project_that_keeps_two_lists_gets_the_requirement_in_both(tmp_path):
    files = fixed(tmp_path, {"app.py": APP, "pyproject.toml": "[project]\ndependencies = []\n", "requirements.txt": ""})
    assert URL in files["pyproject.toml"]
    assert URL in files["requirements.txt"]


def test_another_services_list_does_not_stand_in_for_a_hashed_one(tmp_path):
    write(
        tmp_path, {"api/app.py": APP, "api/requirements.txt": "a==1 --hash=sha256:0\n", "requirements.txt": "mkdocs\n"}
    )
    assert "api/requirements.txt was not edited" in schedlint("fix", tmp_path, *STORE).out
    assert (tmp_path / "requirements.txt").read_text() == "mkdocs\n"


def test_with_no_known_origin_no_bare_name_is_added(tmp_path, monkeypatch):
    monkeypatch.setattr(requirement, "origin", lambda: None)
    assert fixed(tmp_path, {"app.py": APP, "requirements.txt": "flask\n"})["requirements.txt"] == "flask\n"


def test_a_vendored_library_takes_the_requirements_place(tmp_path):
    project = {"shop/__init__.py": "", "shop/jobs.py": APP, "requirements.txt": ""}
    files = fixed(tmp_path, project, options=(*STORE, "--vendor", "shop/locking"))
    assert "from shop.locking import Locks" in files["shop/job_locks.py"]
    assert "shop/locking/_stores/sql.py" in files
    assert files["requirements.txt"] == ""


@pytest.mark.parametrize("folder", ["../outside", ".", "shop", "not-a-name"])
def test_a_vendor_folder_must_be_new_and_importable(tmp_path, folder):
    project = {"shop/__init__.py": "", "shop/jobs.py": APP}
    assert "error: --vendor" in left(tmp_path / "project", project, (*STORE, "--vendor", folder), agreed=False)
    assert not (tmp_path / "outside").exists()


def test_nothing_is_imported_before_a_monkey_patch(tmp_path):
    patch = "from gevent import monkey\n\nmonkey.patch_all()\n\n"
    text = fixed(tmp_path, app("while True:\n    WORK\n    time.sleep(60)", patch + HEAD))["app.py"]
    assert text.startswith(patch + "import sqlite3")


@pytest.mark.parametrize(("module", "doubt"), [("dbb", "not one of the project's"), ("app", "a second time")])
def test_a_doubtful_store_module_is_pointed_out(tmp_path, module, doubt):
    assert doubt in schedlint("fix", write(tmp_path, APP), "--store", f"py:{module}:engine").out


def test_an_import_from_the_same_module_is_extended(tmp_path):
    head = "from contextlib import closing, aclosing as a  # both\n" + HEAD
    text = fixed(tmp_path, app("while True:\n    WORK\n    time.sleep(60)", head))["app.py"]
    assert text.startswith("from contextlib import aclosing as a, closing, suppress  # both\nimport sqlite3")
