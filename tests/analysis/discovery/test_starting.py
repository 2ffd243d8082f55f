import pytest

from schedlint.analysis import discovery
from schedlint.analysis.project import build_index
from schedlint.analysis.starts import start_routes, starts_of
from schedlint.model import Settings
from tests.analysis.discovery.finding import only
from tests.projects import write

JOBS = """
from apscheduler.schedulers.background import BackgroundScheduler
clock = BackgroundScheduler()
@clock.scheduled_job("interval", hours=1)
def sync(): ...
"""
REPEAT = "from fastapi_utils.tasks import repeat_every\n{}\n@repeat_every(seconds=5)\nasync def sync(): ...\n{}"
DISCORD = "from discord.ext import tasks\nclass Cog:\n    @tasks.loop(hours=1)\n    async def sync(self): ...\n"


@pytest.mark.parametrize(
    "files",
    [
        {"jobs.py": JOBS, "main.py": "from jobs import clock\nprint(clock.get_jobs())"},
        {"app.py": REPEAT.format("", "")},
        {"app.py": DISCORD},
        {"app.py": "import schedule\nschedule.every().hour.do(sync)"},
    ],
)
def test_never_started(tmp_path, files):
    assert only(tmp_path, files).never_started is not None


@pytest.mark.parametrize(
    "files",
    [
        {"jobs.py": JOBS, "main.py": "from jobs import clock as c\nc.start()"},
        {"jobs.py": JOBS, "main.py": "import jobs\napp.add_event_handler('startup', jobs.clock.start)"},
        {"jobs.py": JOBS, "main.py": "from jobs import clock\nrun_services([clock])"},
        {"jobs.py": JOBS + "def get():\n    return clock"},
        {"jobs.py": JOBS, "Procfile": "clock: python -c 'import jobs; jobs.clock.start()'"},
        {"app.py": REPEAT.format("@app.on_event('startup')", "")},
        {"app.py": REPEAT.format("", "app = FastAPI(on_startup=[sync])")},
        {"app.py": DISCORD + "    def __init__(self):\n        self.sync.start()"},
        {"app.py": "import schedule\nschedule.every().hour.do(sync)", "run.py": "from schedule import run_pending"},
    ],
)
def test_a_start_that_may_exist_is_not_denied(tmp_path, files):
    assert only(tmp_path, files).never_started is None


def phases(root, files):
    index = build_index(Settings(root=write(root, files)))
    (job,) = discovery.discover(index, {})
    return [(start.span.path, start.phase) for start in starts_of(start_routes(index, job))]


@pytest.mark.parametrize(
    ("code", "phase"),
    [
        ("clock.start()", "import"),
        ("def main():\n    clock.start()\nif __name__ == '__main__':\n    main()", "main"),
        ("async def life(app):\n    clock.start()\n    yield\napp = FastAPI(lifespan=life)", "worker"),
        ("@app.on_event('startup')\ndef go():\n    clock.start()", "worker"),
        ("app.add_event_handler('startup', clock.start)", "worker"),
        ("def post_fork(server, worker):\n    clock.start()", "worker"),
        ("def when_ready(server):\n    clock.start()", "master"),
        ("class Shop(AppConfig):\n    def ready(self):\n        clock.start()", "import"),
        ("class Command(BaseCommand):\n    def handle(self):\n        clock.start()", "main"),
        ("@app.post('/start')\ndef go():\n    clock.start()", "request"),
        ("def serve():\n    clock.start()", "main"),
        ("def other():\n    clock.start()", "unknown"),
    ],
)
def test_phases(tmp_path, code, phase):
    files = {"jobs.py": JOBS, "run.py": f"from jobs import clock\n{code}", "pyproject.toml": "shop = 'run:serve'"}
    assert phases(tmp_path, files) == [("run.py", phase)]


def test_a_job_that_only_requests_add_starts_with_them(tmp_path):
    code = """
        from apscheduler.schedulers.background import BackgroundScheduler
        scheduler = BackgroundScheduler()
        scheduler.start()
        @app.post("/watch")
        def watch():
            scheduler.add_job(sync, "interval", hours=1)
    """
    assert phases(tmp_path, code) == [("app.py", "request")]


def test_each_scheduler_has_its_own_start(tmp_path):
    other = "from apscheduler.schedulers.blocking import BlockingScheduler\nscheduler = BlockingScheduler()\n"
    files = {"jobs.py": JOBS + "clock.start()", "other.py": other + "scheduler.start()"}
    assert phases(tmp_path, files) == [("jobs.py", "import")]


def test_a_thread_starts_where_its_class_is_used(tmp_path):
    thread = """
        import threading, time
        class Sweeper(threading.Thread):
            def run(self):
                while True:
                    sweep()
                    time.sleep(60)
    """
    files = {
        "sweeper.py": thread,
        "conf.py": "from sweeper import Sweeper\ndef post_fork(s, w):\n    Sweeper().start()",
    }
    assert phases(tmp_path, files) == [("conf.py", "worker")]
