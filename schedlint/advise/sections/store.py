"""Where new locks are kept, and how their table is made."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from schedlint.advise import migrations
from schedlint.advise.document import Block, Code, Paragraph, Section, code, fields, listed
from schedlint.advise.holdings import STORE_TITLES, Holdings
from schedlint.advise.ladder import Advice
from schedlint.advise.situation import ShedLockSetUp, Situation
from schedlint.checks import facts

_DRIVERS = {"postgresql": "psycopg[binary]", "mysql": "pymysql", "redis": "redis"}
_USABLE = {"postgresql": ("psycopg", "psycopg2", "asyncpg"), "mysql": ("pymysql", "mysqlclient"), "redis": ("redis",)}
_OWN_DATA = "It holds the jobs' data, so its locks reach exactly the processes that could collide."
_REDIS_CARE = "Set `appendonly yes` and `maxmemory-policy noeviction`, or locks can vanish."
_TABLE_BY_TOOL = {
    "flyway": "`fix` writes it to {}, which Flyway runs at the next start.",
    "liquibase": "`fix` adds a change set to {}, which Liquibase runs at the next start.",
    "schema.sql": "`fix` adds it to {}, which runs at each start.",
    "start-up": "No migration tool is seen, so the new class creates it at start-up. Its role must be allowed to.",
    "defined": "{} defines it already. Make sure that production has it: without it no locked job runs.",
}


class Keeping(NamedTuple):
    section: Section | None = None
    create: str = ""  # the shell command that makes the table
    untested: bool = False  # the store is new, and `schedlint store check` can test it
    shedlock_version: str | None = None  # that `fix` adds


def keeping(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Keeping:
    new = [each for each in advice if each.terms]
    python = _python(situation, holdings, advice) if any(e.job.language == "python" for e in new) else Keeping()
    jvm = _jvm(situation, holdings, [each for each in new if each.job.language != "python"])
    blocks = [block for each in (python, jvm) if each.section for block in each.section.blocks]
    return Keeping(_section(blocks), python.create, python.untested, jvm.shedlock_version)


def _section(blocks: Sequence[Block]) -> Section | None:
    return Section("store", "The lock store", blocks) if blocks else None


def _chosen(holdings: Holdings, name: str) -> str:
    span, word = holdings.stores[name]
    return f"{STORE_TITLES[name]} ({code(word)} at {code(span)})"


def _others(holdings: Holdings, chosen: str) -> str:
    notes = []
    if "redis" in holdings.stores and chosen != "redis":
        notes.append(f"{_chosen(holdings, 'redis')} can lose locks when it evicts keys or restarts.")
    if chosen == "postgresql" and "mysql" in holdings.stores:
        notes.append(
            f"If production is on {_chosen(holdings, 'mysql')}, take the DDL of `schedlint store schema mysql`."
        )
    if "sqlite" in holdings.stores:
        notes.append(f"{_chosen(holdings, 'sqlite')} locks out only one host, so production must not use it.")
    return " ".join(notes)


def _python(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Keeping:
    if situation.locks_at:
        return Keeping(_section([Paragraph(f"The new locks join those of {code(situation.locks_at)}.")]))
    store = situation.store
    way = f"the URL in {code('$' + holdings.url_variable)}"
    if store and store.kind != "env":
        way = (
            f"Django's database {code(store.name)}"
            if store.kind == "django"
            else code(f"{store.name}.{store.expression}")
        )
    name = next((name for name in _DRIVERS if name in holdings.stores and (name != "redis" or not store)), None)
    if name is None:
        text = (
            f"The locks go to {way}. No PostgreSQL, MySQL or Redis shows in the project, "
            "and it must be one of them, with its driver installed."
        )
        hint = f"{_others(holdings, '')} `schedlint store schema postgresql` (or `mysql`) prints the table."
        return Keeping(_section([Paragraph(f"{text} {hint.strip()}")]), untested=True)
    have = next(filter(None, map(holdings.dependency, _USABLE[name])), None)
    driver = f"{code(have.word)}, which {code(have.span)} lists." if have else f"Add {code(_DRIVERS[name])}."
    why = _OWN_DATA if name != "redis" else _REDIS_CARE
    use = f"{_chosen(holdings, name)}, through {way}. {why}"
    blocks: list[Block] = [fields(("Use", use), ("Not", _others(holdings, name)), ("Driver", driver))]
    if name == "redis":
        return Keeping(_section(blocks), untested=True)
    migration = migrations.for_python(situation, holdings, name, any(map(_uses_keys, advice)))
    return Keeping(_section([*blocks, *migration.blocks]), migration.apply, untested=True)


def _uses_keys(advice: Advice) -> bool:
    """A payment's key is kept by its provider; other keys are kept in a table of ours."""
    unkeyed = facts.unkeyed_effects(advice.job) if "key" in advice.rungs else []
    return advice.job.language == "python" and any(effect.kind != "payment" for effect in unkeyed[:1])


def _jvm(situation: Situation, holdings: Holdings, new: Sequence[Advice]) -> Keeping:
    """Each service is asked about once, by a job that `fix` can lock if it has one."""
    by_service = {each.job.service: each.job for each in sorted(new, key=lambda each: not each.job.unfixable)}
    set_ups = [situation.shedlock_for(job) for job in by_service.values()]
    unique = [set_up for number, set_up in enumerate(set_ups) if set_up not in set_ups[:number]]
    blocks = [block for set_up in unique for block in _shedlock(situation, holdings, set_up)]
    versions = (artifact.partition(":")[2] for set_up in unique for artifact, _ in set_up.dependencies)
    version = next((each for each in versions if re.fullmatch(r"\d+(\.\d+)+", each)), None)
    return Keeping(_section(blocks), shedlock_version=version)


def _shedlock(situation: Situation, holdings: Holdings, set_up: ShedLockSetUp) -> list[Block]:
    guards = [guard for job in situation.project.jobs for guard in job.guards if guard.library == "shedlock"]
    if set_up.obstacle and not guards:
        return _shedlock_by_hand(holdings, set_up.obstacle)
    use = "The project's own ShedLock provider."
    if set_up.store == "Redis":
        use = f"Redis, through the application's connection, as no SQL database is seen. {_REDIS_CARE}"
    elif set_up.store:
        use = f"{set_up.store}, through the application's `DataSource` and on its clock. {_OWN_DATA}"
    added = [f"{code(artifact)} to {code(build)}" for artifact, build in set_up.dependencies]
    added += [f"the class {code(set_up.config)}"] if set_up.config else []
    table = _TABLE_BY_TOOL.get(set_up.tool, "").format(code(set_up.migration))
    summary = fields(("Use", use), ("Set-up", f"`fix` adds {listed(added, 9)}." if added else ""), ("Table", table))
    return [summary, *([Code("sql", set_up.ddl)] if set_up.ddl and set_up.tool != "defined" else [])]


def _shedlock_by_hand(holdings: Holdings, obstacle: str) -> list[Block]:
    name = holdings.database
    use = f"{_chosen(holdings, name)}. {_OWN_DATA}" if name else "A database that every replica reaches."
    steps = (
        f"By hand, because {obstacle}. Add `shedlock-spring`, `shedlock-provider-jdbc-template`, "
        "`@EnableSchedulerLock`, and a `JdbcTemplateLockProvider` bean with `usingDbTime()`."
    )
    ddl = (
        [Code("sql", f"{migrations.statements(name, with_keys=False)[0]};")] if name in ("postgresql", "mysql") else []
    )
    return [fields(("Use", use), ("Set-up", steps)), *ddl]
