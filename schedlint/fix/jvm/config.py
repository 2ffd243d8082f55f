"""The class that switches ShedLock on and gives it a store."""

import re

from schedlint.analysis.shedlock.needs import CONFIG_CLASS, Config
from schedlint.analysis.shedlock.stores import Database, Redis
from schedlint.fix.jvm.source import quoted
from schedlint.fix.jvm.text import Text
from schedlint.source.jvm.syntax import decoded

_SHEDLOCK, _SPRING = "net.javacrumbs.shedlock", "org.springframework"
_IMPORTS = (
    "javax.sql.DataSource",
    f"{_SHEDLOCK}.core.LockProvider",
    f"{_SHEDLOCK}.provider.jdbctemplate.JdbcTemplateLockProvider",
    f"{_SHEDLOCK}.provider.redis.spring.RedisLockProvider",
    f"{_SHEDLOCK}.spring.annotation.EnableSchedulerLock",
    f"{_SPRING}.context.annotation.Bean",
    f"{_SPRING}.context.annotation.Configuration",
    f"{_SPRING}.core.Ordered",
    f"{_SPRING}.dao.DataAccessException",
    f"{_SPRING}.data.redis.connection.RedisConnectionFactory",
    f"{_SPRING}.jdbc.core.JdbcTemplate",
)


def config_source(config: Config, model: Text) -> bytes:
    """In the package and the style of `model`."""
    neighbour = decoded(model.data).decode()
    package = re.search(r"(?m)^\s*(package\s+[\w.`]+;?)", neighbour)
    jdk_imports_last = re.search(r"(?m)^import javax?\.[^{]*^import org\.", neighbour) is None
    kotlin = config.path.endswith(".kt")
    # With `proxyBeanMethods` off, Spring needs no subclass of it, so Kotlin's may stay final.
    lines = ["@Configuration(proxyBeanMethods = false)"]
    if config.enabler:
        order = ", order = Ordered.LOWEST_PRECEDENCE - 1" * config.ordered
        lines.append(f'@EnableSchedulerLock(defaultLockAtMostFor = "10m"{order})')
        lines[:0] = ["/** The order puts a job's lock outside its transaction. */"] * config.ordered
    members = _provider(config, kotlin, model.trailing_comma)
    head = f"{'' if kotlin else 'public '}class {CONFIG_CLASS}"
    lines += (
        [f"{head} {{", *(f"\t{line}" for line in members), "}"] if members else [head if kotlin else f"{head} {{}}"]
    )
    words = set(re.findall(r"\w+", re.sub(r'"(\\.|[^"\\])*"', "", " ".join(lines))))
    used = [path for path in _IMPORTS if path.rpartition(".")[2] in words]
    imports = [f"import {path}{'' if kotlin else ';'}" for path in used]
    if jdk_imports_last and used[0].startswith("java"):
        imports = [*imports[1:], *([] if kotlin else [""]), imports[0]]
    return model.in_same_style("\n".join([*([package[1], ""] if package else []), *imports, "", *lines, ""]))


def _provider(config: Config, kotlin: bool, comma: str) -> list[str]:
    new, end, store = "" if kotlin else "new ", "" if kotlin else ";", config.store
    if store is None:
        return []
    if isinstance(store, Redis):
        kind, name = "RedisConnectionFactory", "connections"
        body = [f"return {new}RedisLockProvider(connections, {quoted(store.environment, kotlin)}){end}"]
    else:
        kind, name = "DataSource", "dataSource"
        table = config.table.name if config.table else "shedlock"
        calls = [".withJdbcTemplate(jdbc)", *[f".withTableName({quoted(table, kotlin)})"] * (table != "shedlock")]
        body = [
            f"{'val' if kotlin else 'JdbcTemplate'} jdbc = {new}JdbcTemplate(dataSource){end}",
            *(_creating(store, kotlin) if config.table and config.table.tool == "start-up" else ()),
            *_built([*calls, ".usingDbTime()", f".build(){comma}"], kotlin),
        ]
    java = f"public LockProvider schedulerLockProvider({kind} {name})"
    signature = f"fun schedulerLockProvider({name}: {kind}): LockProvider" if kotlin else java
    return ["@Bean", f"{signature} {{", *(f"\t{line}" for line in body), "}"]


def _built(calls: list[str], kotlin: bool) -> list[str]:
    *first, last = calls
    if kotlin:
        chain = ["\tJdbcTemplateLockProvider.Configuration", *(f"\t\t{call}" for call in (".builder()", *first))]
        return ["return JdbcTemplateLockProvider(", *chain, f"\t\t{last}", ")"]
    chain = ["\t\tJdbcTemplateLockProvider.Configuration.builder()", *(f"\t\t\t\t{call}" for call in first)]
    return ["return new JdbcTemplateLockProvider(", *chain, f"\t\t\t\t{last});"]


def _creating(database: Database, kotlin: bool) -> list[str]:
    *columns, key, close = database.create_table(repeatable=True)
    parts = [quoted(part, kotlin) for part in (columns[0], *(f"{each} " for each in columns[1:]), key + close)]
    if kotlin:
        text = ["val createTable =", *(f"\t{part} +" for part in parts[:-1]), f"\t{parts[-1]}"]
    else:
        text = [f"String createTable = {parts[0]}", *(f"\t\t+ {part}" for part in parts[1:-1]), f"\t\t+ {parts[-1]};"]
    run = f"\tjdbc.execute(createTable){'' if kotlin else ';'}"
    caught = "raced: DataAccessException" if kotlin else "DataAccessException raced"
    comment = "\t// Another process was creating it. Any other failure comes again, and stops the start."
    return [*text, "try {", run, f"}} catch ({caught}) {{", comment, run, "}"]
