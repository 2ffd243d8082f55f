"""Carries out a plan to the letter, with real processes on a real database."""

import re
import subprocess
import sys
from contextlib import ExitStack

from tests.advise.plans import advise, copy_of, environment, listings, save, section, shell, walk, words
from tests.command_line import schedlint

# It fires its jobs when told to, so that a loaded machine cannot make a tick late.
REPLICA = """
import sys
from club import app, members
app.scheduler.pause()
for _ in sys.stdin:
    members.NAMES.clear()
    for job in app.scheduler.get_jobs():
        job.func()
    print(len(members.NAMES), flush=True)
"""


class Cluster:
    """Stands in for Kubernetes: its `kubectl` records what is asked, and `settle` runs that many replicas."""

    def __init__(self, root, folder, url, stack):
        self._root, self._stack, self._log, self._replicas = root, stack, folder / "kubectl.log", []
        self._exports = folder / "exports"
        (folder / "kubectl").write_text(f'#!/bin/sh\necho "$@" >> "{self._log}"\n')
        (folder / "kubectl").chmod(0o755)
        self.env = environment(folder, DATABASE_URL=url, IMAGE="club:2", EXPORT_COMMAND=f'echo >> "{self._exports}"')

    def settle(self):
        asked = self._log.read_text() if self._log.exists() else ""
        if "set image deployment/club club=club:2" in asked:
            counts = re.findall(r"scale deployment/club --replicas=(\d+)", asked)
            self.start(int(counts[-1]) if counts else 1)

    def start(self, count):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        while len(self._replicas) < count:
            replica = subprocess.Popen([sys.executable, "-c", REPLICA], cwd=self._root, env=self.env, **pipes)
            self._replicas.append(self._stack.enter_context(replica))

    def tick(self):
        """How many replicas have their own copy of the names afterwards."""
        for replica in self._replicas:
            print(file=replica.stdin, flush=True)
        return sum(int(replica.stdout.readline()) for replica in self._replicas)

    def runs(self, server):
        database = self.env["DATABASE_URL"].rpartition("/")[2]
        counts = [server.sql(f"SELECT count(*) FROM {table}", database)[0][0] for table in ("statement", "headcount")]
        return [*counts, len(self._exports.read_text())]


def answer(root, plan):
    """Write the first comment that the question offers on each line that it names."""
    question = section(plan, "kind")
    comment = re.search(r"`(# schedlint: singleton)`", words(question))[1]
    for path, line in re.findall(r"\(`([\w/.]+):(\d+)`\)", words(question)):
        lines = (root / path).read_text().split("\n")
        lines[int(line) - 1] += f"  {comment}"
        (root / path).write_text("\n".join(lines))


def teach_alembic(root, plan):
    store = section(plan, "store")
    assert "`migrations/env.py`" in words(store)
    hook = next(each["text"] for each in listings(store, "python") if not each["path"])
    argument = re.search(r"pass `(.*?)` to `context.configure`", words(store))[1]
    env = root / "migrations/env.py"
    env.write_text(f"{hook}\n{env.read_text().replace('context.configure(', f'context.configure({argument}, ')}")


def test_without_the_plan_every_replica_runs_every_job(tmp_path, postgresql):
    root = copy_of("advise/club", tmp_path)
    with ExitStack() as stack:
        cluster = Cluster(root, tmp_path, postgresql.new_database(), stack)
        shell("alembic upgrade head", root, cluster.env)
        cluster.start(2)
        assert (cluster.tick(), cluster.runs(postgresql)) == (2, [2, 2, 2])


def test_following_the_plan_ends_with_a_clean_check_and_one_run_a_tick(tmp_path, postgresql):
    root, url = copy_of("advise/club", tmp_path), postgresql.new_database()
    first = advise(root)
    assert (first["verdict"], section(first, "rollout")["blocks"][0]["key"]) == ("not-safe", "answer")
    answer(root, first)
    plan = advise(root)
    steps = section(plan, "rollout")["blocks"]
    assert [step["key"] for step in steps] == ["fix", "check", "store", "deploy", "scale"]
    save(root, section(plan, "store"))
    teach_alembic(root, plan)
    with ExitStack() as stack:
        cluster = Cluster(root, tmp_path, url, stack)
        for step in steps:
            for listing in listings(step, "sh"):
                shell(listing["text"], root, cluster.env)
            cluster.settle()
        for tick in (1, 2, 3):
            assert (cluster.tick(), cluster.runs(postgresql)) == (4, [tick] * 3)
            an_hour_on = "SET lock_until = lock_until - interval '1 hour', locked_at = locked_at - interval '1 hour'"
            postgresql.sql(f"UPDATE shedlock {an_hour_on}", url.rpartition("/")[2])
        assert "No new upgrade operations" in shell("alembic check", root, cluster.env)

    taken = {name for (name,) in postgresql.sql("SELECT name FROM shedlock", url.rpartition("/")[2])}
    assert taken == {job["lock"]["name"] for job in plan["jobs"] if job["lock"]}
    assert schedlint("check", root, "--replicas", 4, "--format", "json").json["findings"] == []
    done = advise(root)
    assert (done["verdict"], section(done, "rollout")) == ("safe", None)
    # What the plan promised of each lock is what `fix` wrote.
    assert {job["id"]: job["lock"] for job in done["jobs"]} == {job["id"]: job["lock"] for job in plan["jobs"]}
    assert all(chart["runs"] == [chart["wanted"]] * 6 for node in walk(done) for chart in node.get("charts", ()))
