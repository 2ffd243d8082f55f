"""Where the lock goes, and when it must go nowhere."""

import pytest

from tests.command_line import schedlint
from tests.fix.fixing import STORE, app, contains, fixed, left
from tests.projects import write

JOB = "def bill():\n    WORK\n\n\n"
ASYNC_JOB = f"async {JOB}"
EVERY = "scheduler.add_job(bill, 'interval', minutes=5)"
CALLER = "\n\n\ndef view():\n    bill()\n"
SCOPED = "def scoped(f):\n    def inner():\n        for shop in load():\n            f(shop)\n    return inner\n"

LOCKED = {
    "registered": (JOB + EVERY, '@locks.singleton("bill", every="5m")\ndef bill():'),
    "async": (ASYNC_JOB + EVERY, '@locks.singleton("bill", every="5m")\nasync def bill():'),
    "cron": (
        JOB + "scheduler.add_job(bill, 'cron', hour=2)",
        '@locks.singleton("bill", lock_at_most_for="10m", lock_at_least_for="5m")\ndef bill():',
    ),
    "below-the-scheduler": (
        "@scheduler.scheduled_job('interval', hours=1)\n" + JOB,
        "@scheduler.scheduled_job('interval', hours=1)\n@locks.singleton(\"bill\", every=\"1h\")\ndef bill():",
    ),
    "above-a-retry": (
        "import tenacity\n@tenacity.retry\n" + JOB + EVERY,
        '@locks.singleton("bill", every="5m")\n@tenacity.retry\ndef bill():',
    ),
    "above-a-decorator-that-goes-through-the-shops": (
        SCOPED + "@scoped\ndef bill(shop=None):\n    WORK\n" + EVERY,
        '@locks.singleton("bill", every="5m")\n@scoped\ndef bill(',
    ),
    "above-a-decorator-that-gives-an-argument": (
        "import lib\n@scheduler.scheduled_job('interval', hours=1)\n@lib.timed\n@lib.scoped\ndef bill(shop):\n    WORK",
        '@lib.timed\n@locks.singleton("bill", every="1h")\n@lib.scoped\n',
    ),
    "above-a-decorator-whose-helper-loops": (
        "def visit(f):\n    for shop in load():\n        with shop:\n            f()\n"
        "def scoped(f):\n    def inner():\n        visit(f)\n    return inner\n@scoped\n" + JOB + EVERY,
        '@locks.singleton("bill", every="5m")\n@scoped\ndef bill(',
    ),
    "for-each-row-that-a-handler-gets": (
        "def bill(shop):\n    WORK\ndef opened(row):\n    scheduler.add_job(bill, 'interval', minutes=5, args=[row.id])\nsignal.connect(opened)",
        "key=lambda shop: shop)",
    ),
    "a-managers-method-for-each-row": (
        "class Manager:\n    def plan(self):\n        for shop in load():\n"
        "            scheduler.add_job(self.bill, 'interval', minutes=5, args=[shop.id])\n"
        "    def bill(self, shop_id):\n        WORK\nManager().plan()",
        "key=lambda self, shop_id: shop_id)",
    ),
    "static-method": (
        "class Billing:\n    @staticmethod\n    def bill():\n        WORK\nscheduler.add_job(Billing.bill, 'interval', minutes=5)",
        '    @staticmethod\n    @locks.singleton("billing-bill", every="5m")\n    def bill():',
    ),
    "dotted-string": (
        JOB + "scheduler.add_job('app:bill', 'interval', minutes=5)",
        '@locks.singleton("bill", every="5m")\ndef bill():',
    ),
    "period-from-a-setting": (
        "import os\nMINUTES = int(os.getenv('MINUTES', '5'))\n" + JOB + "scheduler.add_job(bill, 'interval', minutes=MINUTES + 1)",
        '@locks.singleton("bill", every=(MINUTES + 1) * 60)\ndef bill():',
    ),
    "other-caller": (
        JOB + EVERY + CALLER,
        '\n\n\n@locks.singleton("bill", every="5m")\ndef locked_bill():\n    bill()\n\n\nscheduler.add_job(locked_bill,',
    ),
    "other-caller-of-a-decorated-job": (
        "@scheduler.scheduled_job('interval', hours=1)\n" + ASYNC_JOB + CALLER,
        "\n\n\nasync def bill():\n    WORK\n\n\n@scheduler.scheduled_job('interval', hours=1)\n"
        '@locks.singleton("bill", every="1h")\nasync def locked_bill():\n    await bill()\n',
    ),
    "other-caller-of-a-dotted-string": (
        JOB + "scheduler.add_job('app:bill', 'interval', minutes=5)" + CALLER,
        "def locked_bill():\n    bill()\n\n\nscheduler.add_job('app:locked_bill',",
    ),
    "made-async-by-a-decorator": (
        "def caught(f):\n    async def inner():\n        f()\n    return inner\n@caught\n" + JOB + EVERY + CALLER,
        "async def locked_bill():\n    await bill()",
    ),
    "given-a-session-by-a-decorator": (
        "def in_session(f):\n    def inner():\n        f(db)\n    return inner\n@in_session\ndef bill(session):\n    WORK\n" + EVERY + CALLER,
        "def locked_bill(*args, **kwargs):\n    bill(*args, **kwargs)",
    ),
    "a-decorated-method-with-a-caller": (
        "from oslo_service import periodic_task\nclass Manager(periodic_task.PeriodicTasks):\n"
        "    @periodic_task.periodic_task(spacing=60)\n    def bill(self, context):\n        WORK\n"
        "    def now(self):\n        self.bill(None)\n        self.run_periodic_tasks(None)",
        '\n\n    @periodic_task.periodic_task(spacing=60)\n    @locks.singleton("manager-bill", every="1m")\n'
        "    def locked_bill(self, context):\n        self.bill(context)\n",
    ),
    "through-the-projects-loop": (
        "def repeat(pause, work):\n    while True:\n        work()\n        time.sleep(pause)\n" + JOB
        + "def start(config):\n    repeat(config.interval_seconds, bill)",
        '    @locks.singleton("bill", every=config.interval_seconds)\n    def locked_bill():',
    ),
    "lambda": (
        "def bill(day):\n    WORK\nscheduler.add_job(lambda: bill(3), 'interval', minutes=5)",
        "def locked_bill():\n    return bill(3)\n\n\nscheduler.add_job(locked_bill,",
    ),
    "partial": (
        "from functools import partial\ndef bill(day=1):\n    WORK\nscheduler.add_job(partial(bill, 3), 'interval', minutes=5)" + CALLER,
        "def locked_bill(*args, **kwargs):\n    bill(*args, **kwargs)\n\n\nscheduler.add_job(partial(locked_bill, 3),",
    ),
    "registered-twice": (
        "def bill(region):\n    WORK\nscheduler.add_job(bill, 'interval', minutes=5, args=['eu'])\n"
        "scheduler.add_job(bill, 'interval', hours=1, args=['us'])",
        '@locks.singleton("bill-2", every="1h")\ndef locked_bill_2(region):\n    bill(region)',
    ),
    "decorated-twice": (
        "@scheduler.scheduled_job('cron', hour=1)\n@scheduler.scheduled_job('interval', hours=1)\n" + JOB,
        "@scheduler.scheduled_job('interval', hours=1)\n@locks.singleton(\"bill-2\", every=\"1h\")\ndef locked_bill_2():",
    ),
    "per-row": (
        "def bill(shop_id, dry=False):\n    WORK\nfor row in db.execute('SELECT id FROM shops'):\n"
        "    scheduler.add_job(bill, 'interval', minutes=5, args=[row[0]])",
        '@locks.singleton("bill", every="5m", key=lambda shop_id, dry=None: shop_id)',
    ),
    "per-object": (
        "def bill(shop):\n    WORK\nfor each in load():\n"
        "    scheduler.add_job(bill, 'interval', minutes=5, args=[each], id=f'bill-{each.slug}')",
        "key=lambda shop: shop.slug)",
    ),
    "per-call-of-a-helper": (
        "def bill(shop: int):\n    WORK\ndef plan(n):\n    scheduler.add_job(bill, 'interval', minutes=5, args=[n])\nplan(1)\nplan(2)",
        "key=lambda shop: shop)",
    ),
    "a-period-for-each-row": (
        "def bill(shop: str):\n    WORK\nfor name, minutes in db.execute('SELECT name, minutes FROM shops'):\n"
        "    scheduler.add_job(bill, 'interval', minutes=minutes, args=[name])",
        '    @locks.singleton("bill", every=minutes * 60, key=lambda shop: shop)\n    def locked_bill(shop):',
    ),
    "a-table-of-jobs": (
        JOB + "for job, minutes in [(bill, 5)]:\n    scheduler.add_job(job, 'interval', minutes=minutes)",
        '@locks.singleton("bill", every="5m")\ndef bill():',
    ),
    "inside-a-switch": (
        "import os\ndef bill():\n    if os.getenv('BILLING_ENABLED', '1') != '1':\n        return\n    WORK\n" + EVERY,
        '        return\n    with suppress(LockBusy, StoreError), locks.lock("bill", every="5m"):\n        WORK',
    ),
    "a-period-that-can-turn-it-off": (
        "import os\nM = int(os.getenv('M', '0'))\n" + JOB + "if M > 0:\n    scheduler.add_job(bill, 'interval', minutes=M)",
        'if M > 0:\n\n    @locks.singleton("bill", every=max(M * 60, 1))\n    def locked_bill():',
    ),
    "a-period-that-is-loaded-later": (
        "import os, dotenv\n" + JOB + "dotenv.load_dotenv()\nscheduler.add_job(bill, 'interval', minutes=int(os.getenv('M', '5')))",
        'load_dotenv()\n\n\n@locks.singleton("bill", every=int(os.getenv("M", "5")) * 60)',
    ),
    "a-period-by-getattr": (
        "class Settings:\n    HOURS = 1\nsettings = Settings()\n" + JOB
        + "def start():\n    hours = getattr(settings, 'HOURS', 1)\n    scheduler.add_job(bill, 'interval', hours=hours)\nstart()",
        '    @locks.singleton("bill", every=hours * 3600)',
    ),
    "a-choice-of-periods": (
        "import os\n" + JOB + "scheduler.add_job(bill, 'interval', minutes=1 if os.getenv('ENV') == 'dev' else 15)",
        'every=(1 if os.getenv("ENV") == "dev" else 15) * 60)',
    ),
    "a-period-from-a-getter": (
        "from lib import get_settings\n" + JOB + "def start():\n    scheduler.add_job(bill, 'interval', minutes=get_settings().minutes)\nstart()",
        '    @locks.singleton("bill", every=get_settings().minutes * 60)',
    ),
    "several-times-of-day": (
        JOB + "for minute in (0, 2):\n    scheduler.add_job(bill, 'cron', hour=9, minute=minute)\n",
        'lock_at_least_for="30s")',
    ),
    "a-list-of-times": (
        "import schedule\n" + JOB + "for at in ['09:00', '09:02']:\n    schedule.every().day.at(at).do(bill)\n"
        "while True:\n    schedule.run_pending()\n    time.sleep(1)",
        'lock_at_least_for="30s")',
    ),
    "a-pause-in-finally": (
        "while True:\n    try:\n        WORK\n    finally:\n        time.sleep(60)",
        'every="1m"):\n            WORK\n    finally:',
    ),
    "a-pause-with-jitter": (
        "import random\nwhile True:\n    WORK\n    time.sleep(60 + random.randint(0, 9))", "every=60):",
    ),
    "a-pause-that-each-pass-loads": (
        "def bill():\n    while True:\n        config = load_config()\n        WORK\n        time.sleep(config.pause)\nbill()",
        'load_config()\n        with suppress(LockBusy, StoreError), locks.lock("bill", every=config.pause):',
    ),
    "a-long-with": (
        "import os\ndef bill():\n    while True:\n        WORK\n        time.sleep(int(os.getenv('BILLING_PAUSE', '60')))\nbill()",
        'with (\n            suppress(LockBusy, StoreError),\n            locks.lock("bill", every=int(',
    ),
    "name-in-use": ("locks = {}\n" + JOB + EVERY, '@job_locks.singleton("bill", every="5m")'),
}  # fmt: skip


