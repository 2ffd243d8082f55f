"""However a file is laid out and saved, only the intended lines are added."""

import codecs
import random

import pytest

from tests.fix.fixing import contains, snapshot
from tests.fix.jvm import spring
from tests.fix.jvm.spring import BILL, JAVA, KOTLIN, LOCK, LOCK_IMPORT, SCHEDULED, fixed, java, jobs, project

JOBS = f"{JAVA}Jobs.java"
REMARKS = {"utf-8": "größe 订单", "utf-8-sig": "größe", "gbk": "订单", "latin-1": "größe é"}


def laid_out(rng, kotlin, remark):
    """A source file's lines with tabs for indentation. Those that `fix` is to add start with `+`."""
    end, depth = "" if kotlin else ";", rng.randrange(3)

    def noise():
        return rng.choice([[], [""], [f"// {remark} import x"], ["/*", f" * @Scheduled {remark}", " */"]])

    def tail():
        return rng.choice(["", " ", f" // {remark}", f" /* {remark} */"])

    cron = 'cron = "0 0 2 * * *"'
    trigger = rng.choice([[f"@Scheduled({cron})"], ["@Scheduled(", f"\t{cron}", ")"], [f"/* {remark} */ @Scheduled({cron})"]])  # fmt: skip
    members = [
        "private lateinit var jdbc: JdbcTemplate" if kotlin else "private JdbcTemplate jdbc;",
        *noise(),
        "// schedlint: singleton",
        *rng.choice([[], ["@Timed"]]),
        *trigger[:-1],
        trigger[-1] + tail(),
        f"+{LOCK}",
        *rng.choice([[], ["@Transactional"], [f"// {remark}"]]),
        "fun bill() {" if kotlin else "public void bill() {",
        f"\t{spring.WORK[:-1]}{end}",
        "}",
    ]

    def inside(head, lines):
        return [f"{head} {{", *(f"+\t{line[1:]}" if line[:1] == "+" else f"\t{line}" for line in lines), "}"]

    lines = ["@Component", *inside("class Jobs" if kotlin or not depth else "static class Jobs", members)]
    for level in range(depth):
        lines = inside(f"{'' if kotlin or level == depth - 1 else 'static '}class Outer{level}", lines)
    earlier = rng.choice([[], [f"import io.micrometer.Timed{end}{tail()}"]])
    imports = [*earlier, f"+import {LOCK_IMPORT}{end}", *(f"import {each}{end}" for each in spring.IMPORTS)]
    return [*noise(), f"package shop{end}", "", *imports, "", *noise(), *lines]


@pytest.mark.parametrize("seed", range(60))
def test_only_the_intended_lines_are_added(tmp_path, seed):
    rng = random.Random(seed)
    kotlin, encoding = seed % 2, rng.choice(list(REMARKS))
    unit, newline, last = rng.choice(["\t", "  ", "    "]), rng.choice(["\n", "\r\n"]), rng.randrange(2)

    def saved(lines, added):
        kept = [line.removeprefix("+") for line in lines if added or not line.startswith("+")]
        return (newline.join(kept) + newline * last).replace("\t", unit).encode(encoding)

    source = laid_out(rng, kotlin, REMARKS[encoding])
    build = spring.pom(spring.JDBC, spring.FLYWAY, spring.POSTGRESQL).replace("  ", "\t").splitlines()
    build[-3] += rng.choice(["", f" <!-- {REMARKS[encoding]} </dependencies> -->"])
    for artifact in ("spring", "provider-jdbc-template"):
        tags = [f"groupId>{LOCK_IMPORT[:23]}</groupId", f"artifactId>shedlock-{artifact}</artifactId", "version>6.10.0</version"]  # fmt: skip
        build[-2:-2] = ["+\t\t<dependency>", *(f"+\t\t\t<{tag}>" for tag in tags), "+\t\t</dependency>"]
    build.insert(1, "\t<!-- settings --><plugin>spring</plugin>")
    wanted = {f"{KOTLIN}Jobs.kt" if kotlin else JOBS: source, "pom.xml": build}
    # One line as long as a formatter with 120 columns allows, so that the annotation is never wrapped.
    source.append(f"{'val wide = 1' if kotlin else 'class Wide {}':<101}// end")
    fixed(tmp_path, project({JOBS: None}, {path: saved(lines, added=False) for path, lines in wanted.items()}))
    after = snapshot(tmp_path)
    assert {path: after[path] for path in wanted} == {path: saved(lines, added=True) for path, lines in wanted.items()}


def test_an_annotation_on_the_line_of_its_method_stays_there(tmp_path):
    text = fixed(tmp_path, project(jobs(BILL.replace("\npublic", " public"))))[JOBS]
    assert f'* * *") {LOCK} public void bill()' in text


def test_a_long_annotation_is_wrapped(tmp_path):
    name = "billEveryMemberWhoseInvoiceIsDueToday"
    expected = """
        @SchedulerLock(
                name = "jobs-bill-every-member-whose-invoice-is-due-today",
                lockAtMostFor = "10m",
                lockAtLeastFor = "5m")"""
    contains(fixed(tmp_path, project(jobs(BILL.replace("bill", name))))[JOBS], expected, "    ")


def test_the_import_joins_the_libraries_group(tmp_path):
    source = jobs()[JOBS].replace("\nimport", "\nimport static a.B.c;\n\nimport java.util.List;\n\nimport", 1)
    assert f"List;\n\nimport {LOCK_IMPORT};\nimport org." in fixed(tmp_path, project({JOBS: source}))[JOBS]


def test_a_name_that_is_taken_is_written_in_full(tmp_path):
    text = fixed(tmp_path, project(java("SchedulerLock", "class SchedulerLock {}")))[JOBS]
    assert f"@{LOCK_IMPORT}(" in text and f"import {LOCK_IMPORT}" not in text


def test_two_jobs_share_one_import_and_one_set_up(tmp_path):
    changed = fixed(tmp_path, project(jobs(f"{BILL}\n{SCHEDULED}\npublic void remind() {{ WORK }}")))
    assert (changed[JOBS].count("@SchedulerLock"), changed[JOBS].count(LOCK_IMPORT)) == (2, 1)
    assert changed["pom.xml"].count("shedlock-spring") == 1


def test_a_new_class_follows_its_neighbour(tmp_path):
    neighbour = spring.main()[f"{JAVA}Shop.java"].replace("{}", "{\n\tint size;\n}").replace("\n", "\r\n")
    text = fixed(tmp_path, project({f"{JAVA}Shop.java": neighbour.encode()}))[spring.CONFIG]
    assert "{\r\n\t@Bean\r\n" in text and "\n" not in text.replace("\r\n", "")


def test_utf_16_is_refused_by_name(tmp_path):
    source = codecs.BOM_UTF16_LE + jobs()[JOBS].encode("utf-16-le")
    result = spring.fix(tmp_path, project({JOBS: source}))
    assert snapshot(tmp_path)[JOBS] == source and "Fixed" not in result.out
