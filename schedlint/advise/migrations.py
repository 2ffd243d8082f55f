"""The lock tables as DDL, and as the next migration of the project's own tool."""

import posixpath
import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from schedlint.advise.document import Block, Code, Paragraph, code
from schedlint.advise.holdings import Holdings
from schedlint.advise.situation import Situation, Texts, search, text_of
from schedlint.model import Span

_REVISION = re.compile(r"""(?m)^revision\b[^=\n]*=\s*["']([\w.-]+)["']""")
_PARENTS = re.compile(r"(?m)^down_revision\b[^=\n]*=\s*(\([^)]*\)|\[[^]]*\]|.*)")
_CONFIGURE = re.compile(r"context\.configure\(")
_DJANGO_MIGRATION = re.compile(r"(.*/)?([A-Za-z_]\w*)/migrations/((\d{4})_\w+)\.py")
_VENDORS = {"postgresql": ("postgresql",), "mysql": ("mysql", "mariadb")}


class Migration(NamedTuple):
    blocks: Sequence[Block]
    apply: str  # a shell command; empty if the application does it as it starts


def statements(dialect: str, with_keys: bool) -> list[str]:
    """The runtime's own DDL."""
    from schedlint.runtime._stores.base import DEFAULT_TABLE
    from schedlint.runtime._stores.dialects import DIALECTS
    from schedlint.runtime._stores.tables import KEYS

    sql = DIALECTS[dialect](DEFAULT_TABLE)
    return [sql.ddl(), *(KEYS.ddl(sql).split(";\n") if with_keys else ())]


def _table_names() -> list[str]:
    from schedlint.runtime._stores.base import DEFAULT_TABLE
    from schedlint.runtime._stores.tables import LAYOUTS

    return [DEFAULT_TABLE, *(layout.name for layout in LAYOUTS)]


def for_python(situation: Situation, holdings: Holdings, dialect: str, with_keys: bool) -> Migration:
    ddl = statements(dialect, with_keys)
    if situation.store and situation.store.kind == "django":
        found = _django(situation, holdings, dialect, ddl)
    else:
        found = _alembic(situation.files, dialect, ddl)
    return found or _plain(holdings, dialect, ddl)


def _plain(holdings: Holdings, dialect: str, ddl: list[str]) -> Migration:
    path = "lock_tables.sql"
    clients = {
        "postgresql": f'psql "${holdings.url_variable}" -v ON_ERROR_STOP=1 -f {path}',
        "mysql": f'mysql "$DATABASE_NAME" < {path}',
    }
    text = "No Alembic or Django migrations were found. The first lock creates its table if its role may; or run:"
    sql = Code("sql", "\n".join(f"{statement};" for statement in ddl), path)
    return Migration([Paragraph(text), sql], clients[dialect])


def _constant(ddl: list[str]) -> str:
    entries = (textwrap.indent(f'"""\n{statement}\n""",\n', " " * 4) for statement in ddl)
    return f"STATEMENTS = [\n{''.join(entries)}]"


def _alembic(files: Texts, dialect: str, ddl: list[str]) -> Migration | None:
    revisions = files.containing("down_revision", (".py",))
    environments = [path for path in files.ending("env.py") if b"alembic" in files.read(path)]
    configured = list(search(files, environments, _CONFIGURE))
    if not configured:
        return None

    def fitness(env: Span) -> tuple[bool, int]:
        """Some projects keep one history for each kind of database."""
        for_another = any(name in env.path for name in ("sqlite", "mysql", "postgres") if name not in dialect)
        return not for_another, len(_beside(env.path, revisions))

    env = max((span for span, _ in configured), key=fitness)
    own = _beside(env.path, revisions)
    heads = {found[1] for _, found in search(files, own, _REVISION)}
    heads -= {name for _, found in search(files, own, _PARENTS) for name in re.findall(r"""["']([^"']+)""", found[1])}
    body = f"""{_constant(ddl)}


def upgrade():
    if op.get_context().dialect.name in {_VENDORS[dialect]!r}:
        for statement in STATEMENTS:
            op.execute(statement)


def downgrade():
    pass  # Old and new processes may still be using the tables.""".replace("'", '"')
    if len(heads) == 1 or not own:
        parent = f'"{heads.pop()}"' if heads else None
        head = '"""Create the tables of the job locks."""\n\nfrom alembic import op\n\n'
        head += f'revision = "schedlint_locks"\ndown_revision = {parent}\n\n'
        folder = posixpath.dirname(own[0]) if own else posixpath.join(posixpath.dirname(env.path), "versions")
        blocks: list[Block] = [Code("python", head + body, f"{folder}/schedlint_locks.py")]
    else:
        text = f"Alembic has {len(heads)} heads here. Run `alembic revision` on the right one, and give it this body:"
        blocks = [Paragraph(text), Code("python", body)]
    names = ", ".join(f'"{name}"' for name in _table_names())
    hook = f'def include_name(name, type_, parent_names):\n    return type_ != "table" or name not in ({names})'
    filtered = re.search(r"include_(name|object)", text_of(files, env.path))
    how = f"Merge this into its {code(filtered[0])}" if filtered else "Add this near its top"
    passing = "" if filtered else f", and pass `include_name=include_name` to `context.configure` ({code(env)})"
    why = f"No model has the table, so `--autogenerate` would drop it. Edit {code(env.path)}. {how}{passing}:"
    location = re.compile(
        rf"(?m)^script_location\s*=.*\b{re.escape(posixpath.basename(posixpath.dirname(env.path)))}/?\s*$"
    )
    ini = next((span.path for span, _ in search(files, files.ending(".ini"), location)), "alembic.ini")
    option = "" if ini == "alembic.ini" else f" -c {shlex.quote(ini)}"
    return Migration([*blocks, Paragraph(why), Code("python", hook)], f"alembic{option} upgrade head")


def _beside(env: str, revisions: list[str]) -> list[str]:
    folder = posixpath.join(posixpath.dirname(env), "")
    return [path for path in revisions if path.startswith(folder) and path != env]


def _django(situation: Situation, holdings: Holdings, dialect: str, ddl: list[str]) -> Migration | None:
    paths = (path for path in situation.files.ending(".py") if "migrations/" in path)
    found = [match for path in paths if (match := _DJANGO_MIGRATION.fullmatch(path))]
    if not found:
        return None
    apps = Counter(f"{match[1] or ''}{match[2]}/" for match in found)
    homes = [(job.definition or job.span).path for job in situation.jobs]
    folder = max(apps, key=lambda app: (sum(path.startswith(app) for path in homes), apps[app]))
    last = max((match for match in found if match[0].startswith(f"{folder}migrations/")), key=lambda match: match[3])
    label = re.search(r"""(?m)^\s+label = ["'](\w+)""", text_of(situation.files, f"{folder}apps.py"))
    text = f'''"""Create the tables of the job locks."""

from django.db import migrations

{_constant(ddl)}


def create(apps, schema_editor):
    if schema_editor.connection.vendor == "{dialect}":
        for statement in STATEMENTS:
            schema_editor.execute(statement)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("{label[1] if label else last[2]}", "{last[3]}")]
    operations = [migrations.RunPython(create, migrations.RunPython.noop)]'''
    path = f"{folder}migrations/{int(last[4]) + 1:04}_lock_tables.py"
    apply = f"python {shlex.quote(holdings.manage_py)} migrate" if holdings.manage_py else "django-admin migrate"
    return Migration([Code("python", text, path)], apply)
