"""From what an application has (URL, engine, client, Django alias) to a store. Each kind is imported on demand."""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .._errors import ConfigurationError
from .base import Settings, Store


class DjangoDatabase(NamedTuple):
    alias: str


def from_environment(variable: str) -> Callable[[], str]:
    if not isinstance(variable, str) or "://" in variable:
        raise ValueError("expected the name of an environment variable, not its value")

    def read() -> str:
        if not os.environ.get(variable, "").strip():
            raise ConfigurationError(f"the environment variable {variable}, which names the lock store, is not set")
        return os.environ[variable]

    return read


def library_of(value: object) -> frozenset[str]:
    """The top-level packages that define the class of `value` and its bases. Imports none of them."""
    kind: type = value.__class__
    return libraries_of_class(kind)


@lru_cache(maxsize=64)
def libraries_of_class(kind: type) -> frozenset[str]:
    return frozenset(base.__module__.partition(".")[0] for base in kind.__mro__)


def open_store(source: object, settings: Settings) -> Store:
    """The store that `source` names, not yet connected."""
    from . import sources

    if callable(source):
        try:
            source = source()
        except ConfigurationError:
            raise
        except Exception as error:
            raise ConfigurationError(f"the function that names the store raised {error!r}") from None
    if isinstance(source, DjangoDatabase):
        return sources.from_django(source.alias, settings)
    libraries = library_of(source)
    if "redis" in libraries:
        from .redis import RedisStore

        return RedisStore.from_client(source, settings)
    if "sqlalchemy" in libraries and hasattr(source, "pool"):
        return sources.from_engine(source, settings)
    if "sqlalchemy" in libraries and hasattr(source, "render_as_string"):
        source = source.render_as_string(hide_password=False)
    elif libraries & {"pydantic", "pydantic_core", "starlette"}:  # Their DSN and secret types.
        source = getattr(source, "get_secret_value", source.__str__)()
    if isinstance(source, str):
        return sources.from_url(source, settings)
    raise ConfigurationError(f"a lock store is a URL, a SQLAlchemy engine or a Redis client, not {type(source)}")
