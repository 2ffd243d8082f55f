"""Where PostgreSQL, MySQL and SQLite differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .._errors import StoreError
from .base import Finding
from .statements import Parameters, Result

Execute = Callable[[str, Parameters], Result]

COLUMNS = ("name", "lock_until", "locked_at", "locked_by")


class Table(NamedTuple):
    """What was found of an existing lock table, which someone else may have defined."""

    missing: tuple[str, ...]
    unique_name: bool
    tick: int
    """The resolution of its times, in microseconds."""
    zoned_until: bool
    zoned_at: bool

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> "Table | None":
        """From a row for each column: name, whether it is unique, digits of a second, whether it has a time zone."""
        found = {name.lower(): (bool(unique), digits, bool(zoned)) for name, unique, digits, zoned in rows}
        if not found:
            return None
        name, until, at, _ = (found.get(column, (False, 0, False)) for column in COLUMNS)
        missing = tuple(column for column in COLUMNS if column not in found)
        return cls(missing, name[0], 10 ** (6 - min(until[1] or 0, at[1] or 0)), until[2], at[2])

    def fault(self) -> str:
        if self.missing:
            return f"is not a lock table: it lacks {', '.join(self.missing)}"
        return "" if self.unique_name else "has no primary key on `name` alone, so every replica could win"


class Dialect(ABC):
    now: str
    """The database's clock, in microseconds since 1970 UTC. It stands still within a statement."""
    greatest, least, divide = "GREATEST", "LEAST", "/"
    time_type, table_options = "TIMESTAMP", ""
    exact_text, long_text = "", "TEXT"
    counted = " RETURNING 1"
    """Added to a statement so that every driver tells how many rows it changed."""
    one_writer = False
    on_connect = ""
    unflushed = ""
    """Added to a statement whose loss in a crash is harmless, so that it need not wait for the disk."""
    conflicts: frozenset[str] = frozenset()
    """Error codes that mean: run the statement again."""
    duplicates: frozenset[str] = frozenset()
    refusals: frozenset[str] = frozenset()
    """Error codes that mean: this role may not."""

    def __init__(self, table: str) -> None:
        self.table = table

    @abstractmethod
    def micros(self, column: str) -> str:
        """A time column as microseconds since 1970 UTC."""

    @abstractmethod
    def timestamp(self, micros: str, zoned: bool = False) -> str:
        """The reverse of `micros`."""

    @abstractmethod
    def describe(self, execute: Execute) -> Table | None: ...

    @abstractmethod
    def columns(self, table: str) -> tuple[str, Parameters]:
        """A query with a row for each column of any table: its name, and whether it is part of the primary key."""

    @abstractmethod
    def pin(self) -> str:
        """Returns a row if :owner has :name, and keeps rivals off it until the transaction ends."""

    def ddl(self) -> str:
        name = f"name VARCHAR(64){self.exact_text} NOT NULL PRIMARY KEY"
        times = [f"{column} {self.time_type} NOT NULL" for column in ("lock_until", "locked_at")]
        return self.create_table(self.table, [name, *times, "locked_by VARCHAR(255) NOT NULL"])

    def create_table(self, table: str, lines: list[str], sparse_index: str = "") -> str:
        """`sparse_index` is a column that is searched, and NULL in nearly every row."""
        body = ",\n    ".join(lines)
        return f"CREATE TABLE IF NOT EXISTS {table} (\n    {body}\n){self.table_options}"

    def insert_new(self, table: str, columns: str, values: str, key: str) -> str:
        """Inserts a row unless its key exists, without an error that would end the caller's transaction."""
        return f"INSERT INTO {table} ({columns}) VALUES ({values}) ON CONFLICT ({key}) DO NOTHING"

    def create_once(self, ddl: str) -> str:
        return ddl

    def may_create(self, execute: Execute) -> bool:
        return True

    def finite(self, column: str) -> str:
        return column

    def claimable(self, condition: str) -> str:
        return condition

    def new_token(self, micros: str, table: Table) -> str:
        return self.timestamp(micros, table.zoned_at)

    def same_token(self, table: Table) -> str:
        return ""

    def update(self, assignments: str, condition: str) -> str:
        return f"UPDATE {self.table} SET {assignments} WHERE {condition} RETURNING {self.micros('locked_at')}"

    def insert(self, values: str) -> str:
        return f"{self.insert_into()} VALUES ({values}) ON CONFLICT DO NOTHING RETURNING {self.micros('locked_at')}"

    def insert_into(self) -> str:
        return f"INSERT INTO {self.table} ({', '.join(COLUMNS)})"

    def token(self, result: Result) -> int | None:
        return int(result.rows[0][0]) if result.rows else None

    def cautions(self, execute: Execute, table: Table) -> Iterator[Finding]:
        """What is wrong with this database's time zones, or otherwise particular to it."""
        yield from ()


