"""Whatever text our parsers meet, they answer or refuse. One that hangs is ended by faulthandler."""

import faulthandler
import random
import re

import pytest

from tests.properties.parsers import PARSERS

ODD = [*"\0\n\r\t \\'\"`{}[]()$#*?-,/:;|&<>=%.é²٣\u2028", "9" * 30, "9" * 5000, "1e999", "-1", "0", "{{", "}}", "${"]
each_parser = pytest.mark.parametrize("parser", PARSERS, ids=lambda parser: parser.__name__)


@pytest.fixture(autouse=True)
def no_hang():
    faulthandler.dump_traceback_later(120, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()


def pieces(text):
    return re.findall(r"\w+|\{\{|\}\}|\W", text)


@each_parser
def test_damaged_text(parser):
    chance = random.Random(parser.__name__)
    samples = [pieces(text) for text in PARSERS[parser]]
    for _ in range(600):
        words = list(chance.choice(samples))
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(words) + 1)
            words[at : at + chance.randrange(3)] = chance.choices(chance.choice([ODD, *samples]), k=chance.randrange(3))
        parser("".join(words))


@each_parser
def test_long_and_deeply_nested_text(parser):
    chance = random.Random(parser.__name__)
    for words in map(pieces, PARSERS[parser]):
        for _ in range(6):
            at = chance.randrange(len(words))
            parser("".join([*words[:at], *words[at : at + chance.randint(1, 6)] * 1500, *words[at:]]))
