"""Our readers of durations and cron schedules, beside the real classes of Spring, ShedLock and Quartz."""

import os
import random
import re
import shutil
import subprocess
from itertools import islice, pairwise, product
from pathlib import Path

import pytest

from schedlint.analysis import cron
from schedlint.analysis.cron_dialects import DIALECTS
from schedlint.source.jvm.durations import shedlock_duration, spring_duration
from tests.servers import require

ORACLE = Path(__file__).parents[3] / "fixtures/spring-oracle"
HORIZON_S = 56 * 365 * 86400  # our calendar ends after two cycles
MONTHS = ["JAN", "feb", "Mar", "JUN", "OCT", "DEC"]
WEEKDAYS = ["SUN", "MON", "tue", "WED", "Thu", "FRI", "SAT"]


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    require("javac", "default-jdk-headless")
    build = shutil.copytree(ORACLE, tmp_path_factory.mktemp("java") / "oracle")
    done = subprocess.run([require("mvn", "maven"), "-q", "-B", "compile"], cwd=build, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    classpath = os.pathsep.join([f"{build}/target/classes", f"{build}/target/dependency/*"])
    command = [require("java", "default-jdk-headless"), "-XX:TieredStopAtLevel=1", "-Xlog:disable", "-cp", classpath]

    def ask(kind, texts):
        lines = "".join(f"{kind}\t{text}\n" for text in texts)
        run = subprocess.run([*command, "Oracle"], input=lines, capture_output=True, encoding="utf-8", check=True)
        answers = dict(zip(texts, run.stdout.splitlines(), strict=True))
        return {text: None if answer == "rejected" else answer for text, answer in answers.items()}

    return ask


def durations():
    rng = random.Random(5)

    def count():
        return rng.choice([*map(str, range(0, 120, 7)), "007", "86400000", "1.5", "2,25", "3.", "-4", "+9", "9" * 20])

    def parts(units, gap=""):
        return gap.join(count() + unit for unit in units if rng.random() < 0.4)

    shapes = [
        lambda: (
            count() + rng.choice(["", "", "ns", "us", "ms", "s", "m", "h", "d", "M", "MS", "w", "min", "sec", " m"])
        ),
        lambda: "P" + parts("D") + rng.choice(["T", "T", "T", "t", ""]) + parts("HMS"),
        lambda: rng.choice(["p", "-P", "+P", "P"]) + "T" + parts(rng.choice(["hms", "SM", "DH"])),
        lambda: parts(["d", "h", "m", "s", "ms", "us", "ns"], rng.choice(["", "", " "])),
        lambda: f"({parts('hms')})",
    ]
    odd = [
        "P",
        "PT",
        "P1W",
        "P1DT",
        "PT10",
        " 5s",
        "5s ",
        "0",
        "-0",
        "1h30m",
        "30m1h",
        "\u0665s",
        "0x10",
        "1e3",
        "-PT-5S",
    ]
    return sorted({*odd, *(rng.choice(shapes)() for _ in range(900))} - {""})


def check_durations(answers, read):
    # A negative duration parses, and is refused when the task is scheduled.
    real = {text: None if answer is None or float(answer) < 0 else float(answer) for text, answer in answers.items()}
    assert {text: read(text) for text in real} == pytest.approx(real)
    accepted = sum(seconds is not None for seconds in real.values())
    assert min(accepted, len(real) - accepted) > 100


def test_shedlock_durations(ask):
    check_durations(ask("shedlock", durations()), shedlock_duration)


@pytest.mark.parametrize(("unit", "unit_s"), [("MILLISECONDS", 0.001), ("MINUTES", 60)])
def test_spring_durations(ask, unit, unit_s):
    check_durations(ask(unit, durations()), lambda text: spring_duration(text, unit_s))


def field(rng, low, high, names=(), special=()):
    def value():
        if names and rng.random() < 0.4:
            return rng.choice(names)
        return rng.choice([high + 1, "x", "", "MONDAY", "?"]) if rng.random() < 0.02 else rng.randint(low, high)

    def part():
        step = rng.choice([1, 2, 3, 5, 7, 15, 45] * 4 + [0])
        first, last = sorted([value(), value()], key=lambda each: each if isinstance(each, int) else 0)
        return rng.choice(
            ["*", f"*/{step}", f"{first}/{step}", f"{first}-{last}", f"{first}-{last}/{step}", first, last]
        )

    if special and rng.random() < 0.3:
        return rng.choice(special)
    return ",".join(str(part()) for _ in range(rng.choice([1, 1, 1, 2])))


def expressions(quartz):
    rng = random.Random(7)
    found = set() if quartz else {"@daily", "@HOURLY", "@weekly", "@yearly", "@often", "* * * * *", "0 0 0 * * * 2030"}
    while len(found) < 600:
        day = field(rng, 1, 31, special=["L", "L-3", *([] if quartz else ["LW", "1W", "15W", "27W"])])
        weekday = field(rng, int(quartz), 7, WEEKDAYS, ["5L", "FRIL", "2#1", "MON#3", "7#2"])
        day, weekday = rng.choice([(day, "?"), ("?", weekday), (day, "?") if quartz else (day, weekday)])
        month = rng.choice(["*", "*", field(rng, 1, 12, MONTHS)])
        clock = [rng.choice(["0", "0", field(rng, 0, high)]) for high in (59, 59, 23)]
        found.add(" ".join([*clock, day, month, weekday]))
    return sorted(found)


def ticks(parsed):
    times = [3600 * hour + 60 * minute + second for hour, minute, second in product(*parsed[2::-1])]
    return list(islice((86400 * (day - 1) + time for day in cron._dates(parsed) for time in times), 60))


def check_ticks(text, parsed, answer):
    real = [int(tick) for tick in answer.split() if int(tick) < HORIZON_S]
    assert [tick for tick in ticks(parsed) if tick < HORIZON_S] == real, text
    assert all(later - earlier >= parsed.shortest_gap for earlier, later in pairwise(real)), text


def test_spring_cron(ask):
    answers = ask("spring-cron", expressions(quartz=False))
    ours = {text: cron.from_expression(text, DIALECTS["spring"]) for text in answers}
    assert [text for text in answers if (ours[text] is None) != (answers[text] is None)] == []
    valid = [text for text in answers if answers[text] is not None]
    assert min(len(valid), len(answers) - len(valid)) > 100
    for text in valid:
        check_ticks(text, ours[text], answers[text])


def test_quartz_cron(ask):
    """Only what both accept: Quartz overlooks mistakes, ignores a step after a name, and skips months with `W`."""
    answers = ask("quartz-cron", expressions(quartz=True))
    ours = {text: cron.from_expression(text, DIALECTS["quartz"]) for text in answers}
    valid = [text for text in answers if answers[text] is not None and ours[text] is not None]
    valid = [text for text in valid if not re.search(r"[a-zA-Z]{3}(-\w+)?/|\d-[a-zA-Z]|MONDAY", text)]
    assert len(valid) > 300
    for text in valid:
        check_ticks(text, ours[text], answers[text])
