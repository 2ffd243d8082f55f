"""The README's project, as a copy that a test may change."""

import shutil
from pathlib import Path

from tests.command_line import schedlint

REPOSITORY = Path(__file__).parent.parent
CODES = ["JOB101", "JOB401", "JOB101"]


def copy_shop(folder):
    return shutil.copytree(REPOSITORY / "fixtures" / "shop", folder, dirs_exist_ok=True)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def findings(*arguments):
    return schedlint("check", "--format=json", *arguments).json["findings"]


def codes(*arguments):
    return [finding["code"] for finding in findings(*arguments)]
