"""Variants of known faults, and their correct twins, from source to findings."""

import pytest

from schedlint.checks import check
from schedlint.model import Settings
from tests.analysis.guards.support import HEAD, cases
from tests.projects import analysed

PRELUDE = """
import boto3, pymongo, stripe
from celery import Celery
from django.core.mail import send_mail
from django.db import IntegrityError, models
from django.db.models import F

class Member(models.Model): ...
class Coupon(models.Model): ...
class Notice(models.Model):
    key = models.CharField(unique=True)
mongo = pymongo.MongoClient().shop
"""
IN_EVERY_PROCESS = '\nscheduler.add_job(job, "cron", minute=0)\nscheduler.start()\n'
BY_BEAT = '\nqueue.conf.beat_schedule = {"job": {"task": "app.job", "schedule": 600}}\n'
SCHEMA = "CREATE TABLE sent (id serial PRIMARY KEY, email text); CREATE TABLE told (bill_id int PRIMARY KEY);"


def alarms(root, code, command=None):
    files = {"app.py": HEAD + PRELUDE + code, "schema.sql": SCHEMA}
    if command:
        files["Procfile"] = f"web: {command}\n"
    project = analysed(root, files)
    assert project.jobs
    found = {finding.code for finding in check(project, Settings(root=root)) if finding.severity != "note"}
    return " ".join(sorted(found)) or "clean"


