"""Gets a plan from the real command line, and finds things in it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.command_line import schedlint, write

FIXTURES = Path(__file__).parents[2] / "fixtures"
CONFIG = {"schedlint.toml": 'fail-on = "error"'}
APP = """
    import os
    import psycopg
    from apscheduler.schedulers.background import BackgroundScheduler

    scheduler = BackgroundScheduler(timezone="UTC")
    db = psycopg.connect(os.environ["DATABASE_URL"])
"""


def copy_of(fixture, folder):
    return shutil.copytree(FIXTURES / fixture, folder / Path(fixture).name)


def app(root, body, **others):
    """A project whose `app.py` has a scheduler and a database, then `body`."""
    source = f"{APP}\n{body}\n    scheduler.start()\n"
    return write(root, {**CONFIG, "app.py": source, "requirements.txt": "psycopg", **others})


def advise(root, *options, form="json"):
    result = schedlint("advise", root, "--replicas", 4, "--format", form, *options)
    assert result.status == 0, result.err
    return result.json if form == "json" else result.out


def walk(node):
    yield node
    for block in node.get("sections") or node.get("blocks") or ():
        yield from walk(block)


def section(plan, key):
    return next((node for node in walk(plan) if node.get("key") == key), None)


def listings(node, language):
    return [each for each in walk(node) if each.get("language") == language]


def words(node):
    """All the prose under a node."""
    parts = []
    for each in walk(node):
        cells = [cell for row in (*each.get("fields", ()), *each.get("rows", ())) for cell in row]
        parts += [each.get("title", ""), each.get("tag", ""), each.get("text", ""), *each.get("items", ()), *cells]
    return " ".join(filter(None, parts))


def save(root, node):
    """Save each listing that names a file."""
    for each in walk(node):
        if each.get("type") == "code" and each["path"]:
            (root / each["path"]).parent.mkdir(parents=True, exist_ok=True)
            (root / each["path"]).write_text(each["text"] + "\n")


def environment(*folders, **variables):
    path = os.pathsep.join([*map(str, folders), str(Path(sys.executable).parent), os.environ["PATH"]])
    return {**os.environ, "PATH": path, **variables}


def shell(script, root, env):
    done = subprocess.run(["sh", "-ec", script], cwd=root, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def many_jobs(root, count):
    """Jobs of every rung, on all sorts of schedule."""
    bodies = [
        ("bill", 'stripe.Charge.create(amount=db.execute("SELECT 1 FROM due WHERE open").fetchone())'),
        ("log", "db.execute('INSERT INTO log SELECT * FROM due WHERE open')"),
        ("purge", "db.execute('DELETE FROM cart WHERE old')"),
        ("reload", "CACHE.update(db.execute('SELECT * FROM price').fetchall())"),
        ("export", "subprocess.run('export')"),
    ]
    triggers = ['"cron", hour=2', '"interval", minutes=5', '"cron", minute="*/15"', '"cron", day_of_week="mon-fri"']
    lines = ["import stripe, subprocess", "from schedlint.runtime import Locks", "CACHE = {}", "locks = Locks('')"]
    for number in range(count):
        name, body = bodies[number % len(bodies)]
        lock = [f'@locks.singleton("l{number}", lock_at_most_for="1h", lock_at_least_for="7m")'] * (number % 7 == 6)
        lines += [f"@scheduler.scheduled_job({triggers[number % 4]})", *lock, f"def {name}_{number}():", f"    {body}"]
    return app(root, "".join(f"    {line}\n" for line in lines))
