import random
from datetime import timedelta

import pytest

from schedlint.analysis.project import build_index
from schedlint.model import Settings
from schedlint.source.values import Func, Known, Outside, sketch
from tests.projects import write


@pytest.fixture
def result(tmp_path):
    """The value of the module variable `result` in app.py."""

    def evaluate(files):
        index = build_index(Settings(root=write(tmp_path, files)))
        return index.frame(index.module("app.py")).assigned("result")

    return evaluate


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("HOUR = 60 * 60\nresult = HOUR // 2 + 1", 1801),
        ("from datetime import timedelta as td\nresult = td(hours=1) * 2", timedelta(hours=2)),
        ("import datetime\nresult = datetime.timedelta(minutes=2).total_seconds()", 120),
        ("import os\nresult = int(os.environ.get('GAP', '45'))", 45),
        ("import os\nresult = float(os.getenv('GAP') or 7)", 7),
        ("name = 'a'\nresult = f'{name}:' + '{}-{x}'.format(1, x=2) + '%s' % name", "a:1-2a"),
        ("def twice(n):\n    return n * 2\nresult = twice(4)", 8),
        ("class C:\n    def __init__(self, gap=3):\n        self.gap = gap\nresult = C(gap=9).gap", 9),
        (
            "class A:\n    gap = 5\nclass B(A):\n    @property\n    def two(self):\n        return self.gap * 2\nresult = B().two",
            10,
        ),
        ("from pydantic import Field\nclass S:\n    gap: int = Field(default=12)\nresult = S().gap", 12),
        ("TABLE = {'a': 1, **{'b': 2}}\nresult = TABLE['b']", 2),
        ("result = 5 if settings.DEBUG else 600", 600),
        (
            "class A:\n    def __init__(self, gap=1):\n        self.gap = gap\n"
            "class B(A):\n    def __init__(self, **rest):\n        super().__init__(**rest)\nresult = B(gap=7).gap",
            7,
        ),
        ("a, b = 1, 2\nresult = b", 2),
        ("import random\nresult = 60 + random.randint(0, 5)", 60),
    ],
)
def test_constants(result, source, expected):
    assert result(source).value == expected


def test_a_default_names_its_variable(result):
    assert result("import os\nresult = int(os.getenv('GAP', 5)) * 60").setting == "GAP"


def test_django_settings(result):
    files = {"app.py": "from django.conf import settings\nresult = settings.GAP", "site_/settings.py": "GAP = 30"}
    assert result(files).value == 30


@pytest.mark.parametrize(
    "use",
    [
        "from pkg import work\nresult = work",
        "from pkg.inner import work as w\nresult = w",
        "import pkg.inner\nresult = pkg.inner.work",
        "import pkg.inner as i\nresult = i.work",
        "from pkg.star import *\nresult = work",
    ],
)
def test_imports_and_reexports(result, use):
    found = result(
        {
            "app.py": use,
            "src/pkg/__init__.py": "from .inner import work",
            "src/pkg/star.py": "from .inner import *",
            "src/pkg/inner.py": "def work(): ...",
        }
    )
    assert isinstance(found, Func)
    assert found.scope.module.path == "src/pkg/inner.py"


def test_a_module_named_like_a_library_does_not_hide_it(result):
    assert result({"app.py": "from redis import Redis\nresult = Redis", "shop/redis.py": ""}).path == "redis.Redis"


def test_a_sibling_named_like_a_library_does_not_hide_it(result):
    assert result({"app.py": "import stripe\nresult = stripe.Charge", "billing/stripe.py": ""}).path == "stripe.Charge"


def test_a_library_object_keeps_the_names_that_led_to_it(result):
    source = """
        import redis
        class Cache:
            def __init__(self, client: redis.Redis):
                self.client = client
        def lock_of(cache: "Cache | None"):
            return cache.client.lock("a")
        result = lock_of(unknown)
    """
    assert result(source).path == "redis.Redis.lock"


def test_a_placeholder_takes_the_value_assigned_later(result):
    source = """
        import redis
        client = None
        def connect():
            global client
            client = redis.Redis()
        result = client
    """
    assert result(source).path == "redis.Redis"


def test_unknown_parts_of_a_text_are_marked(result):
    assert sketch(result("result = f'DELETE FROM {table} WHERE a'")) == "DELETE FROM ? WHERE a"


@pytest.mark.parametrize(
    "source",
    [
        "a = b\nb = a\nresult = a",
        "def f(n):\n    return f(n + 1) + f(n + 2)\nresult = f(1)",
        "class A(A): ...\nresult = A().x",
        "result = 10 ** 10 ** 10",
        "result = 'x' * 10 ** 12",
        "result = 1 / 0",
        "a0 = 'xx'\n" + "".join(f"a{n + 1} = a{n} + a{n}\n" for n in range(60)) + "result = a60",
    ],
)
def test_what_has_no_end_is_unknown(result, source):
    assert not isinstance(result(source), Known)


def test_import_cycle_is_unknown(result):
    found = result({"app.py": "from other import x\nresult = x", "other.py": "from app import x"})
    assert isinstance(found, Outside)


def test_arithmetic_agrees_with_python(result):
    rng = random.Random(2)

    def expression(depth):
        if depth == 0:
            return str(rng.randint(1, 90))
        return f"({expression(depth - 1)} {rng.choice(['+', '-', '*'])} {expression(rng.randrange(depth))})"

    sources = [expression(3) for _ in range(100)]
    values = result(f"result = [{', '.join(sources)}]")
    assert [item.value.value for item in values.items] == [eval(source) for source in sources]
