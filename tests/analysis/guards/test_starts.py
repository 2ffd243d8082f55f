import pytest

from schedlint.model import Flag
from tests.analysis.guards.support import cases, job_of, verdict

ADD = 'scheduler.add_job(job, "interval", minutes=5)\n'

ELECTIONS = """
=== leader one_shot: key at import
if store.set("leader", 1, nx=True, ex=60):
    scheduler.start()
=== leader never_expires one_shot: key for ever
if store.setnx("leader", 1):
    scheduler.start()
=== leader one_shot: advisory lock in a start-up hook
from fastapi import FastAPI
app = FastAPI()
def chosen():
    return db.execute("SELECT pg_try_advisory_lock(1)").fetchone()[0]
@app.on_event("startup")
def begin():
    if not chosen():
        return
    scheduler.start()
=== leader one_shot: lifespan
from fastapi import FastAPI
@asynccontextmanager
async def serve(app):
    won = store.lock("a", timeout=60).acquire(blocking=False)
    if won:
        scheduler.start()
    yield
app = FastAPI(lifespan=serve)
=== leader one_shot: remembered in a variable
IS_LEADER = store.set("a", 1, nx=True, ex=60)
def job():
    if IS_LEADER:
        work()
scheduler.start()
=== leader one_shot: remembered by a start-up function
is_leader = False
def elect():
    global is_leader
    is_leader = bool(store.set("a", 1, nx=True, ex=60))
def job():
    if not is_leader:
        return
    work()
elect()
scheduler.start()
=== leader: a variable that a loop keeps current
is_leader = False
def elect():
    global is_leader
    while not STOP.wait(os.cpu_count()):
        is_leader = bool(store.set("a", 1, nx=True, ex=60))
        if is_leader:
            break
def job():
    if is_leader:
        work()
scheduler.start()
=== leader: losers ask again on a timer
def elect():
    if not store.set("leader", 1, nx=True, ex=60):
        threading.Timer(30, elect).start()
        return
    scheduler.start()
elect()
=== leader result_ignored: everybody starts
store.set("scheduler-leader", 1, nx=True, ex=60)
scheduler.start()
=== none: the election is for something else
from vendor import probe
if store.set("leader", 1, nx=True, ex=60):
    probe()
scheduler.start()
=== leader: losers keep asking
def main():
    while not store.set("leader", 1, nx=True, ex=60):
        time.sleep(5)
    scheduler.start()
main()
=== leader: losers wait
def main():
    db.execute("SELECT pg_advisory_lock(1)")
    scheduler.start()
main()
=== leader: losers exit, to be restarted
import sys
if not store.set("leader", 1, nx=True, ex=60):
    sys.exit(1)
scheduler.start()
=== leader: ZooKeeper
from kazoo.client import KazooClient
def lead():
    scheduler.start()
KazooClient().Election("/jobs").run(lead)
=== leader: asks on each tick
from vendor import elector
def job():
    if not elector.is_leader():
        return
    work()
scheduler.start()
=== none: runs on the followers
from vendor import elector
if not elector.is_leader():
    scheduler.start()
=== leader: an event names this process
ME = uuid.uuid4().hex
def on_change(event):
    if event.owner == ME:
        scheduler.start()
=== local-lock: flock in a helper
def first_worker():
    try:
        fcntl.flock(open("/tmp/a", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    except OSError:
        return False
if first_worker():
    scheduler.start()
=== local-lock: port
try:
    port = socket.socket()
    port.bind(("127.0.0.1", 47200))
except OSError:
    pass
else:
    scheduler.start()
=== none: a lock that ends before the start
with store.lock("migrate", timeout=60):
    db.execute("CREATE TABLE a ()")
scheduler.start()
=== none: a mutex around the start
LOCK = threading.Lock()
with LOCK:
    if not scheduler.running:
        scheduler.start()
"""


@pytest.mark.parametrize(("code", "expected"), cases(ELECTIONS))
def test_elections(tmp_path, code, expected):
    head, _, last = code.rpartition("scheduler.start()")
    indent = head.rpartition("\n")[2]
    assert verdict(job_of(tmp_path, f"{head}{ADD}{indent}scheduler.start(){last}")) == expected


