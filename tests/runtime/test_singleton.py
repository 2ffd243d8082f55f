"""The decorator and the block, as application code meets them."""

import asyncio
import contextvars
import functools
import inspect
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from prometheus_client import CollectorRegistry

from schedlint.runtime import LeaseLost, LockBusy, Locks, NotLocked, current_lease, testing
from schedlint.runtime.prometheus import PrometheusListener
from tests.runtime.support import can_take, kinds, seconds_left
from tests.servers import wait_until


def test_functions_and_methods_keep_their_shape(locks):
    class Service:
        @locks.singleton("plain")
        def plain(self, amount: int, *, bonus: int = 0) -> int:
            """Adds."""
            return amount + bonus

        @classmethod
        @locks.singleton("awaited")
        async def awaited(cls, amount):
            await asyncio.sleep(0)
            return current_lease().name, amount

    assert Service().plain(1, bonus=2) == 3
    assert str(inspect.signature(Service().plain)) == "(amount: int, *, bonus: int = 0) -> int"
    assert (Service.plain.__name__, Service.plain.__doc__) == ("plain", "Adds.")
    assert inspect.iscoroutinefunction(Service.awaited)
    assert asyncio.run(Service.awaited(5)) == ("awaited", 5)
    assert asyncio.run(locks.singleton("partial")(functools.partial(asyncio.sleep, 0, "done"))()) == "done"


def test_an_exception_propagates_and_keeps_the_hold(locks, events):
    @locks.singleton("job", lock_at_least_for="5m")
    def job():
        raise LockBusy("the job's own, not a skip")

    with pytest.raises(LockBusy, match="own"):
        job()
    assert job() is None
    assert kinds(events) == ["acquired", "failed", "skipped"]
    assert isinstance(events[1].error, LockBusy)


def test_a_block_cannot_run_without_the_lock(locks):
    assert can_take(locks, "job", lock_at_least_for="5m")
    with pytest.raises(LockBusy), locks.lock("job"):
        pytest.fail("ran")

    async def main():
        async with locks.lock("job"):
            pytest.fail("ran")

    with pytest.raises(LockBusy):
        asyncio.run(main())


def test_a_block_can_be_used_again_but_not_twice_at_once(locks):
    block = locks.lock("job")
    with block, pytest.raises(RuntimeError, match="in use"), block:
        pass
    with block:
        assert not can_take(locks, "job")


def test_blocks_may_end_out_of_order(locks):
    first, second = locks.lock("first"), locks.lock("second")
    first.__enter__()
    with second as lease:
        first.__exit__(None, None, None)
        assert current_lease() is lease


def test_re_entry(locks, events):
    inner = locks.singleton("job")(current_lease)
    with locks.lock("job") as outer:
        assert inner() is outer
        with locks.lock("other") as other:
            assert (current_lease(), inner()) == (other, outer)
        assert current_lease() is outer
        assert kinds(events) == ["acquired", "acquired", "finished"]
        with ThreadPoolExecutor() as pool:
            assert pool.submit(contextvars.copy_context().run, inner).result() is None
        inherited = contextvars.copy_context()
    with pytest.raises(NotLocked):
        inherited.run(current_lease)
    with pytest.raises(LeaseLost):
        outer.check()
    assert inherited.run(inner).token > outer.token


def test_a_task_that_inherits_the_context_does_not_re_enter(locks):
    @locks.singleton("job")
    async def job(depth):
        return "ran" if depth else [await job(1), await asyncio.create_task(job(1))]

    assert asyncio.run(job(0)) == ["ran", None]


def test_a_cancelled_job_releases_and_keeps_the_hold(locks, events):
    async def main():
        started = asyncio.Event()

        @locks.singleton("job", lock_at_most_for="1h", lock_at_least_for="1m")
        async def job():
            started.set()
            await asyncio.sleep(60)

        task = asyncio.create_task(job())
        await started.wait()
        return task  # asyncio.run cancels it, as at an application's shutdown.

    assert asyncio.run(main()).cancelled()
    assert kinds(events) == ["acquired", "failed"]
    assert 0 < seconds_left(locks, "job") <= 60.001


def test_key(locks, events):
    job = locks.singleton("bill", lock_at_least_for="5m", key=lambda tenant, note="": tenant)(
        lambda tenant, note="": tenant
    )
    assert [job("acme"), job(tenant="Acme"), job("acme", "again")] == ["acme", "Acme", None]
    assert (events[0].job, events[0].name) == ("bill", "bill:acme")
    assert not can_take(locks, "bill", key="acme")


