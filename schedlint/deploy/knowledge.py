"""The tables under rules/platforms."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@cache
def table(name: str) -> Any:
    return yaml.load(files("schedlint.rules").joinpath("platforms", f"{name}.yaml").read_bytes(), yaml.CSafeLoader)
