"""Runs and shards. The same with real Celery workers is in test_settlement.py."""

import inspect
import random
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import pytest
from celery import Celery

from schedlint.runtime import Locks, NeedsPerson, NonRetryable, _batch, by_hash, by_range, testing
from schedlint.runtime._attempt import Retries
from tests.servers import wait_until

DAY = date(2026, 3, 1)
QUICK = {"backoff": "1ms", "attempts": 3}


@pytest.fixture(params=["postgresql", "postgresql+asyncpg", "mariadb", "sqlite"])
def anywhere(request, empty_database, new_locks):
    kind, _, driver = request.param.partition("+")
    return new_locks(empty_database(kind).via(driver))


@pytest.fixture
def database(empty_database):
    return empty_database("postgresql")


@pytest.fixture
def locks(database, new_locks):
    return new_locks(database.url)


def counts(run):
    return run.status, run.total, run.succeeded, run.failed, run.retries


def fail(error):
    raise error


def ids(shard):
    return range(shard.first, shard.last + 1)


def test_a_run_is_recorded_and_never_repeated(anywhere):
    seen = []

    @anywhere.batch("job", shards=lambda day: by_range(1, 25, 10))
    def job(shard):
        assert job.status(shard.day).status == "running"
        for number in ids(shard):
            shard.call(number, seen.append, number)

    assert (job.status(DAY), job.failures(DAY), job.resume()) == (None, [], None)
    run = job(DAY)
    assert counts(run) == ("success", 25, 25, 0, 0)
    assert run.started_at <= run.finished_at
    assert (job(DAY), seen) == (run, list(range(1, 26)))
    assert job(date(2026, 3, 2)).total == 25


def test_three_kinds_of_failure(anywhere):
    calls = Counter()

    def work(name):
        calls[name] += 1
        errors = {"never": NonRetryable("no"), "ask": NeedsPerson("why"), "down": OSError("redis://:hunter2@cache")}
        if name in errors or (name == "flaky" and calls[name] == 1):
            raise errors.get(name, TimeoutError())

    @anywhere.batch("job", shards=by_hash(2), **QUICK)
    def job(shard):
        for name in [["fine", "flaky", "never", "ask", "down"], ["elsewhere"]][shard.number]:
            shard.call(name, work, name)

    assert counts(job(DAY)) == ("partial-success", 6, 3, 3, 2)
    assert calls == {"fine": 3, "flaky": 3, "never": 1, "ask": 1, "down": 3, "elsewhere": 1}
    assert [(each.item, each.kind, each.error) for each in job.failures(DAY)] == [
        ("never", "non-retryable", "NonRetryable: no"),
        ("ask", "needs-person", "NeedsPerson: why"),
        ("down", "retryable", "OSError: redis://:***@cache"),
    ]


def test_counts_hold_when_a_retry_selects_only_what_is_left(locks):
    left = set(range(10))

    def work(number, attempt):
        if number == 5 and attempt == 1:
            raise TimeoutError
        left.remove(number)
        if number == 7:
            raise NonRetryable

    @locks.batch("job", **QUICK)
    def job(shard):
        if shard.attempt == 2:
            raise ConnectionError
        for number in sorted(left):
            shard.call(number, work, number, shard.attempt)

    assert counts(job(DAY)) == ("partial-success", 10, 9, 1, 2)


@pytest.mark.parametrize(
    ("errors", "status", "retries"),
    [
        ([None, None], "success", 0),
        ([None, NeedsPerson], "partial-success", 0),
        ([NonRetryable, OSError], "failed", 2),
    ],
)
def test_status_follows_from_shards_that_count_no_items(errors, status, retries, locks):
    job = locks.batch("job", shards=by_hash(2), **QUICK)(lambda shard: (error := errors[shard.number]) and fail(error))
    assert counts(job(DAY)) == (status, 0, 0, 0, retries)


def test_back_off_doubles_up_to_its_bounds(locks):
    assert [Retries(6, 10, 50).after(attempt) for attempt in range(1, 7)] == [10, 20, 40, 50, 50, None]
    starts = []
    locks.batch("job", attempts=3, backoff=0.1)(lambda _: (starts.append(datetime.now()), 1 / 0))(DAY)
    first, second, third = starts
    assert ((second - first).total_seconds() >= 0.1, (third - second).total_seconds() >= 0.2) == (True, True)


