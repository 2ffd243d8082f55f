"""Registrations with arguments that no library would accept give a result, never an exception."""

import random
import re

import pytest

from schedlint.analysis.discovery import catalogue
from tests.analysis.discovery.finding import discovered

ODD = [
    "None", "''", "[]", "{}", "()", "-1", "0", "1e999", "1e300", "True", "*x", "**x", "LOOP", "[LOOP]", "lambda: 0",
    "'a:b.'", "':'", "f'{x}'", "{'type': 5}", "[[], None]", "job", "job()", "range(0)", "'@'", "'²'", "x[1:]",
]  # fmt: skip
ARGUMENT = re.compile(r"""(?<=[(=\[ ])("[^"\n]*"|\d+|job)(?=[,)\]}])""")


@pytest.mark.parametrize("seed", range(4))
def test_odd_arguments(tmp_path, seed):
    rng = random.Random(seed)
    files = {
        f"m{number}.py": "LOOP = [LOOP]\n"
        + ARGUMENT.sub(lambda old: rng.choice(ODD) if rng.random() < 0.5 else old[0], form["example"]["code"])
        for number, form in enumerate(catalogue.forms("python", {}))
    }
    jobs = discovered(tmp_path, files)
    assert jobs
    assert all(job.schedule.period_s is None or 0 < job.schedule.period_s < float("inf") for job in jobs)
