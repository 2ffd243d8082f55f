"""Starters, run or compiled by their platforms; and translated schedules, by their fire times."""

import os
import random
import shlex
import signal
import subprocess
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise, takewhile
from types import SimpleNamespace

import pytest
import yaml
from apscheduler.triggers.cron import CronTrigger
from celery.schedules import crontab
from croniter import croniter
from cronsim import CronSim

from schedlint.advise import schedules
from schedlint.analysis import cron
from schedlint.analysis.cron_dialects import DIALECTS
from schedlint.model import Schedule
from schedlint.runtime import Locks, by_hash, testing
from tests.advise.plans import CONFIG, FIXTURES, advise, app, environment, listings, save, section, shell, words
from tests.command_line import write
from tests.servers import require, wait_until

START, TICKS = datetime(2025, 1, 1, 0, 0, 1, tzinfo=UTC), 25
PROJECT = {
    "requirements.txt": "psycopg\nredis",
    "work/__init__.py": "",
    "work/marks.py": """
        def often():  # schedlint: singleton
            open("often", "w").close()

        async def awaited():  # schedlint: singleton
            open("awaited", "w").close()

        def nightly():  # schedlint: singleton
            open("nightly", "w").close()

        def for_tenant(tenant):  # schedlint: singleton
            pass
    """,
    "work/app.py": """
        from apscheduler.schedulers.asyncio import AsyncIOScheduler
        from work import marks

        scheduler = AsyncIOScheduler()
        scheduler.add_job(marks.often, "interval", seconds=1)
        scheduler.add_job(marks.awaited, "interval", seconds=1)
        scheduler.add_job(marks.nightly, "cron", hour=2, day_of_week="0-4", timezone="Europe/Oslo")
        scheduler.add_job(marks.for_tenant, "interval", hours=1, args=[1])
        scheduler.start()
    """,
}
SPRING = """
    package shop;

    import org.springframework.scheduling.annotation.*;
    import org.springframework.stereotype.Component;

    @Component
    @EnableScheduling
    public class Jobs {
        // schedlint: singleton
        @Scheduled(cron = "0 30 2 * * MON-FRI", zone = "Europe/Oslo")
        public void bill() {}

        // schedlint: singleton
        @Scheduled(fixedDelay = 90000)
        public void poll() {}
    }
"""


@contextmanager
def running(commands, root, env):
    with open(root / "log", "w") as log:
        options = {"cwd": root, "env": env, "stdout": log, "stderr": log, "start_new_session": True}
        processes = [subprocess.Popen(shlex.split(command), **options) for command in commands]
    try:
        yield processes
    finally:
        for process in processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.mark.parametrize("platform", ["process", "redbeat", "procrastinate"])
def test_a_python_starter_runs_the_jobs(tmp_path, platform, postgresql, redis_server):
    starter = section(advise(write(tmp_path, CONFIG | PROJECT), "--platform", platform), "starter")
    assert "`for_tenant`" in words(starter).partition("by hand")[2]
    save(tmp_path, starter)
    env = environment(LOCK_STORE_URL=postgresql.new_database(), REDIS_URL=redis_server.new_database(), C_FORCE_ROOT="1")
    commands = [line for each in listings(starter, "sh") for line in each["text"].split("\n")[1:]]
    if platform == "procrastinate":
        shell(commands.pop(0), tmp_path, env)
    with running(commands or ["python clock.py"], tmp_path, env) as processes:

        def has_run():
            assert all(each.poll() is None for each in processes), (tmp_path / "log").read_text()
            return (tmp_path / "often").exists() and (tmp_path / "awaited").exists()

        wait_until(has_run, "both jobs", 90)