@pytest.mark.parametrize(
    ("test", "flag"),
    [
        ('os.getenv("RUN_SCHEDULER")', Flag("RUN_SCHEDULER")),
        ('os.environ.get("RUN_SCHEDULER", "false").lower() == "true"', Flag("RUN_SCHEDULER", "true")),
        ('os.getenv("SHOP_ENABLE_CRON", "0") in ("1", "true")', Flag("SHOP_ENABLE_CRON", "1")),
        ('"IS_PRIMARY" in os.environ', Flag("IS_PRIMARY")),
        ('os.environ["ROLE"] == "scheduler"', Flag("ROLE", "scheduler")),
        ('os.getenv("INSTANCE_ID") == "0"', Flag("INSTANCE_ID", "0")),
        ('int(os.getenv("REPLICA_INDEX", "0")) == 0', Flag("REPLICA_INDEX", "0")),
        ('settings.DEBUG or os.getenv("RUN_JOBS")', Flag("RUN_JOBS")),
        ('os.getenv("STAGE") and RUNS', Flag("RUN_JOBS", "yes")),
        ("settings.SCHEDULER_ENABLED", Flag("RUN_CLOCK")),
        ("config.run_scheduler", Flag("RUN_SCHEDULER")),
        ('flag("ENABLE_SCHEDULER")', Flag("ENABLE_SCHEDULER", "1")),
        ('socket.gethostname() == "web-1"', None),
        ('os.environ["HOSTNAME"].endswith("-0")', None),
        ('os.getenv("DYNO") == "web.1"', None),
        ("uwsgi.worker_id() == 1", None),
    ],
)
def test_gates(tmp_path, test, flag):
    guard = gated(tmp_path, test).guard
    assert (guard.kind, guard.at_start, guard.flag) == ("gate", True, flag)


@pytest.mark.parametrize(
    "test",
    [
        'os.getenv("RUN_SCHEDULER", "true") == "true"',
        'os.getenv("RUN_SCHEDULER") != "0"',
        'not os.getenv("DISABLE_SCHEDULER")',
        'os.getenv("SLACK_TOKEN")',
        'os.getenv("ENABLE_CLEANUP_JOB")',
        'os.getenv("RUN_MAIN") == "true"',
        'os.getenv("WERKZEUG_RUN_MAIN") == "true"',
        'os.getenv("APP_ENV") == "production"',
        'os.getenv("RUN_SCHEDULER") or os.getenv("STAGE")',
        'flag("ENABLE_SCHEDULER", "1")',
        "settings.BACKGROUND_JOBS",
        "config.enable_jobs",
        "not scheduler.running",
        '__name__ == "__main__"',
    ],
)
def test_switches_that_pick_no_instance(tmp_path, test):
    assert gated(tmp_path, test).guard is None


def test_gate_around_the_registration_alone(tmp_path):
    assert verdict(job_of(tmp_path, f'if os.getenv("RUN_JOBS"):\n    {ADD}scheduler.start()\n')) == "gate"


def test_gate_that_another_start_goes_round(tmp_path):
    code = f'{ADD}def begin():\n    scheduler.start()\nif os.getenv("RUN_JOBS"):\n    begin()\n'
    assert verdict(job_of(tmp_path, f'{code}if __name__ == "__main__":\n    begin()\n')) == "gate"
    assert verdict(job_of(tmp_path, f"{code}begin()\n")) == "none"


def test_paused_scheduler_that_the_leader_resumes(tmp_path):
    code = f"{ADD}scheduler.start(paused=True)\ndef on_change(me):\n    if me.is_leader:\n        scheduler.resume()\n"
    assert verdict(job_of(tmp_path, code)) == "leader"


def test_start_through_the_field_that_holds_a_wrapper(tmp_path):
    code = f"""
        class Clock:
            def start(self):
                {ADD}
                scheduler.start()
        class Application:
            def __init__(self):
                self.clock = Clock()
        def on_change(state, event):
            if event.is_leader:
                state.application.clock.start()
    """
    assert verdict(job_of(tmp_path, code)) == "leader"


@pytest.mark.parametrize(("hosts", "expected"), [('["web-1"]', "gate"), ('["*"]', "none")])
def test_allowed_hosts(tmp_path, hosts, expected):
    assert verdict(job_of(tmp_path, "", {"config.py": f"SCHEDULER_ALLOWED_HOSTS = {hosts}"})) == expected


def test_gate_inside_the_job(tmp_path):
    guard = job_of(tmp_path, 'def job():\n    if os.getenv("RUN_JOBS") != "1":\n        return\n    work()\n').guard
    assert (guard.at_start, guard.flag) == (False, Flag("RUN_JOBS", "1"))


def gated(root, test):
    code = f"""
        import uwsgi
        from django.conf import settings
        from pydantic_settings import BaseSettings
        class Config(BaseSettings):
            run_scheduler: bool = False
            enable_jobs: bool = True
        config = Config()
        RUNS = os.getenv("RUN_JOBS") == "yes"
        def flag(name, default="0"):
            return os.getenv(name, default) == "1"
        {ADD}
        if {test}:
            scheduler.start()
    """
    settings = 'import os\nSCHEDULER_ENABLED = os.getenv("RUN_CLOCK", "0") == "1"\nBACKGROUND_JOBS = True\n'
    return job_of(root, code, {"settings.py": settings})
