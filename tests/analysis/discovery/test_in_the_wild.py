"""Shapes from real applications: jobs that are easy to miss, and look-alikes that are not jobs."""

import pytest

from tests.projects import analysed, only_job


def test_a_decorator_that_is_handed_the_schedule(tmp_path):
    files = {
        "clock.py": """
            import schedule
            class Clock:
                def add(self, job):
                    def register(function):
                        job.do(self.pool.submit, function)
                    return register
            clock = Clock()
        """,
        "app.py": "from schedule import every\nfrom clock import clock\n@clock.add(every(2).hours)\ndef tidy(): ...",
    }
    job = only_job(tmp_path, files)
    assert (job.id, job.schedule.period_s) == ("app.py::tidy", 7200)


@pytest.mark.parametrize(
    ("loop", "jobs"),
    [
        ("while not is_running():\n        check()\n        time.sleep(5)", 0),
        ("while max_runs is None or runs < max_runs:\n        check()\n        time.sleep(5)", 1),
        ("while max_tries is None or tries < max_tries:\n        check()\n        time.sleep(5)", 0),
        ("while self.watching and not self.stop.is_set():\n        check()\n        time.sleep(5)", 1),
        ("while settings.app_running:\n        check()\n        time.sleep(5)", 1),
        ("while True:\n        elapsed = check()\n        if elapsed < 60:\n            time.sleep(60 - elapsed)", 1),
    ],
)
def test_loops(tmp_path, loop, jobs):
    assert len(analysed(tmp_path, f"import time\ndef main():\n    {loop}\n").jobs) == jobs


@pytest.mark.parametrize(("body", "jobs"), [("if (api.done(id)) futures.get(id).cancel(true);", 0), ("api.tidy();", 1)])
def test_a_task_that_polls_until_done(tmp_path, body, jobs):
    source = """
        import java.util.concurrent.*;
        class Watcher {
            ScheduledExecutorService pool;
            void watch(String id) {
                futures.put(id, pool.scheduleWithFixedDelay(() -> { %s }, 0, 2, TimeUnit.SECONDS));
            }
        }
    """
    assert len(analysed(tmp_path, {"Watcher.java": source % body}).jobs) == jobs


def test_a_schedulers_subclass_is_no_job(tmp_path):
    source = """
        import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
        class Traced extends ThreadPoolTaskScheduler {
            public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long period) {
                return super.scheduleAtFixedRate(new Wrapped(task), period);
            }
            static class Wrapped implements Runnable { public void run() {} }
        }
    """
    assert analysed(tmp_path, {"Traced.java": source}).jobs == ()


def test_a_loop_that_runs_its_parameter_through_a_helper(tmp_path):
    source = """
        import asyncio
        async def repeat(func, gap):
            while True:
                await asyncio.sleep(gap)
                await run_either_kind(func)
        def tidy(): ...
        asyncio.create_task(repeat(tidy, 30))
    """
    job = only_job(tmp_path, source)
    assert (job.target, job.schedule.period_s) == ("tidy", 30)


def test_a_loop_that_serves_one_run(tmp_path):
    source = """
        import asyncio
        def watch(run_id):
            async def renew():
                while True:
                    await runs.touch(run_id)
                    await asyncio.sleep(30)
            return asyncio.create_task(renew())
    """
    assert analysed(tmp_path, source).jobs == ()


def test_a_trigger_known_only_by_its_type_has_no_period(tmp_path):
    source = """
        from apscheduler.schedulers.background import BackgroundScheduler
        from apscheduler.triggers.cron import CronTrigger
        def trigger_of(row) -> CronTrigger:
            return row.trigger
        def tidy(): ...
        BackgroundScheduler().add_job(tidy, trigger_of(load()))
    """
    assert only_job(tmp_path, source).schedule.period_s is None


def test_a_scheduler_with_a_mixin_that_overrides_its_method(tmp_path):
    source = """
        from apscheduler.schedulers.background import BackgroundScheduler
        class Patient:
            def add_job(self, func, trigger=None, **options):
                return super().add_job(func, trigger=trigger, misfire_grace_time=60, **options)
        class Clock(Patient, BackgroundScheduler): ...
        def tidy(): ...
        clock = Clock()
        clock.add_job(func=tidy, trigger="interval", seconds=30)
        clock.start()
    """
    job = only_job(tmp_path, source)
    assert (job.target, job.schedule.period_s, job.never_started) == ("tidy", 30, None)


def test_a_base_class_that_schedules_what_each_subclass_gives_it(tmp_path):
    source = """
        from rq_scheduler import Scheduler
        scheduler = Scheduler()
        class Periodic:
            def __init__(self, func, cron):
                self.func, self.cron = func, cron
            def schedule(self):
                scheduler.cron(self.cron, func=self.func)
        def tidy(): ...
        class Tidy(Periodic):
            def __init__(self):
                super().__init__(tidy, "*/30 * * * *")
    """
    job = only_job(tmp_path, source)
    assert (job.target, job.schedule.period_s) == ("tidy", 1800)
