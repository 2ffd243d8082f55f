"""Runs `fix` on a project written to disk, and holds it to what every fix promises."""

from textwrap import dedent

from tests.command_line import schedlint
from tests.projects import write

STORE = ("--store", "env:LOCK_URL")
HEAD = """\
import sqlite3
import time

from apscheduler.schedulers.background import BackgroundScheduler

db = sqlite3.connect("shop.db")
scheduler = BackgroundScheduler()
"""
WORK = """db.execute("INSERT INTO invoices (total) SELECT total FROM orders")"""


def app(code, head=HEAD):
    """`WORK` in the code stands for a statement that makes a job a singleton."""
    return f"{head}\n\n{dedent(code).strip().replace('WORK', WORK)}\nscheduler.start()\n"


def snapshot(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def fixable(root):
    return [each["rule"] for each in schedlint("check", root, "--format", "json").json["findings"] if each["fixable"]]


def fixed(root, files, options=STORE):
    """The project's files as text, with WORK put back."""
    write(root, files)
    assert fixable(root)
    result = schedlint("fix", root, *options)
    assert result.status == 0 and "Left alone" not in result.out, result.out + result.err
    after = snapshot(root)
    assert schedlint("fix", root, *options).out == "Nothing to fix.\n"
    assert snapshot(root) == after
    findings = schedlint("check", root, "--format", "json").json["findings"]
    assert [each["message"] for each in findings if each["code"] < "JOB4" and each["code"] != "JOB110"] == []
    return {path: data.decode(errors="replace").replace(WORK, "WORK") for path, data in after.items()}


def left(root, files, options=STORE, agreed=True):
    """What `fix` says of a project that it must not change."""
    before = snapshot(write(root, files))
    result = schedlint("fix", root, *options)
    assert snapshot(root) == before, result.out
    assert not agreed or fixable(root) == []
    return result.out + result.err


def contains(text, expected, indent=""):
    wanted = "".join(indent + line if line.strip() else line for line in dedent(expected).lstrip("\n").splitlines(True))
    assert wanted.rstrip() in text, text
