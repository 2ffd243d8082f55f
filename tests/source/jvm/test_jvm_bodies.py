"""What a job's trace holds: the library calls that it reaches, and the regions around them."""

import random

import pytest

from schedlint.analysis.trace import trace_job
from tests.analysis.discovery.finding import only
from tests.jvm_projects import java, kotlin, source
from tests.projects import analysed

SCHEDULED = "@Scheduled(fixedRate = 1000)\n"
JDBC = "org.springframework.jdbc.core.JdbcTemplate"
JPA = "org.springframework.data.jpa.repository.JpaRepository"
SERVICE = "com.baomidou.mybatisplus.extension.service"
BEANS = {
    **source("Orders.java", "public interface Orders extends JpaRepository<Order, Long> {}", JPA),
    **source("Billing.java", "public interface Billing { void charge(long id); }"),
    **source("Charger.kt", 'class Charger(\n  private val jdbc: JdbcTemplate,\n) : Billing {\n'
             '  override fun charge(id: Long) {\n    jdbc.update("x")\n  }\n}', JDBC),
    **source("Users.java", "interface Users extends IService<User> {}", f"{SERVICE}.IService"),
}  # fmt: skip


def steps(root, files):
    job = only(root, {**BEANS, **files})
    return trace_job(job.sites[0].frame.index, job.target).calls()


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ("orders.save(null);", f"{JPA}.save"),
        ("users.updateById(null);", f"{SERVICE}.IService.updateById"),
        ("this.billing.charge(1);", f"{JDBC}.update"),
        ("ids.forEach(billing::charge);", f"{JDBC}.update"),
        ("all.forEach(each -> each.charge(1));", f"{JDBC}.update"),
        ("for (var each : all) each.charge(1);", f"{JDBC}.update"),
        ("new Thread(new Runnable() { public void run() { orders.flush(); } }).start();", f"{JPA}.flush"),
        ("pool.submit(new Runnable() { int n; public void run() { orders.flush(); } });", f"{JPA}.flush"),
        ("quietly(() -> orders.flush());", f"{JPA}.flush"),
        ("boolean due = due();", f"{JPA}.count"),
    ],
)
def test_java_calls_are_followed(tmp_path, body, path):
    members = "Orders orders; Users users; Billing billing; List<Billing> all;\n"
    helpers = "void quietly(Runnable task) { task.run(); }\nboolean due() { return orders.count() > 0; }"
    assert path in [
        step.path for step in steps(tmp_path, java(f"{members}{SCHEDULED}void job() {{ {body} }}\n{helpers}"))
    ]


@pytest.mark.parametrize(
    "body",
    [
        "orders?.flush()",
        "orders.let { it.flush() }",
        "with(orders) { flush() }",
        "orders.tidy()",
        "retry { orders.flush() }",
    ],
)
def test_kotlin_calls_are_followed(tmp_path, body):
    helpers = "fun Orders.tidy() = flush()\nfun retry(times: Int = 3, block: () -> Unit) = block()"
    code = f"class Jobs(val orders: Orders) {{\n{SCHEDULED}fun job() {{\n{body}\n}}\n}}\n{helpers}"
    assert f"{JPA}.flush" in [step.path for step in steps(tmp_path, source("Jobs.kt", code))]


@pytest.mark.parametrize(
    ("language", "body", "expected"),
    [
        (java, "if (!lock.tryLock()) return; work();", [("if", "not", False)]),
        (java, "try (var held = take()) { work(); } finally { end(); }", [("with", "take", True), ("try", None, True)]),
        (java, "synchronized (this) { work(); }", [("with", "synchronized", True)]),
        (java, "switch (a) { case 1: break; default: skip(); } work();", []),
        (kotlin, "if (!lock.tryLock()) return\nwork()", [("if", "not", False)]),
        (kotlin, "val held = take() ?: return\nwork()", [("if", "not", False)]),
        (kotlin, "synchronized(this) { work() }", [("with", "synchronized", True)]),
        (kotlin, "when {\nleads() -> work()\nelse -> skip()\n}", [("if", "leads", True)]),
        (kotlin, "val n = try {\nwork()\n} catch (e: Exception) {\n0\n}", [("try", None, True)]),
        (kotlin, "rows().forEach { work() }", [("for", "rows", True)]),
    ],
)
def test_regions(tmp_path, language, body, expected):
    files = language(f"{SCHEDULED}{'void' if language is java else 'fun'} job() {{\n{body}\n}}")
    (step,) = (step for step in steps(tmp_path, files) if step.written == "work")
    regions = [region for region, _ in step.regions()]
    assert [(r.kind, getattr(r.expr, "op", getattr(r.expr, "name", None)), r.holds) for r in regions] == expected