@pytest.mark.parametrize(("code", "expected"), LOCKED.values(), ids=LOCKED)
def test_the_lock_suits_the_job(tmp_path, code, expected):
    assert expected.replace("'", '"') in fixed(tmp_path, app(code.replace("'", '"')))["app.py"]


PER_SHOP = "for shop in load():\n    scheduler.add_job(%s, 'interval', minutes=5)"
SHOP_LOOP = "def bill(shop):\n    while True:\n        WORK\n        time.sleep(60)\n"
LEFT = {
    "generator": ("def bill():\n    WORK\n    yield\n" + EVERY, "generator"),
    "cancels-itself": ("def bill():\n    WORK\n    scheduler.remove_job('bill')\n" + EVERY, "cancels itself"),
    "objects-without-an-id": (
        "def bill(shop):\n    WORK\nfor shop in load():\n    scheduler.add_job(bill, 'interval', minutes=5, args=[shop])",
        "nothing shows what identifies one",
    ),
    "a-lambda-for-each": ("def bill(shop):\n    WORK\n" + PER_SHOP % "lambda shop=shop: bill(shop)", "starve"),
    "an-object-for-each": (
        "class Biller:\n    def __init__(self, shop): ...\n    def bill(self):\n        WORK\n" + PER_SHOP % "Biller(shop).bill",
        "starve",
    ),
    "twice-in-a-table": (
        JOB + "for job, minutes in [(bill, 5), (bill, 60)]:\n    scheduler.add_job(job, 'interval', minutes=minutes)",
        "by way of a variable",
    ),
    "a-table-of-periods": (
        "def bill(shop: str):\n    WORK\nfor name, minutes in [('a', 5), ('b', 60)]:\n"
        "    scheduler.add_job(bill, 'interval', minutes=minutes, args=[name])",
        "period that may differ",
    ),
    "behind-a-gate": ("import lib\n@lib.only_if_enabled\n" + JOB + EVERY + CALLER, "outside `@only_if_enabled`"),
    "in-a-process-pool": (
        "from apscheduler.executors.pool import ProcessPoolExecutor\nscheduler.add_executor(ProcessPoolExecutor())\n" + JOB
        + "def start(n):\n    scheduler.add_job(bill, 'interval', minutes=n)",
        "save by name",
    ),
    "syntax-error": (JOB + EVERY + "\nx = = 1", "syntax error"),
    "lambda-returns-a-coroutine": (ASYNC_JOB + "scheduler.add_job(lambda: bill(), 'interval', minutes=5)", "coroutine"),
    "unknown-period": (JOB + "scheduler.add_job(bill, 'interval', minutes=pick())", "period is not a constant"),
    "a-switch-for-each-shop": (
        SCOPED + "import os\n@scoped\ndef bill(shop):\n    if os.getenv('ENABLED', '1') != '1':\n        return\n    WORK\n" + EVERY,
        "opens with a switch",
    ),
    "wrapped-for-each-shop": (
        SCOPED + "def bill(shop):\n    WORK\nscheduler.add_job(scoped(bill), 'interval', minutes=5)", "`scoped` may call it",
    ),
    "retried-by-a-helper": (
        JOB + "def plan(f):\n    def run():\n        for attempt in range(3):\n            try:\n                return f()\n"
        "            except OSError:\n                pass\n    scheduler.add_job(run, 'interval', minutes=5)\nplan(bill)",
        "`plan` may call it",
    ),
    "a-mapped-loop": (SHOP_LOOP + "pool.map(bill, load())", "its own lock"),
    "a-loop-that-a-handler-starts": (
        SHOP_LOOP + "import threading\ndef opened(row):\n    threading.Thread(target=bill, args=(row.id,)).start()\nsignal.connect(opened)",
        "its own lock",
    ),
    "a-thread-for-each": (
        "import threading\nclass Biller(threading.Thread):\n    def run(self):\n        while True:\n            WORK\n"
        "            time.sleep(60)\ndef add(shop):\n    Biller(shop).start()\nfor shop in load():\n    add(shop)",
        "starve",
    ),
    "a-manager-for-each-region": (
        "class Manager:\n    def plan(self):\n        for shop in load():\n"
        "            scheduler.add_job(self.bill, 'interval', minutes=5, args=[shop.id])\n"
        "    def bill(self, shop_id):\n        WORK\nManager('eu').plan()\nManager('us').plan()",
        "several instances",
    ),
    "a-trigger-with-no-fields": (JOB + "from apscheduler.triggers.cron import CronTrigger\nscheduler.add_job(bill, CronTrigger())", "seconds apart"),
    "unknown-seconds": (JOB + "scheduler.add_job(bill, 'cron', second=pick())", "seconds apart"),
    "a-time-left-to-wait": (
        "def bill():\n    while True:\n        wait = config.due - now()\n        time.sleep(wait)\n        WORK\nbill()",
        "around one pass",
    ),
    "unknown-decorator": ("import lib\n@lib.magic\n" + JOB + EVERY + CALLER, "`@lib.magic` hides"),
    "result-is-used": (
        "def bill():\n    WORK\n    return 1\nscheduler.add_listener(lambda event: print(event.retval))\n" + EVERY,
        "uses its result",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("code", "reason"), LEFT.values(), ids=LEFT)
def test_what_cannot_be_locked_safely_is_left_with_the_reason(tmp_path, code, reason):
    assert reason in left(tmp_path, app(code))


@pytest.mark.parametrize("comment", ["per-node", "ignore[missing-lock]"])
def test_a_job_that_the_user_has_ruled_on_is_not_touched(tmp_path, comment):
    assert left(tmp_path, app(f"{JOB}{EVERY}  # schedlint: {comment}")) == "Nothing to fix.\n"


def test_an_unclear_job_is_locked_only_once_it_is_declared(tmp_path):
    code = "import lib\ndef bill():\n    lib.run()\n" + EVERY
    assert left(tmp_path / "unclear", app(code)) == "Nothing to fix.\n"
    assert "@locks.singleton" in fixed(tmp_path / "declared", app(f"{code}  # schedlint: singleton"))["app.py"]


def test_a_test_counts_as_a_caller(tmp_path):
    files = {"app.py": app(JOB + EVERY), "tests/test_app.py": "from app import bill\n"}
    assert "def locked_bill():" in fixed(tmp_path, files)["app.py"]


def test_callers_that_still_race_are_named(tmp_path):
    write(tmp_path, app(f"{JOB}bill()\n{EVERY}"))
    assert "still runs without the lock when called from app.py:14" in schedlint("fix", tmp_path, *STORE).out


def test_namesakes_get_different_locks(tmp_path):
    files = fixed(tmp_path, {"a/billing.py": app(JOB + EVERY), "b/billing.py": app(JOB + EVERY)})
    assert '"billing-bill"' in files["a/billing.py"]
    assert '"billing-bill-2"' in files["b/billing.py"]


def test_a_django_command_is_named_for_its_file(tmp_path):
    command = "class Command(BaseCommand):\n    def handle(self):\n        while True:\n            WORK\n            time.sleep(60)"
    path = "shop/management/commands/bill_orders.py"
    files = fixed(tmp_path, {path: app(f"from django.core.management import BaseCommand\n{command}")})
    assert '"command-bill-orders"' in files[path]


def test_a_long_name_is_cut_from_the_front(tmp_path):
    name = "_".join(["word"] * 20) + "_end"
    text = fixed(tmp_path, app((JOB + EVERY).replace("bill", name)))["app.py"]
    assert f'"{"word-" * 12}end"' in text


def test_one_pass_of_a_loop_is_locked_with_what_feeds_it_and_follows_from_it(tmp_path):
    code = """
        def bill(pause=60):
            while True:
                # Only those that are due.
                rows = db.execute("SELECT id FROM orders WHERE due").fetchall()
                done = db.executemany("INSERT INTO invoices VALUES (?)", rows)
                print(done)
                time.sleep(pause)
        bill()
    """
    expected = """
        while True:
            # Only those that are due.
            with suppress(LockBusy, StoreError), locks.lock("bill", every=pause):
                rows = db.execute("SELECT id FROM orders WHERE due").fetchall()
                done = db.executemany("INSERT INTO invoices VALUES (?)", rows)
                print(done)
            time.sleep(pause)
    """
    contains(fixed(tmp_path, app(code))["app.py"], expected, "    ")


def test_an_async_loop_does_not_block_on_the_store(tmp_path):
    code = """
        import asyncio
        async def bill():
            while True:
                await asyncio.sleep(60)
                try:
                    WORK
                except Exception:
                    await asyncio.sleep(5)
        asyncio.run(bill())
    """
    expected = """
        try:
            with suppress(LockBusy, StoreError):
                async with locks.lock("bill", every="1m"):
                    WORK
        except Exception:
    """
    contains(fixed(tmp_path, app(code))["app.py"], expected, " " * 8)


def test_a_loop_that_is_started_for_each_region_is_left(tmp_path):
    code = """
        import threading
        def bill(region):
            while True:
                WORK
                time.sleep(60)
        threading.Thread(target=bill, args=("eu",)).start()
        threading.Thread(target=bill, args=("us",)).start()
    """
    assert "each needs its own lock" in left(tmp_path, app(code))


def test_a_loop_whose_work_steers_it_is_left(tmp_path):
    code = """
        def bill():
            while True:  # schedlint: singleton
                done = WORK
                if done.rowcount > 100:
                    continue
                time.sleep(60)
        bill()
    """
    assert "decides whether the loop goes on" in left(tmp_path, app(code))
