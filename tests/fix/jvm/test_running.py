"""Real Spring Boot applications, built with Maven and run on real stores."""

import shutil
import subprocess
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.command_line import schedlint
from tests.servers import HOST, require, wait_until

FIXTURES = Path(__file__).parents[3] / "fixtures/fix-jvm"
SMALL_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx400m"]
TICK_S = 4
PATIENCE_S = 240


def copy_of(name, tmp_path):
    return shutil.copytree(FIXTURES / name, tmp_path / name)


def fix(project):
    result = schedlint("fix", project)
    assert result.status == 0 and "Fixed 1 job" in result.out, result
    assert "Nothing to fix" in schedlint("fix", project).out
    rules = {finding["rule"] for finding in schedlint("check", "--format", "json", project).json["findings"]}
    assert not {rule for rule in rules if "lock" in rule or "hold" in rule}


def build(project, monkeypatch):
    require("javac", "default-jdk-headless")
    monkeypatch.setenv("MAVEN_OPTS", " ".join(SMALL_JVM))
    command = [require("mvn", "maven"), "-q", "-B", "-Dmaven.test.skip=true", "package"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (jar,) = project.glob("target/*.jar")
    moved = shutil.move(jar, project.parent / "application.jar")
    shutil.rmtree(project / "target")
    return moved


@contextmanager
def running(jar, count, *settings):
    """Gives the logs of the processes, once all have started."""
    logs = [Path(f"{jar}.{number}.log") for number in range(count)]
    with ExitStack() as stack:
        processes = []
        for log in logs:
            command = [require("java", "default-jdk-headless"), *SMALL_JVM, "-jar", jar, *settings]
            process = subprocess.Popen(command, stdout=stack.enter_context(log.open("w")), stderr=subprocess.STDOUT)
            stack.callback(process.wait)
            stack.callback(process.kill)
            processes.append(process)

        def have_started():
            assert all(process.poll() is None for process in processes), [log.read_text() for log in logs]
            return all("Started Shop" in log.read_text() for log in logs)

        wait_until(have_started, "the applications to start", PATIENCE_S)
        yield logs


class Database:
    def __init__(self, server, scheme, user):
        self.server = server
        self.name = server.new_database().rpartition("/")[2]
        url = f"jdbc:{scheme}://{HOST}:{server.port}/{self.name}"
        self.settings = [f"--spring.datasource.url={url}", f"--spring.datasource.username={user}"]

    def column(self, query):
        return [row[0] for row in self.server.sql(query, self.name)]

    def runs_per_tick(self, ticks):
        """For whole ticks from now on. Each run writes one invoice."""

        def counts():
            return Counter(int(each.timestamp() // TICK_S) for each in self.column("SELECT made_at FROM invoice"))

        first = max(wait_until(counts, "a first run", PATIENCE_S)) + 1
        wait_until(lambda: len([tick for tick in counts() if tick >= first]) > ticks, "more runs", PATIENCE_S)
        return [count for tick, count in sorted(counts().items()) if tick >= first][:ticks]


def refreshes(logs):
    return [log.read_text().count("refreshed") for log in logs]


def test_three_processes_bill_once_and_each_still_refreshes(tmp_path, postgresql, monkeypatch):
    project, database = copy_of("java-postgres", tmp_path), Database(postgresql, "postgresql", "postgres")
    with running(build(project, monkeypatch), 3, *database.settings):
        assert max(database.runs_per_tick(2)) >= 3
    fix(project)
    with running(build(project, monkeypatch), 3, *database.settings) as logs:
        earlier = refreshes(logs)
        database.server.sql("DELETE FROM invoice", database.name)
        # A process that a busy machine stalls for longer than the hold may repeat one tick.
        assert sorted(database.runs_per_tick(3))[:2] == [1, 1]
        assert all(now > then + 3 for now, then in zip(refreshes(logs), earlier, strict=True))
        assert not any("ERROR" in log.read_text() for log in logs)
    assert database.column("SELECT name FROM shedlock") == ["jobs-bill"]


def assert_bills_under_the_lock(jar, database):
    with running(jar, 1, *database.settings):
        wait_until(lambda: database.column("SELECT member FROM invoice"), "a run", PATIENCE_S)
    assert database.column("SELECT name FROM shedlock") == ["jobs-bill"]


def test_kotlin_on_boot_4_with_liquibase(tmp_path, postgresql, monkeypatch):
    fix(project := copy_of("kotlin-liquibase", tmp_path))
    assert_bills_under_the_lock(build(project, monkeypatch), Database(postgresql, "postgresql", "postgres"))


def test_boot_2_with_a_schema_script(tmp_path, mariadb, monkeypatch):
    fix(project := copy_of("boot2-mariadb", tmp_path))
    assert_bills_under_the_lock(build(project, monkeypatch), Database(mariadb, "mariadb", "root"))


def test_redis(tmp_path, redis_server, monkeypatch):
    fix(project := copy_of("boot2-redis", tmp_path))
    number = redis_server.new_database().rpartition("/")[2]
    settings = [
        f"--spring.redis.{each}" for each in (f"host={HOST}", f"port={redis_server.port}", f"database={number}")
    ]
    with running(build(project, monkeypatch), 1, *settings), redis_server.connect(number) as client:
        wait_until(lambda: client.llen("invoices"), "a run", PATIENCE_S)
        assert client.keys("job-lock:*") == ['job-lock:café "shop":jobs-bill']
