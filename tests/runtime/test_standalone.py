"""The runtime as a folder of its own: what it imports, where it runs, and what type checkers see."""

import ast
import glob
import os
import shutil
import subprocess
import sys
import textwrap

from tests.runtime.support import ROOT

RUNTIME = ROOT / "schedlint/runtime"


def python(code, *options, program=sys.executable, cwd=None):
    done = subprocess.run([program, *options, "-c", textwrap.dedent(code)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.split()


def test_importing_and_decorating_load_no_driver_and_none_of_the_linter():
    loaded = python("""
        import sys
        before = set(sys.modules)
        from schedlint.runtime import Locks
        Locks("postgresql://db/app").singleton("job", every="5m")(print)
        Locks("postgresql://db/app").batch("job")(Locks("postgresql://db/app").once(key=str)(print))
        print(*set(sys.modules) - before)
    """)
    foreign = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert {name for name in foreign if not name.startswith("schedlint.runtime")} == {"schedlint"}
    assert not {"asyncio", "sqlite3", "ssl"} & set(loaded)


def test_every_module_is_python_3_10_and_imports_its_siblings_relatively():
    for path in RUNTIME.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 10))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "schedlint" not in ast.unparse(node), path


def test_a_copy_runs_under_another_name_on_the_oldest_python_here(tmp_path):
    shutil.copytree(RUNTIME, tmp_path / "job_locks")
    oldest = [*glob.glob(os.path.expanduser("~/.pyenv/versions/3.10.*/bin/python")), sys.executable][0]
    code = """
        import asyncio, datetime, importlib, pkgutil, job_locks
        for module in pkgutil.walk_packages(job_locks.__path__, "job_locks."):
            if not module.name.endswith("prometheus"):
                importlib.import_module(module.name)
        locks = job_locks.Locks("sqlite:///locks.db")
        job = locks.singleton("job", every="1h", key=lambda *arguments: arguments)(asyncio.sleep)
        print(asyncio.run(job(0, "Ran")), asyncio.run(job(0, "Ran")))
        send = locks.once(key=str)(print)
        batch = locks.batch("batch", shards=job_locks.by_hash(2))(lambda shard: shard.call(1, send, "Sent"))
        print(batch(datetime.date.today()).status)
    """
    assert python(code, "-S", "-W", "error", program=oldest, cwd=tmp_path) == ["Ran", "None", "Sent", "success"]


def test_jobs_go_on_after_the_main_thread_has_ended(tmp_path):
    code = """
        import asyncio, threading
        from schedlint.runtime import Locks
        job = Locks("sqlite:///locks.db").singleton("job")(asyncio.sleep)
        def scheduler():
            threading.main_thread().join()
            print(asyncio.run(job(0, "ran")))
        threading.Thread(target=scheduler).start()
    """
    assert python(code, cwd=tmp_path) == ["ran"]


def test_types_survive_the_decorator(tmp_path):
    (tmp_path / "usage.py").write_text(
        textwrap.dedent("""
            from typing import assert_type
            from schedlint.runtime import Lease, Locks

            locks = Locks.from_env("URL")

            class Service:
                @locks.singleton("plain")
                def plain(self, amount: int) -> str: return ""

                @locks.singleton("awaited")
                async def awaited(self, amount: int) -> str: return ""

            async def main() -> None:
                assert_type(Service().plain(1), str | None)
                assert_type(await Service().awaited(1), str | None)
                Service().plain("wrong")  # type: ignore[arg-type]
                with locks.lock("block") as lease:
                    assert_type(lease, Lease)
        """)
    )
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "--no-site-packages", "usage.py"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"MYPYPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
