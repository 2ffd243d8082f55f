"""The statements on the tables of runs and shards.

A shard's row is its own lease: whoever finds it unfinished and past `due_at` may take it. A run's row sums its shards.
"""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from .._records import Failure, Run, Status
from .._shards import Part
from .ledger import Ledger, moment
from .tables import MARKER, RUNS, SHARDS

_RUN = "job = :job AND business_date = :day"
_SHARD = f"{_RUN} AND number = :number"
_OURS = f"{_SHARD} AND owner = :owner AND status = 'running'"
_UNFINISHED = "status IN ('created', 'running')"
_FAILED = "status IN ('failed', 'partial-success')"


class ShardRow(NamedTuple):
    part: Part
    ours: bool
    attempt: int
    """Counted from the last retry by hand."""
    total: int
    failed: int
    failures: list[Failure]
    due_in: int | None
    """None once it is finished."""


class RunRows:
    """The rows of one run."""

    def __init__(self, ledger: Ledger, job: str, day: date) -> None:
        self._ledger = ledger
        self._dialect = dialect = ledger.dialect
        self._runs, self._shards = RUNS.table(dialect), SHARDS.table(dialect)
        self._ids = {"job": job, "day": day.isoformat()}
        self._due = f"{_UNFINISHED} AND (due_at IS NULL OR due_at <= {ledger.now()})"
        self._due_in = f"COALESCE({dialect.micros('due_at')} - {dialect.now}, 0)"

    def _execute(self, sql: str, **parameters: object) -> Sequence[Sequence[Any]]:
        return self._ledger.execute(sql, **self._ids, **parameters).rows

    def create(self, finish_within: int) -> None:
        self._ledger.prepare(SHARDS)
        self._ledger.prepare(RUNS)
        columns = f"job, business_date, status, created_at, overdue_at, {MARKER}"
        values = f":job, :day, 'created', {self._ledger.now()}, {self._ledger.now(finish_within)}, NULL"
        self._execute(self._dialect.insert_new(self._runs, columns, values, "job, business_date"))

    def get(self) -> Run | None:
        return next(iter(_select_runs(self._ledger, f"WHERE {_RUN}", **self._ids)), None)

    def is_planned(self) -> bool:
        return bool(self._execute(f"SELECT 1 FROM {self._shards} WHERE {_SHARD}", number=0))

    def plan(self, parts: Sequence[Part]) -> None:
        """One statement, so a plan is stored whole, and of two that differ the second fails whole."""
        columns = f"job, business_date, number, first_id, last_id, modulus, status, {MARKER}"
        values = ", ".join(
            f"(:job, :day, {number}, {part.first:d}, {part.last:d}, {part.modulus:d}, 'created', NULL)"
            for number, part in enumerate(parts)
        )
        sql = f"INSERT INTO {self._shards} ({columns}) VALUES {values}"
        self._ledger.retried(lambda: self.is_planned() or self._ledger.store.execute(sql, self._ids))

    def unfinished(self) -> list[tuple[int, int]]:
        """The number of each such shard, and the time until it is due."""
        sql = f"SELECT number, {self._due_in} FROM {self._shards} WHERE {_RUN} AND {_UNFINISHED} ORDER BY number"
        return [(number, int(due_in)) for number, due_in in self._execute(sql)]

    def unsent(self, presumed_lost_after: int) -> list[int]:
        sql = f"""SELECT number FROM {self._shards} WHERE {_RUN} AND {self._due}
                  AND (sent_at IS NULL OR sent_at <= {self._ledger.now(-presumed_lost_after)}) ORDER BY number"""
        return [row[0] for row in self._execute(sql)]

    def mark_sent(self, number: int) -> None:
        self._execute(f"UPDATE {self._shards} SET sent_at = {self._ledger.now()} WHERE {_SHARD}", number=number)

    def take(self, number: int, owner: str, lease: int) -> ShardRow | None:
        """Take the shard if it is due, and say how it stands either way."""
        take = f"""UPDATE {self._shards} SET status = 'running', owner = :owner, due_at = {self._ledger.now(lease)},
                       attempts = attempts + 1, revision = revision + 1,
                       started_at = COALESCE(started_at, {self._ledger.now()})
                   WHERE {_SHARD} AND {self._due} AND COALESCE(owner, '') <> :owner"""
        self._execute(take, number=number, owner=owner)
        read = f"""SELECT first_id, last_id, modulus, owner = :owner, attempts - forgiven, total, failed, failures,
                       CASE WHEN {_UNFINISHED} THEN {self._due_in} END FROM {self._shards} WHERE {_SHARD}"""
        for *part, ours, attempt, total, failed, listed, due_in in self._execute(read, number=number, owner=owner):
            return ShardRow(Part(*part), bool(ours), attempt, total, failed, _failures(number, listed), due_in)
        return None

    def renew(self, number: int, owner: str, lease: int) -> bool:
        sql = f"UPDATE {self._shards} SET due_at = {self._ledger.now(lease)} WHERE {_OURS}"
        return self._ledger.change(sql, **self._ids, number=number, owner=owner) > 0

    def record(
        self, number: int, owner: str, total: int, failed: int, failures: list[Failure], retry_in: int | None
    ) -> None:
        """Write an attempt's result, unless the shard has been taken over."""
        if retry_in is None:
            status, due_at, finished_at = _outcome(total - failed, bool(failures)), "NULL", self._ledger.now()
        else:
            status, due_at, finished_at = "created", self._ledger.now(retry_in), "NULL"
        sql = f"""UPDATE {self._shards} SET status = '{status}', due_at = {due_at}, finished_at = {finished_at},
                      total = :total, succeeded = :succeeded, failed = :failed, failures = :failures,
                      revision = revision + 1 WHERE {_OURS}"""
        listed = json.dumps([{"kind": each.kind, "item": each.item, "error": each.error} for each in failures])
        self._execute(
            sql, number=number, owner=owner, total=total, succeeded=total - failed, failed=failed, failures=listed
        )

    def sum_up(self) -> None:
        """Bring the run's row up to date. Revisions only rise, so an older sum cannot overwrite a newer one."""
        sums = f"""SELECT SUM(revision), SUM(total), SUM(succeeded), SUM(failed),
                       SUM({self._dialect.greatest}(attempts - 1, 0)), COUNT(CASE WHEN {_UNFINISHED} THEN 1 END),
                       COUNT(CASE WHEN {_FAILED} THEN 1 END), COUNT(CASE WHEN status = 'success' THEN 1 END)
                   FROM {self._shards} WHERE {_RUN}"""
        revision, total, succeeded, failed, retries, unfinished, bad, good = (
            int(value or 0) for value in self._execute(sums)[0]
        )
        # Where the job counts no items, a shard that ended well is the only sign of success.
        status = "running" if unfinished else _outcome(succeeded if total else good, bad > 0)
        sql = f"""UPDATE {self._runs} SET status = '{status}', total = :total, succeeded = :succeeded, failed = :failed,
                      retries = :retries, started_at = COALESCE(started_at, {self._ledger.now()}),
                      finished_at = {"NULL" if unfinished else self._ledger.now()}, revision = :revision
                  WHERE {_RUN} AND revision < :revision"""
        self._execute(sql, total=total, succeeded=succeeded, failed=failed, retries=retries, revision=revision)

    def reopen_failed(self) -> int:
        sql = f"""UPDATE {self._shards} SET status = 'created', forgiven = attempts, sent_at = NULL, finished_at = NULL,
                      failures = NULL, revision = revision + 1 WHERE {_RUN} AND {_FAILED}"""
        reopened = self._ledger.change(sql, **self._ids)
        self.sum_up()
        return reopened

    def failures(self) -> list[Failure]:
        sql = f"SELECT number, failures FROM {self._shards} WHERE {_RUN} AND failures <> '[]' ORDER BY number"
        return [failure for number, listed in self._execute(sql) for failure in _failures(number, listed)]