@pytest.mark.parametrize(
    "code",
    [
        '@Component\n@Profile("!test")\nclass Jobs {\n' + SCHEDULED + "fun job() {}\n}",
        "class Empty { fun f() {} }\n\nclass Jobs {\n" + SCHEDULED + "fun job() {}\n}",
        "class Jobs {\nval open = listOf<Int,>()\nval 名 = open\n" + SCHEDULED + "fun job() {}\n}",
        "class Jobs {\ncontext(a: A)\nfun f() {}\n" + SCHEDULED + "fun job() {}\n}",
    ],
)
def test_gaps_in_the_kotlin_grammar_cost_no_job_and_move_no_line(tmp_path, code):
    project = analysed(tmp_path, source("Jobs.kt", code))
    assert [(job.id.partition("::")[2], job.span.line) for job in project.jobs] == [("Jobs.job", 5)]
    assert project.unreadable == ()


@pytest.mark.parametrize("language", [java, kotlin])
def test_a_real_syntax_error_is_reported(tmp_path, language):
    files = language(f"{SCHEDULED}{'void' if language is java else 'fun'} job() {{ work(; \n")
    assert [each.label for each in analysed(tmp_path, files).unreadable] == ["has a syntax error"]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("gbk", "\r"), ("latin-1", "\n")])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    text = "é" if encoding == "latin-1" else "運\u8846"  # in GBK, the second of these ends in a backslash
    ((path, code),) = java(f'String name = "{text}";\n{SCHEDULED}void job() {{}}').items()
    project = analysed(tmp_path, {path: code.replace("\n", line_end).encode(encoding)})
    assert ([job.span.line for job in project.jobs], project.unreadable) == ([4], ())


def test_deep_nesting_is_refused_by_name(tmp_path):
    files = java(f"{SCHEDULED}void job() {{ {'f(' * 500}{')' * 500}; }}")
    assert "nested deeper" in analysed(tmp_path, files).unreadable[0].label


DAMAGED = {
    "Jobs.java": """class Jobs<T> extends Base { @Value("${a:1}") int n = 1; enum E { A(1) } record R(int a) {}
        @Scheduled(cron = "0 0 * * * *", zone = Z) void job() { try (var a = b()) { for (A x : y) x.z(A::b, c -> d); }
        catch (A | B e) { int z = switch (a) { case 1 -> 2; default -> throw e; }; } new T() { void run() { n++; } }; } }""",
    "Jobs.kt": """import a.B as C\nclass Jobs(@Value("\\${a:1}") val n: Int = 1) : Base(n) {\n val z by lazy { 3 }
        @Scheduled(cron = "0 0 $n * * *")\n fun job() {\n for ((a, b) in c) if (!a?.b[0]!!) break else x += ::f
        when (val v = x) {\n is B -> y.let { (p, q) -> return@let }\n else -> object : T() {}\n }\n }\n }""",
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_code_never_crashes(tmp_path, name):
    rng, code = random.Random(3), DAMAGED[name]
    noticed = 0
    for _ in range(100):
        start = rng.randrange(len(code))
        project = analysed(tmp_path, source(name, code[:start] + code[start + rng.randint(1, 12) :]))
        noticed += bool(project.jobs or project.unreadable)
    assert noticed > 85
