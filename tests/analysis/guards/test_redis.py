import pytest

from tests.analysis.guards.support import cases, job_of, verdict

LOCK_OBJECTS = """
=== lock: try-lock with an early return
def job():
    lock = store.lock("a", timeout=60)
    if not lock.acquire(blocking=False):
        return
    try:
        work()
    finally:
        lock.release()
=== lock: non-blocking with
def job():
    try:
        with store.lock("a", timeout=60, blocking=False):
            work()
    except redis.exceptions.LockError:
        pass
=== lock: no time to wait
def job():
    with store.lock("a", timeout=60, blocking_timeout=0):
        work()
=== lock: wait of unknown length
def job():
    with store.lock("a", timeout=60, blocking_timeout=int(os.environ["WAIT"])):
        work()
=== lock: options of unknown content
from vendor import options
def job():
    with store.lock("a", **options):
        work()
=== lock blocks: with waits by default
def job():
    with store.lock("a", timeout=60):
        work()
=== lock blocks: acquire waits by default
def job():
    lock = store.lock("a", timeout=60)
    lock.acquire()
    work()
    lock.release()
=== lock blocks: a tested acquire waits too
def job():
    lock = store.lock("a", timeout=60)
    if lock.acquire():
        work()
        lock.release()
=== lock blocks: long wait
def job():
    with store.lock("a", timeout=60, blocking_timeout=120):
        work()
=== lock blocks: lock made by a helper
def named(name):
    return store.lock(f"jobs:{name}", timeout=60)
def job():
    with named("a"):
        work()
=== lock blocks: async with
import redis.asyncio
client = redis.asyncio.Redis()
async def job():
    async with client.lock("a", timeout=60):
        work()
=== lock: the waiter finds the work done
def job():
    with store.lock("a", timeout=60):
        if store.get("last-run") == str(date.today()):
            return
        work()
=== lock: looks before it waits
def job():
    lock = store.lock("a", timeout=60)
    if lock.locked():
        return
    with lock:
        work()
=== lock never_expires: no timeout
def job():
    with store.lock("a", blocking=False):
        work()
=== lock never_expires: timeout of None
LOCK = redis.lock.Lock(store, "a", timeout=None)
def job():
    if LOCK.acquire(blocking=False):
        work()
        LOCK.release()
=== lock result_ignored: bare acquire
def job():
    lock = store.lock("a", timeout=60)
    lock.acquire(blocking=False)
    work()
    lock.release()
=== lock result_ignored: bare acquire with a time limit
def job():
    lock = store.lock("a", timeout=60, blocking_timeout=1)
    lock.acquire()
    work()
    lock.release()
=== lock result_ignored: only logs the loss
def job():
    lock = store.lock("a", timeout=60)
    got = lock.acquire(blocking=False)
    if not got:
        log.warning("busy")
    work()
    if got:
        lock.release()
=== lock result_ignored: never awaited
import redis.asyncio
client = redis.asyncio.Redis()
async def job():
    lock = client.lock("a", timeout=60)
    if not lock.acquire(blocking=False):
        return
    work()
=== none: the lock governs other work
from vendor import render
def job():
    if store.set("render-lock", 1, nx=True, ex=270):
        render()
    work()
=== lock result_ignored: the loser only reports it
from vendor import report
def job():
    if not store.set("render-lock", 1, nx=True, ex=270):
        report("busy")
    work()
=== lock: the result is handed on
from vendor import require
def job():
    got = store.lock("a", timeout=60).acquire(blocking=False)
    require(got)
    work()
=== lock: the result is asserted
def job():
    got = store.lock("a", timeout=60).acquire(blocking=False)
    assert got
    work()
=== lock: tested only where a store is set up
def job():
    if store is not None:
        got = store.lock("a", timeout=60).acquire(blocking=False)
        if not got:
            return
    work()
=== lock: python-redis-lock with its watchdog
import redis_lock
def job():
    with redis_lock.Lock(store, "a", expire=60, auto_renewal=True, blocking=False):
        work()
=== lock blocks never_expires: python-redis-lock's defaults
import redis_lock
def job():
    with redis_lock.Lock(store, "a"):
        work()
=== lock blocks: pottery
from pottery import synchronize
@synchronize(key="a", masters={store})
def job():
    work()
=== lock bypassed: made and never acquired
def job():
    lock = store.lock("a", timeout=60)
    if lock:
        work()
=== lock: a nested job keeps its work
def setup():
    def job():
        with store.lock("a", timeout=60, blocking=False):
            work()
    scheduler.add_job(job, "interval", minutes=5)
    scheduler.start()
setup()
=== lock: built by a class
class Reports:
    def __init__(self, client):
        self.lock = client.lock("a", timeout=60)
    def job(self):
        if self.lock.acquire(blocking=False):
            work()
            self.lock.release()
job = Reports(store).job
=== lock: blocking given by position
def job():
    lock = store.lock("a", timeout=60)
    if lock.acquire(False):
        work()
        lock.release()
=== lock: flag set by the winner
def job():
    mine = False
    lock = store.lock("a", timeout=60)
    try:
        mine = lock.acquire(blocking=False)
        if mine:
            work()
    finally:
        if mine:
            lock.release()
=== none: protects a detail
def token():
    with store.lock("token", timeout=5):
        return store.get("token")
def job():
    work(token())
=== none: one lock for each row
def job():
    for row in db.execute("select id from account"):
        with store.lock(f"account:{row[0]}", timeout=60):
            work(row)
"""

