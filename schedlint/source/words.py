"""Finds a name in a file's bytes. Compiling a pattern for each name would cost more than the search."""

import string
from collections.abc import Iterator

NAME_BYTES = f"{string.ascii_letters}{string.digits}_".encode()


def word_offsets(data: bytes, name: str) -> Iterator[int]:
    """Where the name stands as a whole word."""
    word = name.encode()
    offset = data.find(word)
    while offset >= 0:
        end = offset + len(word)
        if (offset == 0 or data[offset - 1] not in NAME_BYTES) and (end == len(data) or data[end] not in NAME_BYTES):
            yield offset
        offset = data.find(word, offset + 1)


def has_word(data: bytes, name: str) -> bool:
    return next(word_offsets(data, name), None) is not None
