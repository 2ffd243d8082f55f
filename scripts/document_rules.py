"""Writes docs/rules.md from the rules' own files."""

from pathlib import Path

from schedlint.checks.catalog import RULES
from schedlint.report.pages import manual

if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs" / "rules.md").write_text(manual(RULES), encoding="utf-8", newline="\n")