def test_however_many_replicas_fire_there_is_one_run(anywhere):
    worked, barrier = [], threading.Barrier(6)
    job = anywhere.batch("job", shards=by_hash(4))(lambda shard: worked.append(shard.number))
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: (barrier.wait(), job(DAY))[1], range(6)))
    assert (worked, job.status(DAY).status) == ([0, 1, 2, 3], "success")


def test_racing_workers_take_each_shard_once_and_agree_on_the_sum(anywhere):
    worked = []
    job = anywhere.batch("job", shards=by_hash(12))(lambda shard: shard.call(0, worked.append, shard.number))
    rows = job._rows(DAY)
    rows.create(0)

    def worker(seed):
        rows.plan(by_hash(12))
        for number in random.Random(seed).sample(range(12), 12):
            job._work.attempt(rows, DAY, number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(worker, range(4)))
    assert (sorted(worked), counts(job.status(DAY))) == (list(range(12)), ("success", 12, 12, 0, 0))


@pytest.mark.parametrize("kind", ["postgresql", "mariadb", "sqlite"])
def test_the_run_of_a_killed_owner_is_resumed_on_its_own_plan(kind, empty_database, new_locks, replicas):
    database, worked = empty_database(kind), []
    job = new_locks(database.url).batch("job", shards=by_hash(9))(lambda shard: worked.append(shard.first))
    [owner] = replicas(1, database.url, "hang_in_shard")
    owner.end()
    wait_until(lambda: job.resume() or job.status(DAY).finished_at)
    assert (sorted(worked), counts(job.status(DAY))) == ([11, 21], ("success", 0, 0, 0, 1))


def test_a_shard_that_keeps_killing_its_process_is_left_for_a_person(locks):
    job = locks.batch("job", attempts=2, lock_at_most_for=0.5)(lambda _: fail(SystemExit))
    for _ in range(2):
        with pytest.raises(SystemExit):
            job(DAY)
    assert job(DAY).status == "failed"
    assert [(each.item, each.kind) for each in job.failures(DAY)] == [(None, "needs-person")]


def test_a_lease_is_renewed_and_a_displaced_worker_stops_and_records_nothing(database, locks, caplog):
    @locks.batch("job", lock_at_most_for=1)
    def job(shard):
        first = database.sql("SELECT due_at FROM schedlint_shards")
        wait_until(lambda: database.sql("SELECT due_at FROM schedlint_shards") > first)
        database.sql("UPDATE schedlint_shards SET owner = 'rival', status = 'success', revision = 9, total = 5")
        wait_until(lambda: shard.call(1, int))

    assert (job(DAY).total, job.failures(DAY)) == (5, [])
    assert "may have been taken over" in caplog.text


@pytest.mark.parametrize("statement", [b"INSERT INTO schedlint_shards", b"attempts + 1", b"failures = "])
def test_a_lost_reply_neither_loses_nor_repeats_a_shard(statement, database, new_locks, new_proxy):
    proxy, worked = new_proxy(database), []
    proxy.lose_reply_to = statement
    job = new_locks(proxy.route(database.url)).batch("job", shards=by_hash(2))(
        lambda shard: worked.append(shard.number)
    )
    assert (counts(job(DAY)), worked, proxy.lost) == (("success", 0, 0, 0, 0), [0, 1], 1)


def test_a_failed_split_leaves_a_run_that_is_overdue_and_can_be_resumed(locks, caplog):
    broken = {DAY, date(2026, 3, 2)}
    job = locks.batch("job", shards=lambda day: fail(OSError) if day in broken else by_hash(1), finish_within=0)(repr)
    for day in broken:
        with pytest.raises(OSError):
            job(day)
    broken.remove(date(2026, 3, 2))
    job.resume()
    assert "was not resumed" in caplog.text
    runs = [job.status(day) for day in (DAY, date(2026, 3, 2))]
    assert [(run.status, run.overdue) for run in runs] == [("created", True), ("success", False)]


def test_a_failed_dispatch_is_retried_and_then_left_for_resume(locks, empty_database, monkeypatch):
    broker = empty_database("redis")
    with Celery(broker=broker.url, set_as_current=False) as app, broker.connect() as admin:
        job = locks.batch("job", shards=by_hash(3), celery=app, **QUICK)(repr)
        waits = []
        monkeypatch.setattr(_batch, "sleep", waits.append)
        admin.set("celery", "not a list")  # So Redis refuses every message.
        assert (job(DAY).status, waits) == ("created", [0.001, 0.002])
        monkeypatch.setattr(_batch, "sleep", lambda _: admin.delete("celery"))
        job.resume()
        job.resume()
        assert admin.llen("celery") == 3


