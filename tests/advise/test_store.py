"""The DDL and the migrations, run by the databases and tools that they are for."""

import pytest

from tests.advise.plans import CONFIG, advise, app, copy_of, environment, listings, save, section, shell, words
from tests.command_line import schedlint, write
from tests.servers import require

MAILING = """
    import smtplib

    @scheduler.scheduled_job("cron", hour=7)
    def remind():
        for (address,) in db.execute("SELECT address FROM member WHERE due"):
            smtplib.SMTP().sendmail("club", address, "due")
"""
SETTINGS = """
    import os
    from urllib.parse import urlsplit

    url = urlsplit(os.environ["DATABASE_URL"])
    SECRET_KEY = "test"
    INSTALLED_APPS = ["carts"]
    DATABASES = {"default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": url.path[1:], "USER": url.username, "HOST": url.hostname, "PORT": url.port,
    }}
"""
DJANGO = {
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carts.settings")
        execute_from_command_line(sys.argv)
    """,
    "carts/__init__.py": "",
    "carts/settings.py": SETTINGS,
    "carts/migrations/__init__.py": "",
    "carts/migrations/0007_carts.py": "from django.db import migrations\nclass Migration(migrations.Migration): pass",
    "carts/jobs.py": """
        import schedule
        from django.db import connection

        def purge():
            connection.cursor().execute("DELETE FROM cart WHERE old")

        schedule.every().hour.do(purge)
        schedule.run_pending()
    """,
}


def store_step(plan):
    (step,) = [each for each in section(plan, "rollout")["blocks"] if each["key"] == "store"]
    return listings(step, "sh")[0]["text"]


def tables(server, url):
    database = url.rpartition("/")[2]
    query = f"SELECT table_name FROM information_schema.tables WHERE table_schema IN ('public', '{database}')"
    return {name for (name,) in server.sql(query, database)}


def test_plain_ddl_runs_in_psql_and_has_the_table_of_keys_if_one_is_needed(tmp_path, postgresql):
    require("psql", "postgresql")
    plan, url = advise(app(tmp_path, MAILING)), postgresql.new_database()
    save(tmp_path, section(plan, "store"))
    shell(store_step(plan), tmp_path, environment(DATABASE_URL=url))
    assert tables(postgresql, url) == {"shedlock", "schedlint_keys"}


def test_the_alembic_migration_runs_on_mariadb_and_autogenerate_would_drop_it_unless_told(tmp_path, mariadb):
    root, url = copy_of("advise/club", tmp_path), mariadb.new_database()
    (root / "requirements.txt").write_text("PyMySQL\n")
    plan, env = advise(root), environment(DATABASE_URL=url)
    save(root, section(plan, "store"))
    assert "remove_table" in shell(f"{store_step(plan)}\nalembic check 2>&1 || true", root, env)
    assert "shedlock" in tables(mariadb, url)


def test_the_django_migration_follows_the_apps_last(tmp_path, postgresql):
    plan, url = advise(write(tmp_path, CONFIG | DJANGO)), postgresql.new_database()
    assert listings(section(plan, "store"), "python")[0]["path"] == "carts/migrations/0008_lock_tables.py"
    save(tmp_path, section(plan, "store"))
    shell(store_step(plan), tmp_path, environment(DATABASE_URL=url))
    assert "shedlock" in tables(postgresql, url)


@pytest.mark.parametrize(("fixture", "server"), [("java-postgres", "postgresql"), ("boot2-mariadb", "mariadb")])
def test_a_spring_project_is_told_what_fix_will_add(tmp_path, fixture, server, request):
    root, server = copy_of(f"fix-jvm/{fixture}", tmp_path), request.getfixturevalue(server)
    store, url = section(advise(root, "--root", root), "store"), server.new_database()
    server.sql(listings(store, "sql")[0]["text"], url.rpartition("/")[2])
    assert schedlint("store", "check", url).status == 0
    patch = schedlint("fix", root, "--root", root, "--replicas", 4, "--diff").out
    changed = [line[6:] for line in patch.splitlines() if line.startswith("+++ b/") and "Jobs." not in line]
    assert changed
    assert [path for path in changed if f"`{path}`" not in words(store)] == []


def test_with_two_alembic_heads_no_parent_is_guessed(tmp_path):
    root = copy_of("advise/club", tmp_path)
    (root / "migrations/versions/c3.py").write_text('revision = "c3"\ndown_revision = "a1"\n')
    store = section(advise(root), "store")
    assert "2 heads" in words(store)
    assert [each["path"] for each in listings(store, "python")] == [None, None]


def test_a_store_that_is_not_plain_is_asked_for(tmp_path):
    root = app(tmp_path, MAILING)
    (root / "app.py").write_text((root / "app.py").read_text().replace('os.environ["DATABASE_URL"]', "secret()"))
    assert "`--store env:LOCK_STORE_URL`" in words(section(advise(root), "questions"))
    told = advise(root, "--store", "env:PRIMARY")
    assert section(told, "questions") is None
    assert listings(section(told, "fix"), "sh")[0]["text"] == "schedlint fix --replicas 4 --store env:PRIMARY"
