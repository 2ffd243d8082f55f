"""Changes that leave a project's meaning alone leave its jobs and findings alone."""

import random
from pathlib import Path

import pytest

from schedlint.analysis.discovery import catalogue
from schedlint.checks import check, examples
from schedlint.checks.catalog import RULES
from schedlint.model import Settings
from schedlint.report.pages import example_text
from tests.projects import analysed
from tests.properties.rewrites import REWRITES

FIXTURES = Path(__file__).parents[2] / "fixtures"


def on_disk(folder):
    suffixes = ("", ".py", ".java", ".kt", ".kts", ".xml", ".yaml", ".yml", ".properties", ".sql", ".txt")
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix in suffixes)
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


BY_HAND = """
    from asyncio import create_task, sleep
    from threading import Timer
    from orders import expire_orders

    async def keep_expiring():
        while True:
            expire_orders()
            await sleep(60)

    def expire_again():
        expire_orders()
        Timer(300, expire_again).start()

    expire_again()
    create_task(keep_expiring())
"""
EXAMPLES = {
    "by-hand": {"app.py": BY_HAND, **examples.ORDERS},
    **{f"{rule.code}-flagged": rule.flagged for rule in RULES},
    **{f"{rule.code}-clean": {**rule.flagged, **rule.clean} for rule in RULES},
    **{
        f"{form['name']}-{number}": {"app.py": form["example"]["code"]}
        for number, form in enumerate(catalogue.forms("python", {}))
    },
}
PROJECTS = {name: {path: example_text(text) for path, text in files.items()} for name, files in EXAMPLES.items()}
PROJECTS |= {name: on_disk(FIXTURES / name) for name in ("shop", "fix-jvm/java-postgres", "fix-jvm/kotlin-liquibase")}


def outcome(root, files, under=""):
    project = analysed(root, {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()})
    findings = [(f.rule, f.severity) for f in check(project, Settings(root)) if f.span.path.startswith(under)]
    jobs = [
        (job.scheduler.name, job.schedule.period_s, job.fires, job.kind, job.guard and job.guard.kind, job.copies[:2])
        for job in project.jobs
        if job.span.path.startswith(under)
    ]
    return sorted(map(str, findings + jobs))


@pytest.mark.parametrize("name", PROJECTS)
def test_rewriting_a_project(tmp_path, name):
    files = PROJECTS[name]
    expected = outcome(tmp_path / "as-written", files)
    assert expected
    changed = {}
    for rewrite in REWRITES:
        rewritten = rewrite(files, random.Random(name))
        if rewritten != files and (found := outcome(tmp_path / rewrite.__name__, rewritten)) != expected:
            changed[rewrite.__name__] = found
    assert changed == {}, expected


@pytest.mark.parametrize("rewrite", REWRITES, ids=lambda rewrite: rewrite.__name__)
def test_each_rewrite_changes_something(rewrite):
    assert rewrite(PROJECTS["shop"], random.Random(0)) != PROJECTS["shop"]


def test_services_with_the_same_module_names_stay_apart(tmp_path):
    """Nearly every rule's example has an `app.py` and an `orders.py`, and many use one lock name."""
    python = {name: files for name, files in PROJECTS.items() if name.startswith("JOB") and "app.py" in files}
    services = {
        f"services/{name.lower()}/": {"requirements.txt": "", **files}
        for name, files in random.Random(1).sample(sorted(python.items()), 24)
    }
    placed = {home: {home + path: text for path, text in files.items()} for home, files in services.items()}
    together = {path: text for files in placed.values() for path, text in files.items()}
    for home, files in placed.items():
        assert outcome(tmp_path / "together", together, home) == outcome(tmp_path / home, files), home
