import sys

import pytest

from schedlint.runtime import Locks
from tests.runtime.support import SERVERS, Database, Proxy, Replica


@pytest.fixture
def new_database(request, tmp_path):
    def make(kind):
        if kind == "sqlite":
            return Database(kind, f"sqlite:///{tmp_path}/locks.db")
        server = request.getfixturevalue(SERVERS[kind])
        return Database(kind, server.new_database(), server)

    return make


@pytest.fixture(scope="session")
def reused_databases():
    return {}


@pytest.fixture
def empty_database(new_database, reused_databases):
    """Like `new_database`, but one for each kind and test. Emptying PostgreSQL's is far quicker than making one."""

    def make(kind):
        if kind != "postgresql":
            return new_database(kind)
        if kind not in reused_databases:
            reused_databases[kind] = new_database(kind)
        reused_databases[kind].sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return reused_databases[kind]

    return make


@pytest.fixture(params=["postgresql", "pgbouncer", "mariadb", "redis", "sqlite"])
def database(request, new_database):
    return new_database(request.param)


@pytest.fixture
def events():
    return []


@pytest.fixture
def new_locks(events):
    made = []

    def make(store, **options):
        made.append(Locks(store, listeners=[events.append], **{"timeout": 20, **options}))
        return made[-1]

    yield make
    for locks in made:
        locks.close()


@pytest.fixture
def locks(new_database, new_locks):
    """For what does not depend on the kind of store."""
    return new_locks(new_database("redis").url)


@pytest.fixture
def new_proxy():
    made = []

    def make(database):
        made.append(Proxy(database.server.port))
        return made[-1]

    yield make
    for proxy in made:
        proxy.close()


@pytest.fixture
def replicas():
    """Starts processes, and returns when all are ready."""
    started = []

    def start(count, url, part, *arguments):
        group = [Replica(url, part, *arguments) for _ in range(count)]
        started.extend(group)
        assert [replica.hear() for replica in group] == ["ready"] * count
        return group

    yield start
    for replica in started:
        replica.end()


@pytest.fixture
def django_database(monkeypatch):
    """Makes a database Django's default, and returns Django's `connections`."""
    import django.db
    from django.conf import settings

    if not settings.configured:
        settings.configure(USE_TZ=True, LOGGING_CONFIG=None)
        django.setup()
    connections = django.db.connections

    def use(database, **options):
        engine = {"mariadb": "mysql", "sqlite": "sqlite3"}.get(database.kind, "postgresql")
        config = {"ENGINE": f"django.db.backends.{engine}", "NAME": database.name, "OPTIONS": options}
        if database.server:
            user = "root" if engine == "mysql" else "postgres"
            config |= {"HOST": "127.0.0.1", "PORT": database.server.port, "USER": user}
        else:
            config["NAME"] = database.url.removeprefix("sqlite:///")
        monkeypatch.setitem(vars(connections), "settings", connections.configure_settings({"default": config}))
        return connections

    yield use
    for connection in connections.all(initialized_only=True):
        connection.close()
        del connections[connection.alias]


@pytest.fixture
def uninstall(monkeypatch):
    return lambda *modules: [monkeypatch.setitem(sys.modules, module, None) for module in modules]
