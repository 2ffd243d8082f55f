"""Fuzzes our own parsers with atheris. From the repository's root: `python -m scripts.fuzz -max_total_time=300`."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["schedlint"]):
    from tests.properties.parsers import PARSERS

BY_NUMBER = list(PARSERS)


def parse(data: bytes) -> None:
    """The first byte picks the parser."""
    if data:
        BY_NUMBER[data[0] % len(BY_NUMBER)](data[1:].decode(errors="replace"))


if __name__ == "__main__":
    work = Path(tempfile.mkdtemp(prefix="schedlint-fuzz-"))
    for number, texts in enumerate(PARSERS.values()):
        for position, text in enumerate(texts):
            (work / f"seed-{number}-{position}").write_bytes(bytes([number]) + text.encode())
    atheris.Setup([sys.argv[0], "-timeout=10", f"-artifact_prefix={work}/", *sys.argv[1:], str(work)], parse)
    atheris.Fuzz()