class PostgreSql(Dialect):
    now = "CAST(date_part('epoch', statement_timestamp()) * 1000000 AS BIGINT)"
    unflushed = ", set_config('synchronous_commit', 'off', true)"
    conflicts = frozenset({"40001", "40P01"})
    refusals = frozenset({"42501", "3F000"})

    def micros(self, column: str) -> str:
        # Right for both column types, in any connection's zone: a time without zone is read as UTC.
        return f"CAST(date_part('epoch', {column}) * 1000000 AS BIGINT)"

    def timestamp(self, micros: str, zoned: bool = False) -> str:
        return f"({'TIMESTAMPTZ' if zoned else 'TIMESTAMP'} 'epoch' + ({micros}) * INTERVAL '1 microsecond')"

    def finite(self, column: str) -> str:
        return f"LEAST({column}, '2200-01-01')"  # People pause a job with 'infinity'.

    def claimable(self, condition: str) -> str:
        # FOR UPDATE is the one row lock that `pin` excludes, so renewal and release pass a pin and rivals skip.
        return f"name = (SELECT name FROM {self.table} WHERE {condition} FOR UPDATE SKIP LOCKED)"

    def pin(self) -> str:
        return f"SELECT 1 FROM {self.table} WHERE name = :name AND locked_by = :owner FOR KEY SHARE"

    def create_table(self, table: str, lines: list[str], sparse_index: str = "") -> str:
        ddl = super().create_table(table, lines)
        name = f"{table.rpartition('.')[2]}_{sparse_index}"
        index = f"CREATE INDEX IF NOT EXISTS {name} ON {table} ({sparse_index}) WHERE {sparse_index} IS NOT NULL"
        return f"{ddl};\n{index}" if sparse_index else ddl

    def columns(self, table: str) -> tuple[str, Parameters]:
        sql = """SELECT attname,
                     EXISTS (SELECT 1 FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY(indkey))
                 FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped"""
        return sql, {"table": table}

    def create_once(self, ddl: str) -> str:
        # IF NOT EXISTS alone fails when two connections race.
        return f"DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('schedlint')); {ddl}; END $$"

    def may_create(self, execute: Execute) -> bool:
        sql = """SELECT 1 FROM pg_namespace WHERE has_schema_privilege(oid, 'CREATE')
                 AND nspname = COALESCE(NULLIF(:schema, ''), current_schema())"""
        return bool(execute(sql, {"schema": self.table.rpartition(".")[0].lower()}).rows)

    def describe(self, execute: Execute) -> Table | None:
        sql = """SELECT attname,
                     EXISTS (SELECT 1 FROM pg_index WHERE indrelid = attrelid AND indisunique AND indisvalid
                             AND indpred IS NULL AND indnkeyatts = 1 AND indkey[0] = attnum),
                     CASE WHEN atttypmod BETWEEN 0 AND 6 THEN atttypmod ELSE 6 END,
                     atttypid = to_regtype('timestamptz')
                 FROM pg_attribute WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped"""
        return Table.of(execute(sql, {"table": self.table}).rows)

    def cautions(self, execute: Execute, table: Table) -> Iterator[Finding]:
        if table.zoned_until or table.zoned_at:
            yield Finding(
                "warning",
                "time zone",
                "the columns are TIMESTAMPTZ. That suits schedlint, but ShedLock in a JVM outside UTC writes them "
                "hours off: use TIMESTAMP if you share them",
            )


