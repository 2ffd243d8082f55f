"""The four formats, and the page in a real browser."""

import re
from html import unescape

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from tests.advise.plans import CONFIG, FIXTURES, advise, many_jobs
from tests.command_line import write
from tests.servers import require

NAMES = [
    "<script>alert(1)</script>",
    "a|b",
    "[x](https://example.invalid) *y* <img src=z>",
    "`<b>`",
]
BEAT = "from celery import Celery\napp = Celery()\napp.conf.beat_schedule = %r"
WORKER = 'services:\n  w: {build: ., command: "celery -A tasks worker -B", deploy: {replicas: 3}}'
LOCKED = """
    import schedule
    from schedlint.runtime import Locks
    locks = Locks("")

    @locks.singleton("a|b <script>", every="5m")
    def %s():  # schedlint: singleton
        pass

    schedule.every(5).minutes.do(%s)
    schedule.run_pending()
"""


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """Names come in through tasks' names, a lock's name, a file's name and the project's own."""
    entries = {str(number): {"task": name.replace(".", ""), "schedule": 60} for number, name in enumerate(NAMES)}
    files = {"tasks.py": BEAT % entries, "compose.yaml": WORKER, "Dockerfile": "FROM python\nCOPY . ."}
    files |= {"<i>|x.py": LOCKED % ("same", "same"), "<u>|y\x1b[2J.py": LOCKED % ("same", "same")}
    return write(tmp_path_factory.mktemp("names") / "<em>", CONFIG | files)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=require("chromium", "chromium"), args=quiet)
        yield chromium
        chromium.close()


def opened(browser, html, folder):
    (folder / "plan.html").write_text(html, encoding="ascii")
    page, events = browser.new_page(), []
    page.set_default_timeout(90_000)
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
    page.goto((folder / "plan.html").as_uri())
    return page, events


def test_names_stay_text_in_json_and_the_terminal(hostile):
    assert {job["target"] for job in advise(hostile)["jobs"]} >= {NAMES[0], NAMES[1], NAMES[3]}
    text = advise(hostile, form="text")
    assert all(line.isprintable() for line in text.split("\n"))
    assert all(name in text for name in (NAMES[0], NAMES[1], r"<u>|y\x1b[2J.py"))


def test_names_stay_text_in_markdown(hostile):
    html = MarkdownIt("commonmark").enable("table").render(advise(hostile, form="markdown"))
    ours = {"h1", "h2", "h3", "p", "ul", "li", "strong", "code", "pre", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) <= ours
    assert all(name in unescape(html) for name in (NAMES[0], NAMES[1], "*y* <img src=z>"))
    assert re.search(r"<td><code>same \(&lt;i&gt;\|x.py:\d+\)</code> and <code>[^<]*</code></td>", html)


def test_names_stay_text_in_the_page(hostile, browser, tmp_path):
    page, events = opened(browser, advise(hostile, form="html"), tmp_path)
    assert page.locator("script, img, em, i, u, iframe, a:not([href^='#'])").count() == 0
    assert all(name in page.text_content("body") for name in (NAMES[0], NAMES[1], "<i>|x.py"))
    assert (page.title(), events) == ("Scheduled jobs of <em> at 4 replicas", [])


@pytest.mark.parametrize("count", [3, 60])
def test_the_page_fits_any_width_in_both_schemes_and_asks_for_nothing(browser, tmp_path, count):
    root = FIXTURES / "shop" if count == 3 else many_jobs(tmp_path / "project", count)
    page, events = opened(browser, advise(root, form="html"), tmp_path)
    assert page.locator("details.job").count() == count
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    backgrounds = set()
    for scheme, width, height in (("light", 360, 740), ("dark", 1280, 720)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert page.evaluate("document.querySelector('#verdict').getBoundingClientRect().bottom") <= height
    assert page.evaluate("[...document.querySelectorAll('nav a')].every(link => document.querySelector(link.hash))")
    assert (len(backgrounds), events) == (2, [])

    before, after = page.locator("details.job").first.locator("figure").all()
    assert before.locator(".repeat").count() > 0
    assert (after.locator(".repeat").count(), after.locator(".run").count()) == (0, 6)
    assert page.locator("figure .run").first.bounding_box()["width"] > 5


def test_the_verdict_of_sixty_jobs_fits_a_terminal_of_80_by_24(tmp_path, monkeypatch):
    monkeypatch.setattr("schedlint.advise.render.text._WIDEST", 80)
    text = advise(many_jobs(tmp_path, 60), form="text")
    first_screen = text.partition("\nQuestions for the team")[0].splitlines()
    assert len(first_screen) <= 24
    assert max(map(len, first_screen)) <= 80