def test_a_worker_sends_its_failed_shard_again(locks, empty_database):
    broker = empty_database("redis")
    with Celery(broker=broker.url, set_as_current=False) as app, broker.connect() as admin:
        job = locks.batch("job", shards=by_hash(2), celery=app, backoff="1m")(lambda shard: 1 / shard.number)
        job(DAY)
        admin.delete("celery")
        for number in (0, 1, 1):
            app.tasks["schedlint.job"](DAY.isoformat(), number)
        [message] = admin.lrange("celery", 0, -1)
    assert ('"eta": "20' in message, "'2026-03-01', 0" in message, job.status(DAY).status) == (True, True, "running")


def test_celerys_eager_mode_works_the_shards_here(locks):
    with Celery(broker="memory://", set_as_current=False) as app:
        app.conf.task_always_eager = True
        job = locks.batch("job", celery=app, **QUICK)(lambda shard: 1 / (shard.attempt - 1))
        assert counts(job(DAY)) == ("success", 0, 0, 0, 1)


def test_a_key_in_doubt_is_no_success(locks):
    send = locks.once(key=str)(lambda _: fail(TimeoutError))
    job = locks.batch("job", **QUICK)(lambda shard: shard.call(1, send, "mail"))
    assert counts(job(DAY)) == ("failed", 1, 0, 1, 1)
    assert job.failures(DAY)[0].kind == "needs-person"


def test_a_store_that_is_down_does_not_end_the_scheduler(database, new_locks, new_proxy, caplog):
    proxy = new_proxy(database)
    proxy.close()
    job = new_locks(proxy.route(database.url).replace("postgres@", "postgres:hunter2@")).batch("job")(repr)
    assert (job(DAY), job.resume()) == (None, None)
    assert (caplog.text.count("ERROR"), "hunter2" in caplog.text) == (2, False)


def test_every_id_has_exactly_one_shard():
    generator, locks = random.Random(7), Locks.from_env("NO_SUCH_VARIABLE")
    for _ in range(50):
        first, span = generator.randint(-50, 50), generator.randint(0, 60)
        numbers = range(first, first + span + 1)
        names = [*numbers, *map(str, numbers), uuid.UUID(int=generator.getrandbits(128))]
        splits = [(by_range(first, first + span, generator.randint(1, 20)), numbers), (by_hash(span + 1), names)]
        for split, values in splits:
            shards = []
            with testing.without_store():
                locks.batch("job", shards=split)(shards.append)(DAY)
            assert all(sum(shard.has(value) for shard in shards) == 1 for value in values)


def test_no_rows_make_a_run_that_succeeds(locks):
    job = locks.batch("job", shards=by_range(None, None))(lambda shard: [fail(SystemExit) for _ in ids(shard)])
    assert counts(job(DAY)) == ("success", 0, 0, 0, 0)


def test_the_largest_plan_is_stored(anywhere):
    rows = anywhere.batch("job")(repr)._rows(DAY)
    rows.create(0)
    rows.plan(by_range(1, 10_000, 1))
    assert len(rows.unfinished()) == 10_000


def test_a_scheduler_sees_a_function_of_the_date():
    from apscheduler.schedulers.background import BackgroundScheduler

    job = Locks.from_env("NO_SUCH_VARIABLE").batch("job")(ids)
    assert list(inspect.signature(job).parameters) == ["day"]
    scheduler = BackgroundScheduler()
    scheduler.add_job(job, "date", kwargs={"day": DAY})
    scheduler.add_job(job.resume, "interval", minutes=1)


def test_misuse():
    async def awaited(shard): ...

    locks = Locks.from_env("NO_SUCH_VARIABLE")
    for error, message, call in [
        (TypeError, "business date", lambda: locks.batch("job")(repr)(datetime.now())),
        (TypeError, "plain function", lambda: locks.batch("job")(awaited)),
        (TypeError, "by_range", lambda: locks.batch("job", shards=4)(repr)),
        (ValueError, "attempts", lambda: locks.batch("job", attempts=0)),
        (ValueError, "at most 10000", lambda: by_range(0, 2**62)),
        (ValueError, "1 to 10000", lambda: by_hash(0)),
    ]:
        with pytest.raises(error, match=message):
            call()
    with testing.without_store(), pytest.raises(NonRetryable):
        locks.batch("job")(lambda shard: shard.call(1, fail, NonRetryable))(DAY)
