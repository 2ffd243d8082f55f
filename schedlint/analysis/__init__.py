"""From source and deployment files to Jobs."""

from schedlint.analysis.project import analyse

__all__ = ["analyse"]
