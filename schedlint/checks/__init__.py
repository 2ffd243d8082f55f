"""The rules: from a project's model to findings."""

from schedlint.checks.engine import check

__all__ = ["check"]
