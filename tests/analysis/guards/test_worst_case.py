import pytest

from tests.analysis.guards.support import job_of, verdict

CELERY = """
    from celery import Celery
    app = Celery()
    app.conf.beat_schedule = {"a": {"task": "app.job", "schedule": 600}}  # in place of add_job
    @app.task(time_limit=%d)
    def job():
        if store.set("a", 1, nx=True, ex=120):
            subprocess.run(["render"], timeout=900)
            store.delete("a")
"""


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        ("time.sleep(90)", 90),
        ("time.sleep(30); time.sleep(40)", 70),
        ("for _ in range(60): time.sleep(10)", 600),
        ("time.sleep(30) if work() else time.sleep(40)", 40),
        ("subprocess.run(['render'], timeout=2400)", 2400),
        ("await asyncio.wait_for(work(), 300)", 300),
        ("requests.get('https://example.com', timeout=600)", 600),
        ("requests.get('https://example.com', timeout=60)", None),
        ("time.sleep(float(os.environ['PAUSE']))", None),
    ],
)
def test_time_under_the_lock(tmp_path, line, seconds):
    code = f"""
        async def job():
            time.sleep(5000)
            if store.set("a", 1, nx=True, ex=60):
                work()
                {line}
    """
    worst = job_of(tmp_path, code).worst_case
    assert (worst and worst.seconds) == seconds


@pytest.mark.parametrize(("limit", "expected"), [(100, "lock"), (3000, "lock unsafe_release")])
def test_a_tasks_time_limit_bounds_the_run(tmp_path, limit, expected):
    job = job_of(tmp_path, CELERY % limit)
    assert (job.worst_case.seconds, verdict(job)) == (limit, expected)


def test_a_loops_own_sleep_is_its_period(tmp_path):
    code = """
        def job():
            while True:
                if store.set("a", 1, nx=True, ex=270):
                    work()
                time.sleep(300)
        threading.Thread(target=job).start()  # in place of add_job
    """
    job = job_of(tmp_path, code)
    assert (job.worst_case, verdict(job), job.guard.hold.seconds) == (None, "lock", 270)
