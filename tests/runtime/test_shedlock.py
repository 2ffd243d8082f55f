"""A JVM on the real ShedLock and our runtime exclude each other.

The Redis cases need ShedLock's Jedis provider, which not every Maven mirror has: they run when
SHEDLOCK_REDIS_CLASSPATH names its jars. `test_redis_key_format` always runs.
"""

import os
import re
import shutil
import subprocess

import pytest

from tests.runtime.support import ROOT, can_take, kinds, seconds_left
from tests.servers import require, wait_until

REDIS_CLASSPATH = os.environ.get("SHEDLOCK_REDIS_CLASSPATH", "")


@pytest.fixture(scope="session")
def java_command(tmp_path_factory):
    require("javac", "default-jdk-headless")
    build = shutil.copytree(ROOT / "fixtures/shedlock-peer", tmp_path_factory.mktemp("java") / "peer")
    done = subprocess.run([require("mvn", "maven"), "-q", "-B", "compile"], cwd=build, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    classpath = os.pathsep.join(
        filter(None, [f"{build}/target/classes", f"{build}/target/dependency/*", REDIS_CLASSPATH])
    )
    # Not UTC, so that anything which leans on a local zone fails.
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xlog:disable", "-Duser.timezone=Asia/Shanghai"]
    return [require("java", "default-jdk-headless"), *options, "-cp", classpath, "Peer"]


@pytest.fixture(params=["postgresql", "mariadb", *(["redis"] if REDIS_CLASSPATH else [])])
def database(request, new_database):
    return new_database(request.param)


@pytest.fixture
def locks(database, new_locks):
    locks = new_locks(database.url)
    assert can_take(locks, "creates-the-table")
    return locks


class Jvm:
    def __init__(self, process):
        self.process = process

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def answer(self):
        return self.process.stdout.readline().strip()

    def __call__(self, line):
        self.send(line)
        return self.answer()


@pytest.fixture
def java(java_command, database, locks):
    url = database.url
    if database.kind != "redis":
        url = re.sub(r"\w+://(\w+)@(.*)", rf"jdbc:{database.kind}://\2?user=\1", url)
    with subprocess.Popen([*java_command, url], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Jvm(process)
        process.kill()


def test_each_side_excludes_the_other(java, locks):
    assert java("lock job 600000 0") == "won"
    assert not can_take(locks, "job")
    with locks.manual():
        assert locks.singleton("other")(lambda: 1)() == 1
    assert 540 < seconds_left(locks, "job") <= 600.001
    assert java("unlock") == "done"

    with locks.lock("job"):
        assert java("lock job 600000 0") == "refused"
    wait_until(lambda: java("lock job 600000 300000") == "won", seconds=1)
    assert java("unlock") == "done"
    assert not can_take(locks, "job"), "we honour its hold"

    assert can_take(locks, "ours", lock_at_least_for="5m")
    assert java("lock ours 600000 0") == "refused", "it honours our hold"

    assert java("lock crashed 50 0") == "won"
    wait_until(lambda: can_take(locks, "crashed"))


def test_a_mixed_group_never_overlaps(java, database, replicas, tmp_path):
    journal = tmp_path / "journal"
    journal.touch()
    group = replicas(2, database.url, "race", 60, journal)
    assert java("lock warm-up 1000 0") == "won"
    java.send(f"race job 60 {journal}")
    for replica in group:
        replica.say()
    assert [java.answer(), *(replica.hear() for replica in group)] == ["done", 0, 0]
    text = journal.read_text()
    assert re.fullmatch(r"(?:\+(\w+)\n-\1\n){180}", text)
    assert "-java\n+python" in text
    assert "-python\n+java" in text


def test_redis_key_format(new_database, new_locks, events):
    """Against the commands that ShedLock's Redis providers send."""
    database = new_database("redis")
    locks, key = new_locks(database.url, key_prefix="job-lock:prod"), "job-lock:prod:job"
    theirs = "ADDED:2026-01-01T00:00:00.000Z@jvm:7f0c"
    with database.connect() as client:
        with locks.lock("job"):
            assert re.fullmatch(r"ADDED:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z@.+:\w+", client.get(key))
            assert not client.set(key, theirs, nx=True, px=60_000)
            client.set(key, theirs, xx=True, px=60_000)  # A late JVM without safeUpdate.
        assert client.get(key) == theirs
        assert not can_take(locks, "job")
    assert kinds(events) == ["acquired", "lease-lost", "finished", "skipped"]