KEYS = """
=== lock: left to expire
def job():
    if store.set("a", 1, nx=True, ex=270):
        work()
=== lock: walrus
def job():
    if not (won := store.set("a", 1, nx=True, px=270_000)):
        return
    work(won)
=== lock: client of unknown type
from vendor import connection
async def job():
    if await connection().set("a", 1, nx=True, ex=270) is None:
        return
    work()
=== lock invalid: a fraction of a second
def job():
    if store.set("a", 1, nx=True, ex=0.9 * 5):
        work()
=== lock: a default taken from the environment
def job():
    if store.set("a", 1, nx=True, ex=int(os.getenv("TTL", "270"))):
        work()
=== lock: set and expire in one transaction
def job():
    pipe = store.pipeline()
    pipe.setnx("job-lock", 1)
    pipe.expire("job-lock", 270)
    won, _ = pipe.execute()
    if won:
        work()
=== lock: compared with False
def job():
    if store.set("a", 1, nx=True, ex=270) is not True:
        return
    work()
=== lock: inverted helper
def is_taken():
    return not store.set("a", 1, nx=True, ex=270)
def job():
    if is_taken():
        return
    work()
=== lock: taken on a thread
async def job():
    if await asyncio.to_thread(lambda: store.set("a", 1, nx=True, ex=270)):
        work()
=== lock unsafe_release: checks only that the key is there
def job():
    if store.set("a", 1, nx=True, ex=60):
        work()
        if store.exists("a"):
            store.delete("a")
=== lock: registered script
UNLOCK = store.register_script("if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end")
def job():
    if store.set("a", "me", nx=True, ex=600):
        work()
        UNLOCK(keys=["a"], args=["me"])
=== lock never_expires: no expiry
def job():
    if store.set("a", 1, nx=True):
        work()
        store.delete("a")
=== lock never_expires: expiry in a second step
def job():
    if store.setnx("a", 1):
        store.expire("a", 270)
        work()
=== lock: the value is a deadline
def job():
    if not store.setnx("a", time.time() + 60):
        if float(store.get("a")) > time.time():
            return
    work()
=== lock result_ignored: set and forget
def job():
    store.set("report-lock", 1, nx=True, ex=270)
    work()
=== none: a default for a counter
def job():
    store.set("visits", 0, nx=True)
    work()
=== none: get then set
def job():
    if store.get("lock"):
        return
    store.set("lock", 1, ex=60)
    work()
=== lock unsafe_release: plain delete
def job():
    if store.set("a", uuid.uuid4().hex, nx=True, ex=60):
        try:
            work()
        finally:
            store.delete("a")
=== lock unsafe_release: losers delete it too
def job():
    try:
        if not store.set("a", 1, nx=True, ex=60):
            return
        work()
    finally:
        store.delete("a")
=== lock: compares the owner
def job():
    token = uuid.uuid4().hex
    if not store.set("a", token, nx=True, ex=60):
        return
    try:
        work()
    finally:
        if store.get("a") == token:
            store.delete("a")
=== lock: compares the owner in a script
RELEASE = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end"
def job():
    token = uuid.uuid4().hex
    if store.set("a", token, nx=True, ex=60):
        work()
        store.eval(RELEASE, 1, "a", token)
=== lock: deletes another key
def job():
    if store.set("a", 1, nx=True, ex=270):
        work()
        store.delete("report-cache")
=== lock blocks unsafe_release: spins
def job():
    while not store.set("a", 1, nx=True, ex=60):
        time.sleep(1)
    work()
    store.delete("a")
=== lock blocks unsafe_release: spins in a helper
def acquire_lock(name):
    while True:
        if store.set(name, 1, nx=True, ex=60):
            return
        time.sleep(1)
def job():
    acquire_lock("a")
    work()
    store.delete("a")
=== lock: a few retries
def acquire_lock(name):
    for _ in range(3):
        if store.set(name, 1, nx=True, ex=270):
            return True
        time.sleep(0.1)
    return False
def job():
    if acquire_lock("a"):
        work()
=== claim: a key for each day
def job():
    if store.set(f"report:{date.today()}", 1, nx=True, ex=172800):
        work()
=== claim: a key for each hour
def job():
    if store.setnx("report:" + datetime.now().strftime("%Y%m%d%H"), 1):
        work()
=== claim: a key for each formatted minute
def job():
    if store.set(f"report:{datetime.now():%Y%m%d%H%M}", 1, nx=True, ex=600):
        work()
=== claim: a key for each slot
def job():
    if store.set(f"report:{int(time.time() // 300)}", 1, nx=True, ex=600):
        work()
=== claim: a key for each row
def job():
    for row in db.execute("select id from account"):
        if store.set(f"sent:{row[0]}", 1, nx=True, ex=86400):
            work(row)
=== leader: keeps its own key
ME = uuid.uuid4().hex
def in_charge():
    if store.set("boss", ME, nx=True, ex=600):
        return True
    if store.get("boss") == ME:
        store.expire("boss", 600)
        return True
    return False
def job():
    if in_charge():
        work()
"""