def test_manual_trigger(locks):
    nested = locks.singleton("nested", lock_at_least_for="5m")(lambda: "nested")
    job = locks.singleton("job", every="1h")(lambda: ["ran", nested()])
    assert [job(), job()] == [["ran", "nested"], None]
    with locks.manual():
        assert job() == ["ran", None], "what the job calls is not manual"
        inherited = contextvars.copy_context()
    assert inherited.run(job) is None, "nor is a timer that was set inside the block"

    with locks.manual():
        assert locks.singleton("cron", lock_at_least_for="5m")(lambda: "ran")() == "ran"
    assert can_take(locks, "cron"), "a manual run does not swallow the next tick"


def test_a_manual_trigger_learns_that_the_job_is_busy(locks):
    @locks.singleton("job", every="1h")
    async def job():
        return "ran"

    async def trigger():
        with locks.manual():
            return await job()

    with locks.lock("job"), pytest.raises(LockBusy):
        asyncio.run(trigger())
    assert asyncio.run(trigger()) == "ran"


def test_renewal_goes_on_while_a_job_blocks_its_loop(locks, events):
    @locks.singleton("job", lock_at_most_for=1.5)
    async def job():
        time.sleep(2)
        return current_lease().lost, can_take(locks, "job")

    assert asyncio.run(job()) == (False, False)


@pytest.mark.parametrize("renew_for", [0, 0.5])
def test_a_hung_job_loses_its_lock(locks, events, renew_for):
    assert can_take(locks, "connects")
    began = time.monotonic()
    with locks.lock("job", lock_at_most_for=0.5, renew_for=renew_for) as lease:
        wait_until(lambda: can_take(locks, "job"))
        assert lease.lost, "the holder knows no later than a rival can win"
        assert time.monotonic() - began >= 0.5
        wait_until(lambda: "lease-lost" in kinds(events))
    assert kinds(events).count("lease-lost") == 1


def test_a_thousand_locks_share_one_renewal_thread(locks):
    assert can_take(locks, "connects")
    before = set(threading.enumerate())
    with ExitStack() as stack:
        leases = [stack.enter_context(locks.lock(f"job{number}", lock_at_most_for=9)) for number in range(1000)]
        deadlines = [lease._deadline for lease in leases]
        wait_until(lambda: all(lease._deadline > first for lease, first in zip(leases, deadlines, strict=True)))
        assert set(threading.enumerate()) <= before, "the first lock's thread serves them all"
        assert not any(lease.lost for lease in leases)


def test_what_would_run_outside_the_lock_is_refused(locks):
    def generator():
        yield

    async def async_generator():
        yield

    for job in (generator, async_generator, staticmethod(print), classmethod(print), dict):
        with pytest.raises(TypeError):
            locks.singleton("job")(job)
    with pytest.raises(TypeError, match="needs a name"):
        locks.singleton(generator)
    with pytest.raises(TypeError, match="returned a coroutine"):
        locks.singleton("job")(lambda: asyncio.sleep(0))()


def test_events_reach_the_log_and_a_broken_listener_changes_nothing(locks, events, caplog):
    caplog.set_level(logging.DEBUG, "schedlint.runtime")
    locks.add_listener(lambda event: 1 / 0)
    assert locks.singleton("job")(lambda: "ran")() == "ran"
    assert [record.lock_event for record in caplog.records if not record.exc_info] == ["acquired", "finished"]
    assert events[1].duration >= 0
    assert events[0].token == events[1].token


def test_prometheus(locks):
    registry, began = CollectorRegistry(), time.time()
    locks.add_listener(PrometheusListener(registry))
    job = locks.singleton("job", lock_at_least_for="5m", key=lambda n: n)(lambda n: 1 / n)
    with pytest.raises(ZeroDivisionError):
        job(0)
    value = functools.partial(registry.get_sample_value, labels={"lock": "job"})
    assert value("schedlint_job_last_success_timestamp_seconds") is None
    assert [job(1), job(1)] == [1, None]
    assert value("schedlint_job_last_success_timestamp_seconds") >= began
    assert value("schedlint_job_duration_seconds_count") == 2
    assert value("schedlint_lock_events_total", labels={"lock": "job", "event": "skipped"}) == 1


def test_the_test_switch():
    locks = Locks.from_env("NO_SUCH_VARIABLE")

    @locks.singleton("job", every="1h")
    def job():
        current_lease().verify(None)
        return current_lease().token

    with testing.without_store(), ThreadPoolExecutor() as pool:
        assert [job(), pool.submit(job).result()] == [1, 2]
        assert asyncio.run(locks.singleton("job")(asyncio.sleep)(0, "ran")) == "ran"
    with pytest.raises(Exception, match="NO_SUCH_VARIABLE"):
        job()
