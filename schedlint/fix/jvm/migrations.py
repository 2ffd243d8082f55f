"""The lock table, in the form of each migration tool."""

import re
from collections.abc import Iterator

import yaml

from schedlint.analysis.shedlock.stores import Database
from schedlint.fix.jvm.markup import Markup
from schedlint.fix.jvm.text import Text, unreadable

_ID, _AUTHOR = "create-shedlock", "schedlint"


def statement(database: Database, repeatable: bool = False) -> list[str]:
    first, *columns, last = database.create_table(repeatable)
    return [first, *(f"    {column}" for column in columns), f"{last};"]


def with_statement(path: str, data: bytes, database: Database) -> bytes:
    """For a `schema.sql`, which runs on every start."""
    script = Text(path, data)
    code = re.sub(rb"--[^\r\n]*|/\*.*?\*/", b"", script.data, flags=re.DOTALL).strip()
    script.append([*([";"] if code and not code.endswith(b";") else []), "", *statement(database, repeatable=True)])
    return script.render()


def with_change_set(path: str, data: bytes, database: Database) -> bytes:
    """For Liquibase's change log. The new change set is its last, so it runs after all that the log includes."""
    if path.endswith(".xml"):
        log = Markup(path, data)
        log.add_child(log.root, list(_xml(database)))
        return log.render()
    text = Text(path, data)
    if path.endswith(".sql"):
        if not re.match(rb"\s*--\s*liquibase formatted", text.data, re.IGNORECASE):
            raise unreadable(path)
        text.append(["", f"--changeset {_AUTHOR}:{_ID}", *statement(database)])
        return text.render()
    item = re.search(rb"[\r\n]( *)- ", text.data)
    text.append([f"{item[1].decode() if item else '  '}{line}" for line in _yaml(database)])
    _require_one_more_entry(path, data, text.render())
    return text.render()


def _xml(database: Database) -> Iterator[str]:
    yield f'<changeSet id="{_ID}" author="{_AUTHOR}">'
    yield '\t<createTable tableName="shedlock">'
    for name, kind in database.columns.items():
        key = 'primaryKey="true" ' * (name == "name")
        yield f'\t\t<column name="{name}" type="{kind}">'
        yield f'\t\t\t<constraints {key}nullable="false"/>'
        yield "\t\t</column>"
    yield from ("\t</createTable>", "</changeSet>")


def _yaml(database: Database) -> Iterator[str]:
    yield from ("- changeSet:", f"    id: {_ID}", f"    author: {_AUTHOR}", "    changes:", "      - createTable:")
    yield from ("          tableName: shedlock", "          columns:")
    for name, kind in database.columns.items():
        key = ["      primaryKey: true"] * (name == "name")
        column = [
            "- column:",
            f"    name: {name}",
            f"    type: {kind}",
            "    constraints:",
            *key,
            "      nullable: false",
        ]
        yield from (" " * 12 + line for line in column)


def _require_one_more_entry(path: str, old: bytes, new: bytes) -> None:
    try:
        before, after = (yaml.load(each, yaml.CSafeLoader)["databaseChangeLog"] or [] for each in (old, new))
    except (yaml.YAMLError, KeyError, TypeError):
        raise unreadable(path) from None
    if len(after) != len(before) + 1:
        raise unreadable(path)