NAMES = """
=== lock unstable_name: uuid
KEY = f"a:{uuid.uuid4()}"
=== lock unstable_name: pid
KEY = "a:%s" % os.getpid()
=== lock unstable_name: host
KEY = "a:{}".format(socket.gethostname())
=== lock unstable_name: pod
KEY = "a:" + os.environ.get("HOSTNAME", "")
=== lock unstable_name: hash
KEY = f"a:{hash('report')}"
=== lock unstable_name: address
KEY = f"a:{id(work)}"
=== lock unstable_name: timestamp
KEY = f"a:{datetime.now().isoformat()}"
=== lock unstable_name: digest of a random value
KEY = hashlib.md5(str(uuid.uuid4()).encode()).hexdigest()
=== lock unstable_name: from another file
from identity import WORKER
KEY = f"a:{WORKER}"
=== lock unstable_name: from a field
class Worker:
    def __init__(self):
        self.id = uuid.uuid4().hex
KEY = f"a:{Worker().id}"
=== lock: digest of a constant
KEY = hashlib.md5(b"report").hexdigest()
=== lock: hash of a number
KEY = f"a:{hash(7)}"
=== lock: a name that does not depend on the process
KEY = f"{os.environ['STAGE']}:a"
=== lock: looked up by a random value
KEY = f"a:{requests.get('https://example.com', headers={'id': uuid.uuid4().hex}).text}"
=== lock: the id of a stored row
from django.db import models
class Tenant(models.Model):
    uid = models.UUIDField(default=uuid.uuid4)
    code = uuid.uuid4()
def load() -> Tenant:
    return Tenant.objects.first()
KEY = f"a:{load().uid}"
"""

