"""Builds a small application around the code under test, and says what guards its one job."""

from textwrap import dedent

import pytest

from tests.projects import only_job

DEFECTS = (
    "bypassed", "result_ignored", "blocks", "never_expires", "unsafe_release", "outlived", "unstable_name", "invalid",
    "one_shot",
)  # fmt: skip
HEAD = """
import asyncio, fcntl, functools, hashlib, logging, os, socket, subprocess, threading, time, uuid, zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from datetime import date, datetime, timedelta

import psycopg, redis, requests
from apscheduler.schedulers.background import BackgroundScheduler
from schedlint.runtime import Locks

log = logging.getLogger(__name__)
store = redis.Redis.from_url(os.environ["REDIS_URL"])
db = psycopg.connect(os.environ["DATABASE_URL"])
locks = Locks.from_env("DATABASE_URL")
scheduler = BackgroundScheduler()

def work(*args):
    requests.post("https://example.com/orders", json={})
"""
START = """
scheduler.add_job(job, "interval", minutes=5)
scheduler.start()
"""
IDLE_JOB = "def job():\n    work()\n"


def job_of(root, code, files=None, **settings):
    """`code` defines `job`, starts the scheduler, or both."""
    code = dedent(code)
    before = "" if "def job" in code else IDLE_JOB
    after = "" if "add_job" in code or "scheduler.start" in code else START
    return only_job(root, {"app.py": HEAD + before + code + after, **(files or {})}, **settings)


def verdict(job):
    """The kind of the deciding guard and then its defects, as in "lock blocks"."""
    guard = job.guard
    return " ".join([guard.kind, *(name for name in DEFECTS if getattr(guard, name))]) if guard else "none"


def cases(text):
    """Splits text at lines like `=== expected verdict: what it shows` into pytest parameters."""
    blocks = [block.partition("\n") for block in dedent(text).split("=== ")[1:]]
    return [pytest.param(code, head.partition(": ")[0], id=head.partition(": ")[2]) for head, _, code in blocks]