class MySql(Dialect):
    now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
    divide = "DIV"
    # The default collation would make `Job` and `job` one lock, and TIMESTAMP shifts with the connection's zone.
    exact_text, time_type = " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "DATETIME(6)"
    long_text, counted = "MEDIUMTEXT", ""
    table_options = " ENGINE=InnoDB"
    # All clients of a table with TIMESTAMP columns must share one zone. The server's is the one that a JVM gets.
    on_connect = "SET time_zone = DEFAULT"
    conflicts = frozenset({"1213"})
    duplicates = frozenset({"1062"})
    refusals = frozenset({"1044", "1046", "1049", "1142", "1143"})

    def micros(self, column: str) -> str:
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column})"

    def timestamp(self, micros: str, zoned: bool = False) -> str:
        return f"(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL ({micros}) MICROSECOND)"

    # There is no RETURNING, and what the row count means depends on a flag of the connection.
    # LAST_INSERT_ID(x) sends x back with the reply, and is evaluated only for a row that matched.
    def new_token(self, micros: str, table: Table) -> str:
        return self.timestamp(f"LAST_INSERT_ID({micros})")

    def same_token(self, table: Table) -> str:
        return f", locked_at = {self.new_token(self.micros('locked_at'), table)}"

    def token(self, result: Result) -> int | None:
        return result.last_id or None

    def update(self, assignments: str, condition: str) -> str:
        return f"UPDATE {self.table} SET {assignments} WHERE {condition}"

    def insert(self, values: str) -> str:
        return f"{self.insert_into()} VALUES ({values})"  # IGNORE would also hide a value that does not fit.

    def insert_new(self, table: str, columns: str, values: str, key: str) -> str:
        # Unlike an upsert's, this row count does not depend on the connection's flags. Callers pass values that fit.
        return f"INSERT IGNORE INTO {table} ({columns}) VALUES ({values})"

    def create_table(self, table: str, lines: list[str], sparse_index: str = "") -> str:
        return super().create_table(table, [*lines, f"KEY ({sparse_index})"] if sparse_index else lines)

    def columns(self, table: str) -> tuple[str, Parameters]:
        sql = """SELECT column_name, column_key = 'PRI' FROM information_schema.columns
                 WHERE table_schema = COALESCE(NULLIF(:schema, ''), DATABASE()) AND table_name = :table"""
        schema, _, name = table.rpartition(".")
        return sql, {"schema": schema, "table": name}

    def pin(self) -> str:
        return f"SELECT 1 FROM {self.table} WHERE name = :name AND locked_by = :owner LOCK IN SHARE MODE"

    def may_create(self, execute: Execute) -> bool:
        try:
            execute("PREPARE schedlint_check FROM :ddl", {"ddl": self.ddl()})  # Checks rights, and runs nothing.
        except StoreError as error:
            if error.code not in self.refusals:
                raise
            return False
        return True

    def describe(self, execute: Execute) -> Table | None:
        here = "table_schema = COALESCE(NULLIF(:schema, ''), DATABASE()) AND table_name = :table"
        sql = f"""SELECT column_name,
                      column_name IN (SELECT MAX(column_name) FROM information_schema.statistics
                                      WHERE {here} AND non_unique = 0 GROUP BY index_name HAVING COUNT(*) = 1),
                      datetime_precision, data_type = 'timestamp'
                  FROM information_schema.columns WHERE {here}"""
        schema, _, table = self.table.rpartition(".")
        return Table.of(execute(sql, {"schema": schema, "table": table}).rows)

    def cautions(self, execute: Execute, table: Table) -> Iterator[Finding]:
        if table.zoned_until or table.zoned_at:
            zone = execute("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)", {}).rows[0][0]
            yield Finding(
                "warning",
                "time zone",
                f"TIMESTAMP columns shift with each connection's zone. schedlint uses the server's ({zone}); "
                "a client in another would take live locks. DATETIME(6) columns are immune",
            )


class Sqlite(Dialect):
    now = "(CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000)"
    greatest, least = "MAX", "MIN"
    one_writer = True

    def columns(self, table: str) -> tuple[str, Parameters]:
        return "SELECT name, pk FROM pragma_table_info(:table)", {"table": table.rpartition(".")[2]}

    def micros(self, column: str) -> str:
        return f"(CAST(ROUND((julianday({column}) - 2440587.5) * 86400000) AS INTEGER) * 1000)"

    def timestamp(self, micros: str, zoned: bool = False) -> str:
        return f"strftime('%Y-%m-%d %H:%M:%f', ({micros}) / 1000000.0, 'unixepoch')"

    def pin(self) -> str:
        # Only a write takes SQLite's one lock.
        return f"UPDATE {self.table} SET name = name WHERE name = :name AND locked_by = :owner RETURNING 1"

    def describe(self, execute: Execute) -> Table | None:
        sql = """SELECT c.name,
                     EXISTS (SELECT 1 FROM pragma_index_list(:table) i WHERE i."unique" AND NOT i.partial
                             AND (SELECT group_concat(name) FROM pragma_index_info(i.name)) = c.name),
                     3, 0
                 FROM pragma_table_info(:table) c"""
        return Table.of(execute(sql, {"table": self.table.rpartition(".")[2]}).rows)

    def cautions(self, execute: Execute, table: Table) -> Iterator[Finding]:
        yield Finding("warning", "reach", "SQLite locks out only the processes of one host that open this very file")


DIALECTS: dict[str, type[Dialect]] = {"postgresql": PostgreSql, "mysql": MySql, "sqlite": Sqlite}