HANDED_ON = """
=== lock outlived: thread
threading.Thread(target=work).start()
=== lock: joined thread
thread = threading.Thread(target=work); thread.start(); thread.join()
=== lock outlived: executor
POOL.submit(work)
=== lock: executor's result
POOL.submit(work).result()
=== lock: executor as a block
with ThreadPoolExecutor() as pool: pool.submit(work)
=== lock outlived: task
asyncio.create_task(later())
=== lock: awaited task
task = asyncio.create_task(later()); await task
=== lock: gathered tasks
tasks = [asyncio.create_task(later())]; await asyncio.gather(*tasks)
=== lock outlived: child process
subprocess.Popen(["render"])
=== lock: child process that is waited for
subprocess.Popen(["render"]).wait()
=== lock outlived: one queued task
render.delay()
=== lock: a task for each row
[render.delay(row) for row in db.execute("select id from account")]
=== lock: a thread on the side
threading.Thread(target=print).start(); work()
"""


@pytest.mark.parametrize(("code", "expected"), cases(LOCK_OBJECTS) + cases(KEYS))
def test_redis_locks(tmp_path, code, expected):
    job = job_of(tmp_path, code)
    assert verdict(job) == expected
    assert "http-write" in [effect.kind for effect in job.effects]


@pytest.mark.parametrize(("code", "expected"), cases(NAMES))
def test_only_the_name_must_be_stable(tmp_path, code, expected):
    code += "def job():\n    if store.set(KEY, uuid.uuid4().hex, nx=True, ex=270):\n        work()\n"
    files = {"identity.py": "import os\nWORKER = os.getpid()\n"}
    assert verdict(job_of(tmp_path, code, files)) == expected


@pytest.mark.parametrize(("line", "expected"), cases(HANDED_ON))
def test_work_that_is_handed_on(tmp_path, line, expected):
    code = f"""
        from vendor import render
        POOL = ThreadPoolExecutor()
        async def later():
            work()
        async def job():
            with store.lock("a", timeout=60, blocking=False):
                {line}
    """
    assert verdict(job_of(tmp_path, code)) == expected


@pytest.mark.parametrize(
    ("ending", "hold"),
    [
        ("pass", 120),
        ("store.delete('other')", 120),
        ("store.delete(KEY)", 0),
        ("cleanup.delay(KEY)", None),
        ("time.sleep(100); store.delete(KEY)", None),
    ],
)
def test_hold_follows_from_the_release(tmp_path, ending, hold):
    code = f"""
        from vendor import cleanup
        KEY = "reports"
        def job():
            if store.set(KEY, 1, nx=True, ex=timedelta(minutes=2)):
                work()
                {ending}
    """
    guard = job_of(tmp_path, code).guard
    assert (guard.name, guard.lease.seconds, guard.hold.seconds, guard.renews) == ("reports", 120, hold, False)


def test_key_deleted_only_after_a_failure_holds_for_its_lease(tmp_path):
    code = """
        def job():
            if store.set("a", 1, nx=True, ex=270):
                try:
                    work()
                except Exception:
                    store.delete("a")
    """
    assert job_of(tmp_path, code).guard.hold.seconds == 270


def test_extending_a_lock_renews_it(tmp_path):
    code = """
        def job():
            with store.lock("a", timeout=60, blocking=False) as lock:
                for page in range(9):
                    work(page)
                    lock.extend(60)
    """
    assert job_of(tmp_path, code).guard.renews


@pytest.mark.parametrize(("name", "keyed"), [("f'sync:{tenant}'", True), ("'sync'", False)])
def test_name_from_the_jobs_arguments(tmp_path, name, keyed):
    code = f"""
        def job(tenant):
            if store.set({name}, 1, nx=True, ex=270):
                work(tenant)
        scheduler.add_job(job, "interval", minutes=5, args=["acme"])
        scheduler.start()
    """
    guard = job_of(tmp_path, code).guard
    assert (guard.keyed, guard.unstable_name) == (keyed, None)


def test_the_lock_is_no_effect_of_the_job(tmp_path):
    code = """
        def job():
            if store.setnx("a", 1):
                store.expire("a", 60)
                work()
                store.delete("a")
    """
    assert [effect.kind for effect in job_of(tmp_path, code).effects] == ["http-write"]