def test_a_cronjob_runs_its_job_in_its_zone_and_leaves_out_those_that_are_too_fast(tmp_path):
    starter = section(advise(write(tmp_path, CONFIG | PROJECT), "--platform", "cronjob"), "starter")
    (spec,) = [each["spec"] for each in yaml.safe_load_all(listings(starter, "yaml")[0]["text"])]
    assert (spec["schedule"], spec["timeZone"]) == ("0 2 * * 1-5", "Europe/Oslo")
    shell(
        shlex.join(spec["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["command"]), tmp_path, environment()
    )
    assert (tmp_path / "nightly").exists()
    assert "`often` and `awaited`" in words(starter).partition("Left out")[2]


def test_the_sketch_of_a_sharded_run_handles_each_row_once_a_day(tmp_path):
    body = """
    @scheduler.scheduled_job("cron", hour=2)
    def rate():
        for (member,) in db.execute("SELECT id FROM member").fetchall():
            db.execute("INSERT INTO rating VALUES (%s)", [member])
    """
    plan, handled = advise(app(tmp_path, body)), []
    assert plan["jobs"][0]["rungs"] == ["lock", "shard"]
    rows = [SimpleNamespace(id=number) for number in range(20)]
    locks = Locks(f"sqlite:///{tmp_path}/locks.db")
    names = {"locks": locks, "by_hash": by_hash, "ROWS_DUE": lambda day: rows, "HANDLE": handled.append}
    exec(listings(section(plan, "jobs"), "python")[0]["text"], names)
    with testing.without_store():  # With a store, a mistake in the sketch would be retried for minutes.
        names["run_rate"](date(2026, 3, 1))
    names["run_rate"](date(2026, 3, 2))
    names["run_rate"](date(2026, 3, 2))
    locks.close()
    assert sorted(row.id for row in handled) == sorted([*range(20)] * 2)


def samples():
    """Schedules as the analysis makes them."""
    rng = random.Random(8)
    choices = [
        ["0"] * 6 + ["30", "*/20"],
        ["0", "0", "15", "*/15", "*/45", "5,35", "10-12", "*"],
        ["*", "2", "0", "*/6", "9-17", "3,22"],
        ["*"] * 7 + ["1", "15,28", "L", "1-7", "*/10"],
        ["*"] * 5 + ["3", "1,7", "*/3"],
        ["*"] * 6 + ["0", "6", "1-5", "0,6", "5-6", "5L", "1#2", "0L", "0#1"],
    ]
    parsed = (cron.from_expression(" ".join(map(rng.choice, choices)), DIALECTS["cronsim"]) for _ in range(120))
    return [Schedule(each.shortest_gap, True, each.expression) for each in parsed if each and each.expression]


def expected(schedule):
    return [int(time.timestamp()) for time in islice(CronSim(schedule.cron, START), TICKS)]


def by_croniter(text):
    ticks = croniter(text, START)
    return [int(ticks.get_next(float)) for _ in range(TICKS)]


def by_stepping(step):
    times = [START]
    for _ in range(TICKS):
        times.append(step(times[-1]))
    return [int(time.timestamp()) for time in times[1:]]


def by_apscheduler(text):
    trigger = eval(text, {"CronTrigger": CronTrigger})
    return by_stepping(lambda time: trigger.get_next_fire_time(None, time + timedelta(seconds=1)))


def by_celery(text):
    schedule = eval(text, {"crontab": crontab})

    def step(time):
        schedule.nowfun = lambda: time
        return time + schedule.remaining_estimate(time)

    return by_stepping(step)


@pytest.mark.parametrize(
    ("translate", "fire"),
    [
        (schedules.for_unix, by_croniter),
        (schedules.for_procrastinate, by_croniter),
        (schedules.for_apscheduler, by_apscheduler),
        (schedules.for_celery, by_celery),
    ],
)
def test_a_translated_schedule_fires_at_the_same_times(translate, fire):
    translated = [(schedule, text) for schedule in samples() if (text := translate(schedule))]
    assert len(translated) > 40
    assert [text for schedule, text in translated if fire(text) != expected(schedule)] == []


@pytest.mark.parametrize("period", [1, 20, 45, 60, 420, 900, 5400, 21600, 25200, 86400, 604800])
def test_an_interval_becomes_cron_only_if_every_gap_is_kept(period):
    text = schedules.for_procrastinate(Schedule(period, aligned=False))
    if period in (45, 420, 5400, 25200):
        assert text is None
    else:
        assert {later - earlier for earlier, later in pairwise(by_croniter(text))} == {period}


def test_the_longest_gap_is_that_of_the_real_ticks():
    every_month = [each for each in samples() if each.period_s >= 3600 and each.cron.split()[4] == "*"]
    assert len(every_month) > 10
    for schedule in every_month:
        times = takewhile(lambda time: time.year < 2027, CronSim(schedule.cron, datetime(2024, 1, 1)))
        longest = max(later - earlier for earlier, later in pairwise(islice(times, 3000)))
        assert schedules.longest_gap(schedule) == longest.total_seconds(), schedule.cron


def test_jvm_starters_compile_and_their_schedules_fire_at_the_same_times(tmp_path):
    javac, java = (require(program, "default-jdk-headless") for program in ("javac", "java"))
    oracle = FIXTURES / "advise/jvm-platforms"
    maven = [require("mvn", "maven"), "-q", "-B", "-f", oracle / "pom.xml", f"-Dmdep.outputFile={tmp_path}/classpath"]
    subprocess.run([*maven, "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"], check=True)
    classpath = os.pathsep.join([str(tmp_path), (tmp_path / "classpath").read_text()])
    translators = {
        "db-scheduler": schedules.for_spring,
        "jobrunr": schedules.for_jobrunr,
        "quartz": schedules.for_quartz,
    }
    for number, platform in enumerate(translators):
        source = {f"src/main/java/shop{number}/Jobs.java": SPRING.replace("shop", f"shop{number}")}
        root = write(tmp_path / platform, CONFIG | source)
        starter = section(advise(root, "--platform", platform), "starter")
        assert all(text in listings(starter, "java")[0]["text"] for text in ("bill()", "poll()", "Europe/Oslo", "(90)"))
        save(root, starter)
    sources = [oracle / "FireTimes.java", *tmp_path.glob("**/*.java")]
    subprocess.run([javac, "-J-XX:TieredStopAtLevel=1", "-cp", classpath, "-d", tmp_path, *sources], check=True)

    asked = [(name, each, text) for name, write_ in translators.items() for each in samples() if (text := write_(each))]
    command = [java, "-XX:TieredStopAtLevel=1", "-Xlog:disable", "-cp", classpath, "FireTimes"]
    lines = "".join(f"{name}\t{text}\n" for name, _, text in asked)
    done = subprocess.run(
        [*command, f"{START.timestamp():.0f}", str(TICKS)], input=lines, capture_output=True, text=True
    )
    answers = [list(map(int, line.split())) for line in done.stdout.splitlines()]
    assert len(asked) > 200
    assert [(name, text) for (name, each, text), got in zip(asked, answers, strict=True) if got != expected(each)] == []
