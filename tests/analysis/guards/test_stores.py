import pytest

from tests.analysis.guards.support import cases, job_of, verdict

DATABASES = """
=== lock: advisory lock through a cursor
def job():
    with db.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(42)")
        if not cursor.fetchone()[0]:
            return
        work()
        cursor.execute("SELECT pg_advisory_unlock(42)")
=== lock: unpacked row
def job():
    (won,) = db.execute("SELECT pg_try_advisory_xact_lock(%s)", [zlib.crc32(b"a")]).fetchone()
    if won:
        work()
=== lock: row kept, then indexed
def job():
    row = db.execute("SELECT pg_try_advisory_xact_lock(1)").fetchone()
    if not row or not row[0]:
        return
    work()
=== lock result_ignored: answer never fetched
def job():
    db.execute("SELECT pg_try_advisory_lock(42)")
    work()
=== lock result_ignored: a row is always true
def job():
    if db.execute("SELECT pg_try_advisory_xact_lock(42)").fetchone():
        work()
=== lock blocks: waiting advisory lock
def job():
    db.execute("SELECT pg_advisory_xact_lock(42)")
    work()
=== lock blocks: waiting session lock
def job():
    db.execute("SELECT pg_advisory_lock(42)")
    try:
        work()
    finally:
        db.execute("SELECT pg_advisory_unlock(42)")
=== lock unstable_name: hash as the id
from sqlalchemy import func, select
from vendor import session
def job():
    if session.scalar(select(func.pg_try_advisory_xact_lock(hash("a") & 0xFFFF))):
        work()
=== lock unstable_name: hash in a named parameter
from sqlalchemy import text
from vendor import session
def job():
    if session.execute(text("select pg_try_advisory_lock(:id)"), {"id": abs(hash("a"))}).scalar():
        work()
=== lock: bound parameters
from sqlalchemy import text
from vendor import session
def job():
    if session.execute(text("SELECT pg_try_advisory_lock(:id)").bindparams(id=7)).scalar():
        work()
=== lock outlived: the transaction ends first
from vendor import engine
def won():
    with engine.begin() as connection:
        return connection.execute("SELECT pg_try_advisory_xact_lock(1)").scalar()
def job():
    if won():
        work()
=== lock invalid: MySQL's longest name
def job():
    if db.execute("SELECT GET_LOCK(%s, 0)", ["nightly-export-of-every-customer-invoice-to-the-accounting-system"]).fetchone()[0]:
        work()
=== lock: a task class that locks
from celery import Celery, Task
class LockedTask(Task): pass
app = Celery()
app.conf.beat_schedule = {"a": {"task": "app.job", "schedule": 300}}  # in place of add_job
@app.task(base=LockedTask)
def job():
    work()
=== lock: celery-once
from celery import Celery
from celery_once import QueueOnce
app = Celery()
app.conf.beat_schedule = {"a": {"task": "app.job", "schedule": 300}}  # in place of add_job
@app.task(base=QueueOnce, once={"graceful": True})
def job():
    work()
=== lock: asyncpg
from vendor import pool
async def job():
    async with pool.acquire() as connection:
        if await connection.fetchval("SELECT pg_try_advisory_lock($1)", 7):
            work()
=== lock: MySQL
def job():
    cursor = db.cursor()
    cursor.execute("SELECT GET_LOCK('a', 0)")
    if cursor.fetchone()[0] == 1:
        work()
=== lock result_ignored: MySQL's answer dropped
def job():
    db.cursor().execute("SELECT GET_LOCK('a', 0)")
    work()
=== lock blocks: MySQL told to wait
def job():
    db.execute("SELECT GET_LOCK('a', 600)")
    work()
    db.execute("SELECT RELEASE_LOCK('a')")
=== lock: django-pglocks
from django_pglocks import advisory_lock
def job():
    with advisory_lock("a", wait=False) as won:
        if won:
            work()
=== lock blocks: django-pglocks waits
from django_pglocks import advisory_lock
def job():
    with advisory_lock("a"):
        work()
=== lock: django-pglock skips
import pglock
@pglock.advisory("a", timeout=0, side_effect=pglock.Skip)
def job():
    work()
=== lock result_ignored: django-pglock's block
import pglock
def job():
    with pglock.advisory("a", timeout=0):
        work()
=== lock never_expires: lock row with no deadline
from django.db import IntegrityError
from models import JobLock
def job():
    try:
        JobLock.objects.create(name="a")
    except IntegrityError:
        return
    try:
        work()
    finally:
        JobLock.objects.filter(name="a").delete()
=== lock: lock row with a deadline
def job():
    taken = db.execute("UPDATE job_lock SET until = now() + interval '4 min' WHERE name = 'a' AND until < now()")
    if taken.rowcount:
        work()
=== lock blocks: tooz
from tooz import coordination
coordinator = coordination.get_coordinator(os.environ["URL"], b"me")
def job():
    with coordinator.get_lock(b"a"):
        work()
=== local-lock: tooz on files
from tooz import coordination
coordinator = coordination.get_coordinator("file:///tmp", b"me")
def job():
    with coordinator.get_lock(b"a"):
        work()
"""

