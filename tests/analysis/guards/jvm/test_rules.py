"""Common mistakes with ShedLock, from the source to the findings."""

import random

import pytest

from schedlint.checks import check
from schedlint.model import Settings
from tests.analysis.guards.jvm.spring import project_of

RATE, DELAY, CRON = "fixedRate = 300000", "fixedDelay = 300000", 'cron = "0 */5 * * * *"'


def codes(root, code):
    findings = check(project_of(root, code), Settings(root=root))
    return sorted(finding.code for finding in findings if finding.severity != "note")


def job(schedule, lock, body="orders.bill();", name="run", kotlin=False):
    signature = f"fun {name}()" if kotlin else f"public void {name}() throws Exception"
    return f"{'// kotlin' * kotlin}\n@Scheduled({schedule})\n@SchedulerLock({lock})\n{signature} {{ {body} }}\n"


@pytest.mark.parametrize("kotlin", [False, True])
@pytest.mark.parametrize(
    ("schedule", "times", "body", "expected"),
    [
        (RATE, 'lockAtLeastFor = "270s"', "", []),
        (RATE, 'lockAtLeastFor = "30s"', "", ["JOB303"]),
        (CRON, 'lockAtLeastFor = "30s"', "", []),
        (CRON, 'lockAtMostFor = "4m"', "", ["JOB303"]),
        (RATE, 'lockAtLeastFor = "5m"', "", ["JOB301"]),
        (DELAY, 'lockAtLeastFor = "5m"', "", []),
        (CRON, 'lockAtLeastFor = "30s", lockAtMostFor = "240"', "", ["JOB302"]),
        (CRON, 'lockAtLeastFor = "30s", lockAtMostFor = "1m"', "Thread.sleep(90000);", ["JOB304"]),
        (CRON, 'lockAtLeastFor = "30s", lockAtMostFor = "2m"', "Thread.sleep(90000);", []),
        (CRON, 'lockAtLeastFor = "30sec"', "", ["JOB209"]),
    ],
)
def test_times(tmp_path, kotlin, schedule, times, body, expected):
    assert codes(tmp_path, job(schedule, f'name = "a", {times}', f"orders.bill(); {body}", kotlin=kotlin)) == expected


@pytest.mark.parametrize(("second", "shared"), [('"a"', True), ('"${other:a}"', True), ('"b"', False)])
def test_one_name_for_two_jobs(tmp_path, second, shared):
    one, other = (f'name = {name}, lockAtLeastFor = "30s"' for name in ('"a"', second))
    found = codes(tmp_path, job(CRON, one) + job(CRON, other, name="again"))
    assert set(found) == ({"JOB207"} if shared else set())


@pytest.mark.parametrize("seed", range(15))
def test_what_cannot_be_worked_out_is_no_defect(tmp_path, seed):
    unknowns = [
        '"${unset}"',
        '"#{times.of(1)}"',
        "Elsewhere.TIME",
        '"PT" + Elsewhere.N + "M"',
        '"#{ {1}[0] }"',
        '"@x@"',
    ]
    name, least, most = random.Random(seed).choices(unknowns, k=3)
    assert codes(tmp_path, job(RATE, f"name = {name}, lockAtLeastFor = {least}, lockAtMostFor = {most}")) == []
