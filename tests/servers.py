"""Real PostgreSQL, PgBouncer, MariaDB and Redis servers on loopback, from Debian's packages, as root or not.

Use the fixtures in conftest.py, or `with Redis() as server:` for one that a test may damage.
`server.new_database()` gives the URL of an empty database.
"""

import glob
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

HOST = "127.0.0.1"


def require(program, package):
    """The path of a program. Without it the test is skipped, but in CI it fails."""
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    if path := shutil.which(program, path=os.pathsep.join(folders)):
        return path
    return unavailable(f"{program} is missing: install the Debian package {package}")


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def wait_until(condition, what="the condition", seconds=30):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.01)
    return value


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self.process = None
        self._numbers = itertools.count(1)
        # PostgreSQL and PgBouncer refuse to run as root.
        nobody = pwd.getpwnam("nobody")
        self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}

    def __enter__(self):
        # Not under pytest's folder, which another user cannot enter and whose path is too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="schedlint-"))
        try:
            if self._user:
                os.chown(self.folder, self._user["user"], self._user["group"])
            self.install()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def install(self):
        pass

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        with open(self.folder / "output", "ab") as output:
            self.process = subprocess.Popen(self.command(), cwd=self.folder, stdout=output, stderr=output, **self._user)
        wait_until(self._is_up, f"{type(self).__name__} to start", 60)

    def _is_up(self):
        assert self.process.poll() is None, (self.folder / "output").read_text()
        try:
            self.ping()
        except ImportError:
            raise
        except Exception:
            return False
        return True

    def stop(self):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    def restart(self):
        self.stop()
        self.start()


class SqlServer(Server):
    def ping(self):
        self.sql("SELECT 1")

    def sql(self, statement, database=None):
        """Run a statement as the superuser and return its rows."""
        with closing(self.connect(database)) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name)


class PostgreSql(SqlServer):
    """The superuser `postgres` is trusted; any other role needs its password."""

    stop_signal = signal.SIGINT

    def install(self):
        self.run(require("initdb", "postgresql"), "-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "-N")
        rules = f"local all all trust\nhost all postgres {HOST}/32 trust\nhost all all {HOST}/32 scram-sha-256\n"
        (self.folder / "data/pg_hba.conf").write_text(rules)

    def command(self):
        program = require("postgres", "postgresql")
        return [program, "-D", "data", "-p", str(self.port), "-h", HOST, "-k", self.folder, "-F"]

    def url(self, database="postgres"):
        return f"postgresql://postgres@{HOST}:{self.port}/{database}"

    def connect(self, database=None):
        import psycopg

        return psycopg.connect(self.url(database or "postgres"), autocommit=True, prepare_threshold=None)


class PgBouncer(PostgreSql):
    """In transaction mode, before every database of `backend`."""

    def __init__(self, backend):
        super().__init__()
        self.backend = backend
        self._numbers = backend._numbers

    def install(self):
        (self.folder / "users").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={self.backend.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\nserver_idle_timeout = 5\n"
        )

    def command(self):
        return [require("pgbouncer", "pgbouncer"), "pgbouncer.ini"]

    stop_signal = signal.SIGQUIT


class MariaDb(SqlServer):
    def _options(self):
        small = ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        return ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", *small]

    def install(self):
        program = require("mariadb-install-db", "mariadb-server")
        self.run(program, *self._options(), "--auth-root-authentication-method=normal", "--skip-test-db")

    def command(self):
        address = [f"--port={self.port}", f"--bind-address={HOST}", f"--socket={self.folder}/socket"]
        return [require("mariadbd", "mariadb-server"), *self._options(), *address, "--skip-name-resolve"]

    def url(self, database="mysql"):
        return f"mysql://root@{HOST}:{self.port}/{database}"

    def connect(self, database=None):
        import pymysql

        return pymysql.connect(host=HOST, port=self.port, user="root", database=database, autocommit=True)


class Redis(Server):
    """`options` are further arguments of redis-server. It keeps its data over a restart."""

    def __init__(self, *options):
        super().__init__()
        self.options = options

    def command(self):
        address = ["--port", str(self.port), "--bind", HOST, "--unixsocket", f"{self.folder}/socket"]
        data = ["--save", "", "--appendonly", "yes", "--appendfsync", "no", "--databases", "4096"]
        return [require("redis-server", "redis-server"), *address, *data, *self.options]

    def url(self, database=0):
        return f"redis://{HOST}:{self.port}/{database}"

    def connect(self, database=0):
        import redis

        return redis.Redis.from_url(self.url(database), decode_responses=True)

    def ping(self):
        with self.connect() as client:
            client.ping()

    def new_database(self):
        return self.url(next(self._numbers))
