"""Ways in which people write their own locks, most of them sound: none may raise a false alarm."""

import pytest

from tests.analysis.guards.support import cases, job_of, verdict

IDIOMS = """
=== lock: cache key released only within its lease
from django.core.cache import cache
@contextmanager
def memcache_lock(lock_id, oid):
    timeout_at = time.monotonic() + 600 - 3
    status = cache.add(lock_id, oid, 600)
    try:
        yield status
    finally:
        if time.monotonic() < timeout_at and status:
            cache.delete(lock_id)
def job():
    with memcache_lock("feed", "x") as acquired:
        if acquired:
            return work()
    log.debug("busy")
=== lock unsafe_release: lambdas
from django.core.cache import cache
def job():
    lock_id = "feed-lock"
    acquire_lock = lambda: cache.add(lock_id, "true", 300)
    release_lock = lambda: cache.delete(lock_id)
    if acquire_lock():
        try:
            work()
        finally:
            release_lock()
=== lock: decorator with optional arguments
def only_one(function=None, key="", timeout=None):
    def _dec(run_func):
        def _caller(*args, **kwargs):
            ret_value = None
            have_lock = False
            lock = store.lock(key, timeout=timeout)
            try:
                have_lock = lock.acquire(blocking=False)
                if have_lock:
                    ret_value = run_func(*args, **kwargs)
            finally:
                if have_lock:
                    lock.release()
            return ret_value
        return _caller
    return _dec(function) if function is not None else _dec
@only_one(key="a", timeout=300)
def job():
    work()
=== lock: class with acquire and release
class RedisLock:
    def __init__(self, client, name, ttl=60):
        self.client, self.name, self.ttl = client, name, ttl
        self.token = str(uuid.uuid4())
    async def acquire(self):
        return bool(await self.client.set(self.name, self.token, nx=True, ex=self.ttl))
    async def release(self):
        owner = await self.client.get(self.name)
        if owner != self.token:
            return
        await self.client.delete(self.name)
async def job():
    lock = RedisLock(store, "a")
    if not await lock.acquire():
        return
    try:
        work()
    finally:
        await lock.release()
=== lock unsafe_release: class with enter calling acquire
class RedisLock:
    def __init__(self, name):
        self.name = name
    def acquire(self):
        return store.set(self.name, 1, nx=True, ex=60)
    def __enter__(self):
        return self.acquire()
    def __exit__(self, *a):
        store.delete(self.name)
def job():
    with RedisLock("a") as ok:
        if not ok:
            return
        work()
=== lock result_ignored unsafe_release: class ignoring
class RedisLock:
    def __init__(self, name):
        self.name = name
    def __enter__(self):
        store.set(self.name, 1, nx=True, ex=60)
        return self
    def __exit__(self, *a):
        store.delete(self.name)
def job():
    with RedisLock("a"):
        work()
=== lock: class decorator
class single:
    def __init__(self, name):
        self.name = name
    def __call__(self, f):
        @functools.wraps(f)
        def inner(*a, **k):
            if store.set(self.name, 1, nx=True, ex=270):
                return f(*a, **k)
        return inner
@single("a")
def job():
    work()
=== lock: sync or async decorator
def guarded(name):
    def deco(f):
        if asyncio.iscoroutinefunction(f):
            @functools.wraps(f)
            async def aw(*a, **k):
                with store.lock(name, timeout=60, blocking=False):
                    return await f(*a, **k)
            return aw
        @functools.wraps(f)
        def w(*a, **k):
            with store.lock(name, timeout=60, blocking=False):
                return f(*a, **k)
        return w
    return deco
@guarded("a")
async def job():
    work()
=== lock: heartbeat thread
def beat(stop):
    if not stop.wait(20):
        store.expire("a", 30)
def job():
    if not store.set("a", 1, nx=True, ex=30):
        return
    stop = threading.Event()
    threading.Thread(target=beat, args=(stop,)).start()
    try:
        work()
    finally:
        stop.set()
        store.delete("a")
=== lock: work thread releases
def run(lock):
    try:
        work()
    finally:
        lock.release()
def job():
    lock = store.lock("a", timeout=60, thread_local=False)
    if lock.acquire(blocking=False):
        threading.Thread(target=run, args=(lock,)).start()
=== lock outlived: run_in_executor
async def job():
    with store.lock("a", timeout=60, blocking=False):
        asyncio.get_running_loop().run_in_executor(None, work)
=== lock outlived: daemon thread
def job():
    lock = store.lock("a", timeout=60)
    if lock.acquire(blocking=False):
        try:
            t = threading.Thread(target=work, daemon=True)
            t.start()
        finally:
            lock.release()
=== lock: task group
async def later():
    work()
async def job():
    with store.lock("a", timeout=60, blocking=False):
        async with asyncio.TaskGroup() as tg:
            tg.create_task(later())
=== lock: TTL from unknown optional
from vendor import settings
def job():
    if store.set("a", 1, nx=True, ex=settings.ttl):
        work()
=== lock: TTL from env none default
def job():
    if store.set("a", 1, nx=True, ex=os.getenv("TTL")):
        work()
=== lock: ttl or default
def take(name, ttl=None):
    if ttl is None:
        ttl = 270
    return store.set(name, 1, nx=True, ex=ttl)
def job():
    if take("a"):
        work()
=== lock: ttl from config attr
from vendor import cfg
def take(name, ttl=None):
    if ttl is None:
        ttl = cfg.ttl
    return store.set(name, 1, nx=True, ex=ttl)
def job():
    if take("a"):
        work()
=== lock: ttl field set later
class L:
    ttl = None
    def take(self):
        return store.set("a", 1, nx=True, ex=self.ttl)
class M(L):
    ttl = 270
def job():
    if M().take():
        work()
=== lock: name or random default
def take(name=None):
    if name is None:
        name = uuid.uuid4().hex
    return store.set(name, 1, nx=True, ex=270)
def job():
    if take("a"):
        work()
=== lock: tuple of key and token
def parts():
    return "a", uuid.uuid4().hex
def job():
    key, token = parts()
    if store.set(key, token, nx=True, ex=270):
        work()
=== lock: dict of key and token
def job():
    info = {"key": "a", "token": uuid.uuid4().hex}
    if store.set(info["key"], info["token"], nx=True, ex=270):
        work()
=== lock: lock row with owner uuid
def job():
    r = db.execute("INSERT INTO job_locks VALUES (%s, %s, now()) ON CONFLICT DO NOTHING", ["a", str(uuid.uuid4())])
    if r.rowcount:
        work()
=== lock: mongo lock with host
import pymongo
mongo = pymongo.MongoClient().db
def job():
    try:
        mongo.locks.insert_one({"_id": "a", "host": socket.gethostname(), "expires": datetime.now()})
    except pymongo.errors.DuplicateKeyError:
        return
    work()
    mongo.locks.delete_one({"_id": "a"})
=== lock: django lock row with owner
from vendor import JobLock
def job():
    n = JobLock.objects.filter(name="a", until__lt=datetime.now()).update(owner=os.getpid(), until=datetime.now())
    if n:
        work()
=== lock: sqlalchemy lock row
from vendor import session, SchedulerLock, IntegrityError
def job():
    row = SchedulerLock(name="a", expires_at=datetime.now())
    try:
        session.add(row)
        session.commit()
    except IntegrityError:
        return
    work()
=== claim: sqlalchemy add before try
from vendor import session, Run, IntegrityError
def job():
    session.add(Run(day=date.today()))
    try:
        session.commit()
    except IntegrityError:
        session.rollback()
        return
    work()
=== claim: sqlalchemy update rowcount
from sqlalchemy import update
from vendor import session, Mail
def job():
    result = session.execute(update(Mail).where(Mail.state == "new").values(state="taken"))
    if result.rowcount != 1:
        return
    work()
=== none: count only reported
from vendor import Order
def job():
    n = Order.objects.filter(state="new").update(state="old")
    log.info("%s", n)
    work()
=== leader: lua election
LUA = "if redis.call('set', KEYS[1], ARGV[1], 'NX', 'EX', 30) then return 1 end return 0"
def job():
    if store.eval(LUA, 1, "leader", "me"):
        work()
=== lock: lock in flask app context
from flask import Flask
app = Flask(__name__)
def job():
    with app.app_context():
        with store.lock("a", timeout=60, blocking=False):
            work()
=== lock: advisory blocking with lock_timeout
def job():
    db.execute("SET lock_timeout = '100ms'")
    db.execute("SELECT pg_advisory_xact_lock(1)")
    work()
=== lock: exit stack
from contextlib import ExitStack
def job():
    with ExitStack() as stack:
        stack.enter_context(store.lock("a", timeout=60, blocking=False))
        work()
=== lock: suppress
from contextlib import suppress
def job():
    with suppress(redis.exceptions.LockError), store.lock("a", timeout=60, blocking=False):
        work()
=== lock: owned check
def job():
    lock = store.lock("a", timeout=60)
    lock.acquire(blocking=False)
    if lock.owned():
        work()
=== lock: set then read back
def job():
    me = uuid.uuid4().hex
    store.set("job-lock", me, nx=True, ex=270)
    if store.get("job-lock") == me:
        work()
=== lock never_expires: django-redis
from django.core.cache import cache
def job():
    with cache.lock("a", blocking=False):
        work()
=== lock: get_redis_connection
from django_redis import get_redis_connection
def job():
    r = get_redis_connection("default")
    with r.lock("a", timeout=60, blocking_timeout=1):
        work()
=== lock: client of unknown type
from vendor import r
def job():
    with r.lock("a", timeout=60):
        work()
"""


@pytest.mark.parametrize(("code", "expected"), cases(IDIOMS))
def test_idioms(tmp_path, code, expected):
    assert verdict(job_of(tmp_path, code)) == expected
