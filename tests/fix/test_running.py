"""Real applications as three processes on real stores, as they are and after `fix`."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psycopg
import pytest

from tests.command_line import schedlint
from tests.servers import HOST, free_port, wait_until

FIXTURES = Path(__file__).parents[2] / "fixtures" / "fix"
TICKS = 5
TABLES = """
    CREATE TABLE runs (id serial, job text, pid int, size int, at timestamptz DEFAULT clock_timestamp());
    CREATE TABLE apscheduler_jobs (id varchar(191) PRIMARY KEY, next_run_time float, job_state bytea NOT NULL);
"""
# Runs app.py where schedlint cannot be imported.
WITHOUT_SCHEDLINT = "import runpy, sys; sys.modules['schedlint'] = None; runpy.run_path('app.py')"


def scripts():
    return [["app.py"]] * 3


def uvicorn():
    return [["-m", "uvicorn", "app:app", "--workers", "3", "--host", HOST, "--port", str(free_port())]]


def gunicorn():
    return [["-m", "gunicorn", "shop.wsgi", "--workers", "3", "--bind", f"{HOST}:{free_port()}"]]


class Case(NamedTuple):
    fixture: str
    commands: object = scripts
    options: tuple = ()
    singletons: tuple = ("invoices",)


CASES = {
    "threads": Case("threads"),
    "asyncio": Case("asyncio"),
    "persistent-store": Case("saved"),
    "schedule-on-redis": Case("schedule", options=("--store", "env:REDIS_URL")),
    "uvicorn": Case("fastapi", uvicorn),
    "django": Case("django", gunicorn),
    "loop": Case("loop"),
    "per-tenant": Case("tenants", singletons=("acme", "globex")),
    "vendored": Case("loop", lambda: [["-c", WITHOUT_SCHEDLINT]] * 3, ("--vendor", "cluster_locks")),
}


class Deployment:
    def __init__(self, folder, case, url):
        self.folder, self.case, self.url = folder, case, url
        for source in ("common", case.fixture):
            shutil.copytree(FIXTURES / source, folder, dirs_exist_ok=True)

    @contextmanager
    def running(self, **variables):
        variables |= {"DATABASE_URL": self.url, "INVOICE_SECONDS": "1", "TENANTS": "acme,globex"}
        variables["HOME"] = str(self.folder)  # gunicorn keeps its control socket there
        with psycopg.connect(self.url, autocommit=True) as self.database, ExitStack() as stack:
            self.database.execute(TABLES)
            log = stack.enter_context(open(self.folder / "log", "ab"))
            self.processes = []
            for command in self.case.commands():
                options = {"cwd": self.folder, "env": os.environ | variables, "stdout": log, "stderr": log}
                process = stack.enter_context(subprocess.Popen([sys.executable, *command], process_group=0, **options))
                stack.callback(
                    lambda process=process: process.poll() is None and os.killpg(process.pid, signal.SIGKILL)
                )
                self.processes.append(process)
            yield

    def rows(self, query, *values):
        assert all(process.poll() is None for process in self.processes), (self.folder / "log").read_text()
        return self.database.execute(query, values).fetchall()

    def moment_of_tick(self, number, since):
        """When the per-node job had run this often in each of three processes; None if it has not yet."""
        ranked = "SELECT at, rank() OVER (PARTITION BY pid ORDER BY at) FROM runs WHERE job = 'views' AND at > %s"
        moments = [at for at, rank in self.rows(ranked, since) if rank == number]
        return max(moments) if len(moments) == 3 else None

    def runs_per_singleton(self):
        """Over TICKS ticks of every process; with how many seconds those took."""
        start = wait_until(lambda: self.moment_of_tick(1, "2000-01-01"), "three processes to start", 90)
        end = wait_until(lambda: self.moment_of_tick(TICKS, start), "the per-node job to run in each", 90)
        counts = dict(self.rows("SELECT job, count(*) FROM runs WHERE at > %s AND at <= %s GROUP BY job", start, end))
        return [counts.get(job, 0) for job in self.case.singletons], (end - start).total_seconds()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_singleton_goes_from_three_runs_a_tick_to_one(case, tmp_path, postgresql, redis_server):
    before, after = (Deployment(tmp_path / name, case, postgresql.new_database()) for name in ("before", "after"))
    result = schedlint("fix", after.folder, *case.options)
    assert result.status == 0, result.out + result.err
    assert (after.folder / "views.py").read_bytes() == (before.folder / "views.py").read_bytes()
    assert schedlint("fix", after.folder, *case.options).out == "Nothing to fix.\n"
    assert schedlint("check", after.folder, "--fail-on", "warning").status == 0

    with before.running(), after.running(REDIS_URL=redis_server.new_database()):
        (unlocked, _), (locked, seconds) = before.runs_per_singleton(), after.runs_per_singleton()

    # The window's edges can each cut off or take in one run of a process.
    assert all(count >= 3 * (TICKS - 2) for count in unlocked), unlocked
    assert all(TICKS - 3 <= count <= seconds + 2 for count in locked), (locked, seconds)
    assert "Traceback" not in (after.folder / "log").read_text()
