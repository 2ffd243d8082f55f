"""Exceptions, and the scrubbing that keeps passwords out of them."""

import re
from collections.abc import Iterable

_PASSWORDS = re.compile(r"(://[^\s:/]*:)\S*(?=@)|(password=)[^\s&]+", re.IGNORECASE)


class LockError(Exception):
    """Base of every exception that the runtime raises at run time."""


class ConfigurationError(LockError):
    """The store cannot work as it is set up, and trying again will not help."""


class StoreError(LockError):
    """The store did not answer, or answered with an error."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        """PostgreSQL's SQLSTATE or MySQL's error number, if there is one."""


class LockBusy(LockError):
    """Someone else has the lock."""


class LeaseLost(LockError):
    """This run no longer has its lock, so another may be under way."""


class NotLocked(LockError):
    """`current_lease()` was called outside any lock."""


def scrubbed(error: Exception, secrets: Iterable[str] = ()) -> LockError:
    """Retell `error` without passwords.

    Raise the result after the `except` block has ended: the original's frames hold connection arguments,
    and error reporters print those.
    """
    message = str(error) if isinstance(error, LockError) else f"{type(error).__name__}: {error}"
    for secret in filter(None, secrets):
        message = message.replace(secret, "***")
    message = " ".join(_PASSWORDS.sub(r"\1\2***", message).split()).removesuffix(":")
    if isinstance(error, ConfigurationError):
        return ConfigurationError(message)
    number = error.args[0] if error.args and isinstance(error.args[0], int) else ""
    code = error.code if isinstance(error, StoreError) else number
    return StoreError(message, str(code or getattr(error, "pgcode", "") or getattr(error, "sqlstate", "") or ""))
