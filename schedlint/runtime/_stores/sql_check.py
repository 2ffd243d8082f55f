"""Test a live SQL store without changing it."""

import re
from collections.abc import Iterator

from .._durations import SECOND
from .._errors import StoreError
from .base import Finding
from .dialects import COLUMNS
from .sql import SqlStore

_OUR_OWNER = re.compile(r":\d+:[0-9a-f]{24}\b")


def check(store: SqlStore) -> Iterator[Finding]:
    dialect, name = store.dialect, store.dialect.table
    table = dialect.describe(store.execute)
    yield Finding("ok", "connection", "the database answers")
    if table is None:
        if dialect.may_create(store.execute):
            yield Finding("warning", "table", f"{name} does not exist yet; the first lock will create it")
        else:
            remedy = "have its owner run the output of `schedlint store schema`"
            yield Finding("error", "table", f"{name} is missing or hidden, and this role cannot create it: {remedy}")
        return
    if fault := table.fault():
        yield Finding("error", "table", f"{name} {fault}")
        return
    yield Finding("ok", "primary key", f"`name` is unique in {name}")
    if table.tick >= SECOND:
        yield Finding("warning", "precision", "times are kept in whole seconds, so leases and holds are rounded up")
    refused = list(_refused_rights(store))
    yield from refused or [Finding("ok", "rights", "this role can select, insert and update")]
    cautions = [*dialect.cautions(store.execute, table), *([] if refused else _clocks_ahead(store))]
    yield from cautions
    if not any(finding.subject == "time zone" for finding in cautions):
        yield Finding("ok", "time zone", "the columns hold UTC, whatever the zone of a connection")


def _refused_rights(store: SqlStore) -> Iterator[Finding]:
    table = store.dialect.table
    select = f"SELECT {', '.join(COLUMNS)} FROM {table} WHERE 1 = 0"
    same = ", ".join(f"{column} = {column}" for column in COLUMNS[1:])
    for sql in (select, f"{store.dialect.insert_into()} {select}", f"UPDATE {table} SET {same} WHERE 1 = 0"):
        try:
            store.execute(sql)
        except StoreError as error:
            yield Finding("error", "rights", f"{sql.split()[0]} on {table} fails: {error}")


def _clocks_ahead(store: SqlStore) -> Iterator[Finding]:
    """Rows of other clients that were locked in the future. Ours may be, by the slack of `every=`."""
    now = int(store.execute(f"SELECT {store.dialect.now}").rows[0][0])
    for state in store.states():
        ahead = ((state.token or 0) - now) / SECOND
        if ahead > 60 and not _OUR_OWNER.search(state.owner):
            yield Finding(
                "error",
                "time zone",
                f"{state.owner!r} locked {state.name!r} {ahead / 60:.0f} minutes in the future, so it does not write "
                "the database's UTC: configure ShedLock with usingDbTime()",
            )
