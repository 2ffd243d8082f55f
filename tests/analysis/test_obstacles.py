"""Jobs that carry something from one run to the next in process memory."""

import pytest

from tests.fix.fixing import app
from tests.projects import only_job

EVERY = "\nscheduler.add_job(%s, 'interval', minutes=5)  # schedlint: singleton"
METHOD = "class Biller:\n    def bill(self):\n        %s" + EVERY % "Biller().bill"
LOOP = "def bill():\n    %s\n    while True:  # schedlint: singleton\n        %s\n        time.sleep(60)\nbill()"


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (
            "mark = 0\ndef bill():\n    global mark\n    db.execute('', mark)\n    mark = time.time()" + EVERY % "bill",
            "mark",
        ),
        (METHOD % "self.last_id = db.execute('', self.last_id)", "self.last_id"),
        (METHOD % "if 1 not in self.seen:\n            self.seen.add(1)", "self.seen"),
        (METHOD % "self.n += 1\n        if self.n % 10 == 0:\n            WORK", "self.n"),
        (LOOP % ("cursor = 0", "cursor = db.execute('INSERT INTO a VALUES (?)', cursor)"), "cursor"),
    ],
)
def test_progress_in_memory_rules_out_a_lock(tmp_path, code, name):
    assert f"progress in `{name}`" in only_job(tmp_path, app(code)).unfixable


@pytest.mark.parametrize(
    "code",
    [
        METHOD % "WORK\n        self.last_run = time.time()",
        METHOD % "WORK\n        self.runs += 1\n        print(self.runs)",
        METHOD % "last = db.execute('SELECT max(id) FROM a')\n        db.execute('INSERT INTO b VALUES (?)', last)",
        METHOD % "for row in load():\n            if row.last_sent:\n                row.last_sent = time.time()",
        LOOP % ("pass", "started = time.time()\n        WORK"),
    ],
)
def test_statistics_locals_and_rows_are_no_progress(tmp_path, code):
    assert only_job(tmp_path, app(code)).unfixable is None