CLAIMS = """
=== claim: skip locked
from models import Order
def job():
    for order in Order.objects.select_for_update(skip_locked=True).filter(sent=False):
        work(order)
=== claim: skip locked in a helper
def due():
    return db.execute("SELECT id FROM mail WHERE due FOR UPDATE SKIP LOCKED").fetchall()
def job():
    for row in due():
        work(row)
=== claim: locked rows leave the filter
from models import Order
def job():
    for order in Order.objects.filter(sent=False).select_for_update():
        work(order)
        order.sent = True
        order.save()
=== none: locked rows stay in the filter
from models import Order
def job():
    for order in Order.objects.select_for_update().filter(active=True):
        work(order)
        order.total += 1
        order.save()
=== claim: counted update
from models import Order
def job():
    for order in Order.objects.filter(state="new"):
        if Order.objects.filter(pk=order.pk, state="new").update(state="taken") == 0:
            continue
        work(order)
=== none: uncounted update
from models import Order
def job():
    for order in Order.objects.filter(state="new"):
        Order.objects.filter(pk=order.pk, state="new").update(state="taken")
        work(order)
=== claim: returning
def job():
    for row in db.execute("UPDATE mail SET state = 'taken' WHERE state = 'new' RETURNING id"):
        work(row)
=== claim: row count
def job():
    cursor = db.cursor()
    cursor.execute("INSERT INTO run (day) VALUES (current_date) ON CONFLICT DO NOTHING")
    if cursor.rowcount == 0:
        return
    work()
=== none: an upsert on the side
def job():
    db.execute("INSERT INTO run (day) VALUES (current_date) ON CONFLICT DO NOTHING")
    work()
=== claim: created
from models import Run
def job():
    run, created = Run.objects.get_or_create(day=date.today())
    if created:
        work()
=== none: created is not read
from models import Run
def job():
    run, created = Run.objects.get_or_create(day=date.today())
    if run:
        work()
=== claim: unique violation
def job():
    try:
        db.execute("INSERT INTO run (day) VALUES (current_date)")
    except psycopg.errors.UniqueViolation:
        return
    work()
=== none: unique violation swallowed
def job():
    try:
        db.execute("INSERT INTO run (day) VALUES (current_date)")
    except psycopg.errors.UniqueViolation:
        pass
    work()
=== claim: ours
def job():
    if locks.claim(f"report:{date.today()}", db):
        work()
"""

LOCAL = """
=== local-lock: thread lock
LOCK = threading.Lock()
def job():
    with LOCK:
        work()
=== local-lock: asyncio lock in a field
class Service:
    def __init__(self):
        self._lock = asyncio.Lock()
    async def job(self):
        if self._lock.locked():
            return
        async with self._lock:
            work()
job = Service().job
=== none: a mutex around a cache
LOCK = threading.Lock()
CACHE = {}
def remember():
    with LOCK:
        CACHE["a"] = 1
def job():
    remember()
    work()
=== local-lock: running flag
running = False
def job():
    global running
    if running:
        return
    running = True
    try:
        work()
    finally:
        running = False
=== local-lock: filelock
from filelock import FileLock, Timeout
def job():
    try:
        with FileLock("/tmp/a.lock", timeout=0):
            work()
    except Timeout:
        pass
=== local-lock: flock
def job():
    with open("/tmp/a.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        work()
        fcntl.flock(file, fcntl.LOCK_UN)
=== local-lock: marker file
MARK = "/tmp/a.lock"
def job():
    if os.path.exists(MARK):
        return
    open(MARK, "w").close()
    work()
    os.remove(MARK)
=== none: an input file
def job():
    if os.path.exists("/data/orders.csv"):
        work()
=== local-lock: oslo
from oslo_concurrency import lockutils
@lockutils.synchronized("a", external=True)
def job():
    work()
"""

MODELS = """
from django.db import models
class Order(models.Model): pass
class Run(models.Model): pass
class JobLock(models.Model): pass
"""
CACHE_JOB = """
from django.core.cache import cache
def job():
    if cache.add("a", 1%s):
        work()
"""
BACKEND = "CACHES = {'default': {'BACKEND': 'django.core.cache.backends.%s'}}"


@pytest.mark.parametrize(("code", "expected"), cases(DATABASES) + cases(CLAIMS) + cases(LOCAL))
def test_stores(tmp_path, code, expected):
    assert verdict(job_of(tmp_path, code, {"models.py": MODELS})) == expected


@pytest.mark.parametrize(
    ("settings", "timeout", "expected"),
    [
        ("", ", 60", "local-lock"),
        (BACKEND % "locmem.LocMemCache", ", 60", "local-lock"),
        (BACKEND % "filebased.FileBasedCache", ", 60", "local-lock"),
        (BACKEND % "redis.RedisCache", ", 60", "lock"),
        (BACKEND % "redis.RedisCache", "", "lock"),
        (BACKEND % "redis.RedisCache", ", timeout=None", "lock never_expires"),
        ("from vendor import env\nCACHES = {'default': env.cache()}", ", 60", "lock"),
        (f"if input():\n    {BACKEND % 'redis.RedisCache'}\nelse:\n    {BACKEND % 'locmem.LocMemCache'}", "", "lock"),
    ],
)
def test_django_cache_goes_by_its_backend(tmp_path, settings, timeout, expected):
    files = {"settings.py": f"INSTALLED_APPS = []\n{settings}\n"}
    assert verdict(job_of(tmp_path, CACHE_JOB % timeout, files)) == expected


def test_advisory_locks_are_named_by_their_id(tmp_path):
    code = (
        'def job():\n    if db.execute("SELECT pg_try_advisory_xact_lock(%s)", [42]).fetchone()[0]:\n        work()\n'
    )
    guard = job_of(tmp_path, code).guard
    assert (guard.name, guard.renews, guard.hold.seconds) == ("42", True, 0)