@pytest.mark.parametrize(
    ("code", "expected"),
    cases("""
    === JOB401: Mongo's $inc
    def job():
        mongo.users.update_many({"gold": True}, {"$inc": {"points": 5}})
    === JOB401: a balance in Redis
    def job():
        store.hincrby("user:1", "credits", 5)
    === clean: a counter that only sounds like points
    def job():
        store.incr("checked:endpoints")
    === JOB401: a row in a ledger
    def job():
        db.execute("INSERT INTO credit_ledger (uid, cents) SELECT id, 5 FROM users")
    === clean: an increment that leaves its own filter
    def job():
        db.execute("UPDATE card SET balance = balance + 5, paid_on = current_date WHERE paid_on < current_date")
        Member.objects.filter(state="due").update(points=F("points") + 5, state="paid")
    === JOB401: an increment that stays in its filter
    def job():
        db.execute("UPDATE card SET balance = balance + 5, tier = 'gold' WHERE tier = 'gold'")
    === JOB401: a webhook from the environment
    def job():
        requests.post(os.environ["SLACK_WEBHOOK_URL"], json={})
    === JOB401: a text message by SNS
    def job():
        boto3.client("sns").publish(PhoneNumber="1", Message="Due")
    === JOB401: a mail in a queued task
    @queue.task
    def mail(address):
        send_mail("Due", "", "", [address])
    def job():
        mail.delay("a@example.org")
    === clean: a key put into the headers
    def job():
        headers = {}
        headers["Idempotency-Key"] = f"rent-{date.today()}"
        requests.post("https://pay.example.com/charges", headers=headers)
    === JOB402: a key from hash()
    def job():
        stripe.Charge.create(idempotency_key=str(hash("rent")))
    === clean: a clash with a unique key skips the mail
    def job():
        try:
            Notice.objects.create(key=date.today())
        except IntegrityError:
            return
        send_mail("Due", "", "", [])
    === JOB402: a conflict that cannot happen
    def job():
        if db.execute("INSERT INTO sent (email) VALUES ('a') ON CONFLICT DO NOTHING").rowcount:
            send_mail("Due", "", "", [])
    === clean: a conflict on another table's id
    def job():
        if db.execute("INSERT INTO told (bill_id) VALUES (1) ON CONFLICT DO NOTHING").rowcount:
            send_mail("Due", "", "", [])
    === clean: a credit that commits with its locked row
    def job():
        for (uid,) in db.execute("SELECT uid FROM payout WHERE NOT paid FOR UPDATE SKIP LOCKED").fetchall():
            db.execute("UPDATE wallet SET balance = balance + 5 WHERE uid = %s", [uid])
            db.execute("UPDATE payout SET paid = true WHERE uid = %s", [uid])
    === JOB401: a credit to locked rows that stay due
    def job():
        for member in Member.objects.select_for_update().filter(active=True):
            member.points += 5
            member.save()
    === JOB206: a transaction's lock under autocommit
    def job():
        own = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True)
        if own.execute("SELECT pg_try_advisory_xact_lock(4)").fetchone()[0]:
            work()
    === JOB402: a coupon by get_or_create, with no constraint
    def job():
        Coupon.objects.get_or_create(day=date.today())
    === clean: mail for the rows that an update took
    def job():
        for (email,) in db.execute("UPDATE member SET told = true WHERE NOT told RETURNING email").fetchall():
            send_mail("Due", "", "", [email])
    === JOB403: a whole table from a helper's cursor
    def rows():
        cursor = psycopg.connect(os.environ["DATABASE_URL"]).cursor()
        cursor.execute("SELECT id FROM member")
        return cursor.fetchall()
    def job():
        for row in rows():
            work(row)
    === clean: a cursor on the server
    def job():
        cursor = db.cursor(name="members")
        cursor.execute("SELECT id FROM member")
        for row in cursor:
            work(row)
    === JOB403: changed rows saved together
    def job():
        members = list(Member.objects.all())
        for member in members:
            member.seen = True
        Member.objects.bulk_update(members, ["seen"])
    === JOB403: a Mongo collection as a list
    def job():
        for post in list(mongo.posts.find({})):
            work(post)
    === clean: a Mongo cursor
    def job():
        for post in mongo.posts.find({}):
            work(post)
    === JOB205: a lock's key deleted
    def job():
        if store.lock("a", timeout=60).acquire(blocking=False):
            work()
            store.delete("a")
    """),
)
def test_queued_jobs(tmp_path, code, expected):
    code = "queue = Celery()\n" + code.replace("def job", "@queue.task\ndef job") + BY_BEAT
    assert alarms(tmp_path, code) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    cases("""
    === JOB202: a key that is set and never looked at
    def job():
        store.set("stock:count", "taken", nx=True, ex=600)
        work()
    === JOB109: a result kept from start-up
    LEADS = bool(store.set("leader", "me", nx=True, ex=60))
    def job():
        if LEADS:
            work()
    === JOB203: a row of a lock table
    def job():
        db.execute("SELECT 1 FROM job_lock WHERE name = 'a' FOR UPDATE")
        db.execute("DELETE FROM cart")
    === JOB204: a flag in a row, beside a statement on time
    def job():
        if db.execute("UPDATE job_lock SET held = true WHERE NOT held").rowcount:
            db.execute("DELETE FROM cart WHERE made_at < now()")
            db.execute("UPDATE job_lock SET held = false")
    === JOB208: a name to the second
    def job():
        if store.set(f"a:{datetime.now():%H:%M:%S}", "1", nx=True, ex=600):
            work()
    === JOB102: a client that keeps its keys in memory
    import fakeredis
    def job():
        if fakeredis.FakeRedis().set("a", "1", nx=True, ex=600):
            work()
    === JOB210: our runtime in memory
    @Locks("sqlite:///:memory:").singleton("a", lock_at_least_for="1m")
    def job():
        work()
    === clean: a claim in a loop's test
    def job():
        while order := mongo.orders.find_one_and_update({"state": "new"}, {"$set": {"state": "taken"}}):
            work(order)
    === clean: the first to count
    def job():
        if store.incr(f"turn:{date.today()}") == 1:
            work()
    === JOB101: a count against a threshold
    def job():
        if store.incr("misses") > 5:
            work()
    === clean: a tally that is handed over and reset
    hits = 0
    def record():
        global hits
        hits += 1
    def job():
        global hits
        taken, hits = hits, 0
        store.incrby("hits", taken)
    === JOB205: a key deleted at start-up
    store.delete("a")
    def job():
        if store.set("a", "1", nx=True, ex=600):
            work()
    === JOB201: a context manager that is not entered
    @contextmanager
    def alone():
        with store.lock("a", timeout=60, blocking=False):
            yield
    def job():
        alone()
        work()
    === clean: items from a shared list
    def job():
        if item := store.lpop("orders"):
            work(item)
    === clean: a buffer with a name like a note's
    events = []
    def record(event):
        events.append(event)
    def job():
        while events:
            work(events.pop())
    """),
)
def test_jobs_in_every_process(tmp_path, code, expected):
    assert alarms(tmp_path, code + IN_EVERY_PROCESS) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    cases("""
    === JOB108: started only as a script
    if __name__ == "__main__":
        start()
    === JOB108: started only by the reloader
    if os.environ.get("RUN_MAIN") == "true":
        start()
    === JOB101: the reloader matters only in development
    if not DEBUG or os.environ.get("RUN_MAIN") == "true":
        start()
    """),
)
def test_starts_that_a_server_never_reaches(tmp_path, code, expected):
    start = 'def start():\n    scheduler.add_job(work, "cron", minute=0)\n    scheduler.start()\n'
    assert alarms(tmp_path, start + code, "gunicorn app:app") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    cases("""
    === JOB108: a starter that nothing calls
    def start_jobs():
        scheduler.add_job(work, "cron", minute=0)
        scheduler.start()
    === JOB108: a thread that nothing starts
    def orders():
        while True:
            work()
            time.sleep(60)
    threading.Thread(target=orders)
    === JOB108: a handler beside a lifespan
    import fastapi, fastapi_utils.tasks
    def lifespan(app): yield
    app = fastapi.FastAPI(lifespan=lifespan)
    @app.on_event("startup")
    @fastapi_utils.tasks.repeat_every(seconds=60)
    def job():
        work()
    === JOB207: one name for each of a table's rows
    def job(region):
        if store.set("sweep", "1", nx=True, ex=600):
            work(region)
    for region in ("eu", "us"):
        scheduler.add_job(job, "cron", minute=0, args=[region])
    scheduler.start()
    === JOB107: a file lock picks the one worker that reloads
    RATES = {}
    def job():
        RATES.update(requests.get("https://example.com").json())
    try:
        fcntl.flock(open("/tmp/a", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)
        scheduler.add_job(job, "cron", minute=0)
        scheduler.start()
    except OSError:
        pass
    === clean: a paused scheduler only fills the store
    from apscheduler.jobstores.redis import RedisJobStore
    scheduler.add_jobstore(RedisJobStore())
    scheduler.add_job(work, "cron", minute=0, id="a", replace_existing=True)
    scheduler.start(paused=True)
    === clean: a broadcast to this process's connections
    clients = set()
    async def greet():
        while True:
            for ws in clients:
                await ws.send_json({})
            await asyncio.sleep(20)
    """),
)
def test_under_a_server(tmp_path, code, expected):
    assert alarms(tmp_path, code, "gunicorn -w 4 app:app") == expected


@pytest.mark.parametrize(("flags", "expected"), [("", "JOB108"), ("-B", "clean")])
def test_workers_without_beat(tmp_path, flags, expected):
    code = "queue = Celery()\n@queue.task\ndef job():\n    work()\n" + BY_BEAT
    assert alarms(tmp_path, code, f"celery -A app worker {flags}") == expected
