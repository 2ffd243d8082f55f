"""The life of a lease, the same on every store: acquire, renew, release."""

import os
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep
from typing import TypeVar

from ._durations import SECOND
from ._errors import ConfigurationError, LockBusy, LockError, StoreError, scrubbed
from ._events import Events
from ._lease import Lease
from ._process import PerProcess
from ._renewal import Renewer
from ._stores.base import Request, Store
from ._terms import Terms

T = TypeVar("T")

# The first retry is immediate, because the usual cause is a connection that went stale between two ticks.
_RETRY_PAUSES = (0, 0.1, 0.5)
_RENEWALS_PER_LEASE = 3


class Keeper:
    """Takes leases from one store and keeps them alive."""

    def __init__(self, open_store: Callable[[], Store], events: Events, timeout: float) -> None:
        self._open_store = open_store
        self._opened: dict[None, Store] = {}
        self._events = events
        self._timeout = timeout
        self._renewer = PerProcess(lambda: Renewer(self._renew))

    def store(self) -> Store:
        if not self._opened:
            # Threads that race here agree on one store without a mutex, which a fork could leave locked.
            self._opened.setdefault(None, self._open_store())
        return self._opened[None]

    def close(self) -> None:
        for store in self._opened.values():
            store.close()

    def acquire(self, job: str, name: str, terms: Terms, manual: bool) -> Lease:
        """Take the lock, or raise `LockBusy`, `StoreError` or `ConfigurationError`."""
        try:
            lease = self._take(self.store(), job, name, terms, manual)
        except Exception as error:
            failure = _explained(name, "was not taken, so its job does not run", error)
        else:
            if lease is None:
                self._events.emit("skipped", job, name)
                raise LockBusy(f"the lock {name!r} is taken")
            self._renewer.get().add(lease, self._next_renewal(lease))
            self._events.emit("acquired", job, name, lease.token)
            return lease
        self._events.emit("store-error", job, name, error=failure)
        raise failure

    def _take(self, store: Store, job: str, name: str, terms: Terms, manual: bool) -> Lease | None:
        request = Request(name, store.new_owner(), terms)
        if manual:
            request = self._past_the_hold(store, request)
        began = monotonic()
        try:
            token, sent, _ = self.retried(lambda: store.acquire(request))
            deadline = max(began + request.terms.hold / SECOND, sent + terms.lease / SECOND)
            if token is not None and monotonic() >= deadline:
                raise StoreError("the store's answer took longer than lock_at_most_for")
        except ConfigurationError:
            raise
        except BaseException:
            # The store may have granted what we never heard of. Leave the tick to another replica.
            with suppress(LockError):
                store.release(request.unused(), 0)
            raise
        return None if token is None else Lease(store, job, request, token, deadline)

    def _past_the_hold(self, store: Store, request: Request) -> Request:
        """A manual run displaces a finished holder and keeps what is left of its hold. It adds none of its own."""
        state, _, _ = self.retried(lambda: store.state(request.name))
        terms = request.terms._replace(hold=0, period=0, slack=0)
        if state and state.finished and state.remaining > 0:
            return Request(request.name, request.owner, terms._replace(hold=state.remaining), displaces=state.owner)
        return request._replace(terms=terms)

    def finish(self, lease: Lease, error: BaseException | None) -> None:
        """Give the lease back after its job returned or raised. The hold stays."""
        if lease._pid != os.getpid():  # A forked child is unwinding the stack of its parent's job.
            return
        duration = monotonic() - lease._started
        self._release(lease, lease._request)
        self._events.emit(
            "finished" if error is None else "failed", lease._job, lease.name, lease.token, duration, error
        )

    def abandon(self, lease: Lease) -> None:
        """Give back a lease whose job never started, with no hold."""
        self._release(lease, lease._request.unused())

    def _release(self, lease: Lease, request: Request) -> None:
        lost = lease.lost
        lease._ended = True
        self._renewer.get().remove(lease)
        try:
            released, _, repeated = self.retried(lambda: lease._store.release(request, lease.token))
            # A retry cannot tell a lost lease from its own first attempt having worked.
            lost = lost or not (released or repeated)
        except Exception as error:
            self._report(lease, "was not released, and stays taken until its lease ends", error)
        if lost:
            self._lose(lease)

    def _renew(self, lease: Lease) -> float | None:
        terms = lease._request.terms
        if lease._ended:
            return None
        if lease.lost:
            self._lose(lease)
            return None
        if monotonic() - lease._started >= terms.renew_for / SECOND:
            return lease._deadline
        try:
            renewed, sent, _ = self.retried(lambda: lease._store.renew(lease._request), _RETRY_PAUSES[:1])
        except Exception as error:
            self._report(lease, "was not renewed", error)
            return min(monotonic() + min(terms.lease / SECOND / 10, 10), lease._deadline)
        if renewed and not lease.lost:
            lease._deadline = max(lease._deadline, sent + terms.lease / SECOND)
            return self._next_renewal(lease)
        if not lease._ended:
            self._lose(lease)
        return None

    @staticmethod
    def _next_renewal(lease: Lease) -> float:
        seconds = lease._request.terms.lease / SECOND
        return lease._deadline - seconds + seconds / _RENEWALS_PER_LEASE

    def _lose(self, lease: Lease) -> None:
        lease._lost = True
        # The job's thread and the renewer can both notice. It is told once, and before the job's end is.
        with lease._telling:
            if not lease._loss_told:
                lease._loss_told = True
                self._events.emit("lease-lost", lease._job, lease.name, lease.token)

    def _report(self, lease: Lease, outcome: str, error: Exception) -> None:
        self._events.emit(
            "store-error", lease._job, lease.name, lease.token, error=_explained(lease.name, outcome, error)
        )

    def retried(self, call: Callable[[], T], pauses: tuple[float, ...] = _RETRY_PAUSES) -> tuple[T, float, bool]:
        """The answer, when the attempt that got it began, and whether an earlier attempt failed."""
        began = sent = monotonic()
        attempt = 0
        while True:
            try:
                return call(), sent, attempt > 0
            except StoreError:
                if attempt == len(pauses) or (attempt and monotonic() - began > self._timeout):
                    raise
            sleep(pauses[attempt])
            attempt, sent = attempt + 1, monotonic()


def _explained(name: str, outcome: str, error: Exception) -> LockError:
    cause = scrubbed(error)
    return type(cause)(f"lock {name!r} {outcome}: {cause}")
