"""Where new locks are kept, and how their table is made."""

from collections.abc import Sequence
from typing import NamedTuple

from schedlint.advise import migrations
from schedlint.advise.document import Block, Code, Paragraph, Section, code, fields, listed
from schedlint.advise.holdings import STORE_TITLES, Holdings
from schedlint.advise.ladder import Advice
from schedlint.advise.situation import Situation
from schedlint.checks import facts

_DRIVERS = {"postgresql": "psycopg[binary]", "mysql": "pymysql", "redis": "redis"}
_USABLE = {"postgresql": ("psycopg", "psycopg2", "asyncpg"), "mysql": ("pymysql", "mysqlclient"), "redis": ("redis",)}
_OWN_DATA = "It holds the jobs' data, so its locks reach exactly the processes that could collide."


class Keeping(NamedTuple):
    section: Section | None = None
    create: str = ""  # the shell command that makes the table
    untested: bool = False  # the store is new, and `schedlint store check` can test it


def keeping(situation: Situation, holdings: Holdings, advice: Sequence[Advice]) -> Keeping:
    new = [each for each in advice if each.terms]
    python = _python(situation, holdings, advice) if any(e.job.language == "python" for e in new) else Keeping()
    jvm = _jvm(situation, holdings) if any(each.job.language != "python" for each in new) else Keeping()
    blocks = [block for each in (python, jvm) if each.section for block in each.section.blocks]
    return Keeping(_section(blocks), python.create or jvm.create, python.untested or jvm.untested)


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
        text = f"The locks go to {way}. No PostgreSQL, MySQL or Redis shows in the project, and it must be one of them."
        hint = f"{_others(holdings, '')} `schedlint store schema postgresql` (or `mysql`) prints the table."
        return Keeping(_section([Paragraph(f"{text} {hint.strip()}")]), untested=True)
    have = next(filter(None, map(holdings.dependency, _USABLE[name])), None)
    driver = f"{code(have.word)}, which {code(have.span)} lists." if have else f"Add {code(_DRIVERS[name])}."
    why = (
        _OWN_DATA if name != "redis" else "Set `appendonly yes` and `maxmemory-policy noeviction`, or locks can vanish."
    )
    use = f"{_chosen(holdings, name)}, through {way}. {why}"
    blocks: list[Block] = [fields(("Use", use), ("Not", _others(holdings, name)), ("Driver", driver))]
    if name == "redis":
        return Keeping(_section(blocks), untested=True)
    migration = migrations.for_python(situation, holdings, name, any(map(_uses_ledger, advice)))
    return Keeping(_section([*blocks, *migration.blocks]), migration.apply, untested=True)


def _uses_ledger(advice: Advice) -> bool:
    """A payment's key is kept by its provider; other keys, and runs, are kept in tables of ours."""
    unkeyed = facts.unkeyed_effects(advice.job) if "key" in advice.rungs else []
    return advice.job.language == "python" and any(effect.kind != "payment" for effect in unkeyed[:1])


def _jvm(situation: Situation, holdings: Holdings) -> Keeping:
    guards = [guard for job in situation.project.jobs for guard in job.guards if guard.library == "shedlock"]
    if guards:
        text = f"The project has ShedLock already ({listed(code(each.span) for each in guards[:1])}). Use its provider."
        return Keeping(_section([Paragraph(text)]))
    name = holdings.database or ("redis" if "redis" in holdings.stores else None)
    if name is None:
        text = "No shared database or Redis shows in the build files. ShedLock needs one that every replica reaches."
        return Keeping(_section([Paragraph(text)]))
    if name == "redis":
        use = f"{_chosen(holdings, name)}, through `shedlock-provider-redis-spring` with `safeUpdate` on."
        return Keeping(_section([fields(("Use", use))]), untested=True)
    use = f"{_chosen(holdings, name)}, through the application's `DataSource`. {_OWN_DATA}"
    driver = "`shedlock-provider-jdbc-template` with `usingDbTime()`, so that the replicas' clocks do not matter."
    blocks: list[Block] = [fields(("Use", use), ("Not", _others(holdings, name)), ("Provider", driver))]
    if name == "other-sql":
        return Keeping(_section([*blocks, Paragraph("ShedLock's README has the table's DDL for it.")]))
    ddl = "\n".join(f"{statement};" for statement in migrations.tables(name, with_ledger=False).values())
    return Keeping(_section([*blocks, Code("sql", ddl)]), untested=True)