def _failures(number: int, listed: str | None) -> list[Failure]:
    return [Failure(number, each["kind"], each["item"], each["error"]) for each in json.loads(listed or "[]")]


def _outcome(successes: int, has_failures: bool) -> Status:
    return "success" if not has_failures else "partial-success" if successes else "failed"


def unfinished_runs(ledger: Ledger, job: str) -> list[Run]:
    return _select_runs(ledger, f"WHERE job = :job AND {_UNFINISHED} ORDER BY business_date", job=job)


def history(ledger: Ledger, job: str | None, limit: int, troubled: bool = False) -> list[Run]:
    """Newest first. Troubled runs are those that are overdue, or ended with failures."""
    conditions = ["job = :job" if job else "1 = 1", *([f"({_FAILED} OR {_overdue(ledger)})"] if troubled else [])]
    clause = f"WHERE {' AND '.join(conditions)} ORDER BY business_date DESC, job LIMIT {limit:d}"
    return _select_runs(ledger, clause, job=job)


def _overdue(ledger: Ledger) -> str:
    return f"({_UNFINISHED} AND overdue_at <= {ledger.now()})"


def _select_runs(ledger: Ledger, clause: str, **parameters: object) -> list[Run]:
    if not (ledger.exists(RUNS) and ledger.exists(SHARDS)):
        return []
    micros = ledger.dialect.micros
    sql = f"""SELECT job, business_date, status, total, succeeded, failed, retries, {micros("started_at")},
                  {micros("finished_at")}, {_overdue(ledger)} FROM {RUNS.table(ledger.dialect)} {clause}"""
    return [
        Run(job, date.fromisoformat(day), status, total, good, bad, retries, moment(start), moment(end), bool(late))
        for job, day, status, total, good, bad, retries, start, end, late in ledger.execute(sql, **parameters).rows
    ]
