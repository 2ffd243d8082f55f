"""Database URLs as applications write them, which is more loosely than `urllib` allows."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from .._errors import ConfigurationError

_FAMILIES = {
    **dict.fromkeys(["postgres", "postgresql", "postgis", "pgsql", "psql"], "postgresql"),
    **dict.fromkeys(["mysql", "mariadb", "mysql2"], "mysql"),
    **dict.fromkeys(["redis", "rediss", "unix"], "redis"),
    **dict.fromkeys(["sqlite", "sqlite3"], "sqlite"),
}
_SCHEME = re.compile(r"([a-z][a-z0-9]*)(?:\+(\w+))?://", re.IGNORECASE)
# A password may hold unescaped `@`, `/`, `?` and `#`, as it may for SQLAlchemy.
_REST = re.compile(
    r"""(?: (?P<user>[^:/?]*) (?: :(?!\d+/[^@]*\?) (?P<password>.*?) )? @ )?
        (?P<hosts> (?: (?:\[[^\]@]*\]|[^@/?:,\[]*) (?::\d+)? (?:,|(?=[/?]|$)) )+? )
        (?: /(?P<database>[^?@]*) )?
        (?: \?(?P<query>(?:[\w.-]+=.*)?) )?""",
    re.VERBOSE,
)
_HOST = re.compile(r"\[?(.*?)\]?(?::(\d+))?")


@dataclass(frozen=True)
class Url:
    scheme: str
    family: str
    driver: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    hosts: tuple[tuple[str, str], ...] = ()
    """Host and port; either may be empty."""
    database: str = ""
    options: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> list[str]:
        return [self.password, *(value for name, value in self.options.items() if "passw" in name)]

    def single_host(self) -> tuple[str, str]:
        if len(self.hosts) > 1:
            raise ConfigurationError(f"a {self.scheme} URL takes one host")
        return self.hosts[0]


def parse_url(text: str) -> Url:
    # Secret files end in a newline, and `docker run --env-file` keeps quotes.
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        text = text[1:-1]
    start = _SCHEME.match(text)
    if not start or start[1].lower() not in _FAMILIES:
        found = f", not {start[1]}://" if start else ""
        raise ConfigurationError(
            f"a lock store's URL starts with postgresql://, mysql://, redis:// or sqlite://{found}"
        )
    scheme, driver, rest = start[1].lower(), (start[2] or "").lower(), text[start.end() :]
    family = _FAMILIES[scheme]
    if family == "sqlite":
        if rest and not rest.startswith(("/", ":memory:")):
            raise ConfigurationError("a SQLite URL is sqlite:///relative/path or sqlite:////absolute/path")
        path, _, query = rest.removeprefix("/").partition("?")
        return Url(scheme, family, driver, database=unquote(path), options=dict(parse_qsl(query)))
    parts = _REST.fullmatch(rest)
    if not parts:
        raise ConfigurationError(f"the store's URL is not of the form {scheme}://user:password@host:port/database")
    user, password, database = (unquote(parts[name] or "") for name in ("user", "password", "database"))
    hosts = tuple((unquote(m[1]), m[2] or "") for m in map(_HOST.fullmatch, parts["hosts"].split(",")) if m)
    return Url(scheme, family, driver, user, password, hosts, database, dict(parse_qsl(parts["query"] or "")))
