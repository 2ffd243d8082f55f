"""Writes the table in docs/schedulers.md from the entries under rules/schedulers."""

import re
from pathlib import Path

from schedlint.analysis.discovery import catalogue
from schedlint.analysis.knowledge import shipped

PAGE = Path(__file__).parent.parent / "docs" / "schedulers.md"
_TABLE = re.compile(r"^\| Scheduler \|.*?\n\n", re.MULTILINE | re.DOTALL)
_SPELLING = {"call": "`{}()`", "decorator": "`@{}`", "setting": "`{}`"}


def _row(entry: catalogue.Form) -> str:
    forms = catalogue.forms_of(entry)
    spelt = [
        spelling.format(name)
        for form in forms
        for shape, spelling in _SPELLING.items()
        for name in catalogue.names({shape: form.get(shape)})
    ]
    classes = [each.get("coordination", "process") for form in forms for each in (form, *form.get("when", ()))]
    cells = (entry["title"], f"`{entry['name']}`", ", ".join(dict.fromkeys(spelt)), " or ".join(dict.fromkeys(classes)))
    return f"| {' | '.join(cells)} |"


def updated(page: str) -> str:
    rows = [_row(entry) for entry in sorted(shipped("schedulers", "python"), key=lambda entry: entry["name"])]
    table = "\n".join(["| Scheduler | Name in reports | Recognised | Coordination |", "|---|---|---|---|", *rows])
    return _TABLE.sub(lambda _: f"{table}\n\n", page, count=1)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
