"""Any way to take a lock, through any helpers, tested in any way, is a sound lock; left untested it is a defect."""

import random

import pytest

from tests.analysis.guards.support import job_of, verdict

TAKES = [
    'store.set("job-lock", uuid.uuid4().hex, nx=True, ex=270)',
    'store.lock("a", timeout=270).acquire(blocking=False)',
    'db.execute("SELECT pg_try_advisory_lock(1)").fetchone()[0]',
]
HELPERS = [
    "def NAME():\n    return TAKE\n",
    "def NAME():\n    won = TAKE\n    log.debug('won: %s', won)\n    return bool(won)\n",
    "def NAME():\n    if TAKE:\n        return True\n    return False\n",
    "def NAME():\n    try:\n        return TAKE\n    except Exception:\n        return False\n",
    "def NAME():\n    if not TAKE:\n        return None\n    return uuid.uuid4().hex\n",
    "def NAME():\n    won = False\n    if TAKE:\n        won = True\n    return won\n",
    "def NAME():\n    if os.getenv('ALONE'):\n        return True\n    return TAKE\n",
]
TESTED = [
    "    if TAKE:\n        work()\n",
    "    if not TAKE:\n        return\n    work()\n",
    "    won = TAKE\n    if not won:\n        raise RuntimeError\n    work()\n",
    "    TAKE and work()\n",
    "    try:\n        if not TAKE:\n            return\n    except OSError:\n        return\n    work()\n",
    "    if not TAKE:\n        log.info('busy')\n    else:\n        work()\n",
]
UNTESTED = [
    "    TAKE\n    work()\n",
    "    won = TAKE\n    log.info('won: %s', won)\n    work()\n",
    "    if not TAKE:\n        log.info('busy')\n    work()\n",
]


@pytest.mark.parametrize("seed", range(40))
def test_combination(tmp_path, seed):
    chance = random.Random(seed)
    take, code = chance.choice(TAKES), ""
    for number in range(chance.randrange(3)):
        code += chance.choice(HELPERS).replace("NAME", f"step{number}").replace("TAKE", take)
        take = f"step{number}()"
    for uses, expected in ((TESTED, "lock"), (UNTESTED, "lock result_ignored")):
        program = f"{code}def job():\n{chance.choice(uses).replace('TAKE', take)}"
        assert verdict(job_of(tmp_path, program)) == expected, program
