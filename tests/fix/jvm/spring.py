"""Small Spring Boot projects, and what every fix of one promises."""

from textwrap import dedent, indent

from tests.command_line import schedlint
from tests.fix import fixing
from tests.projects import write

JDBC, POSTGRESQL = "org.springframework.boot:spring-boot-starter-jdbc", "org.postgresql:postgresql"
FLYWAY = "org.flywaydb:flyway-core"
JAVA, KOTLIN, RESOURCES = "src/main/java/shop/", "src/main/kotlin/shop/", "src/main/resources/"
PROPERTIES, MIGRATIONS = f"{RESOURCES}application.properties", f"{RESOURCES}db/migration/"
CONFIG = f"{JAVA}SchedulerLockConfig.java"
WORK = 'jdbc.update("INSERT INTO invoice SELECT * FROM due");'
SCHEDULED = '// schedlint: singleton\n@Scheduled(cron = "0 0 2 * * *")'
BILL = f"{SCHEDULED}\npublic void bill() {{ WORK }}"
LOCK = '@SchedulerLock(name = "jobs-bill", lockAtMostFor = "10m", lockAtLeastFor = "5m")'
LOCK_IMPORT = "net.javacrumbs.shedlock.spring.annotation.SchedulerLock"
IMPORTS = [
    "org.springframework.jdbc.core.JdbcTemplate",
    "org.springframework.scheduling.annotation.Scheduled",
    "org.springframework.stereotype.Component",
]
KOTLIN_BUILD = """\
plugins {
    kotlin("jvm") version "2.1.0"
    kotlin("plugin.spring") version "2.1.0"
    id("org.springframework.boot") version "3.5.0"
}

dependencies {
    implementation("org.springframework.boot:spring-boot-starter-jdbc")
    implementation("org.flywaydb:flyway-core")
    runtimeOnly("org.postgresql:postgresql")
}
"""


def pom(*libraries, boot="3.5.0", name="shop", extra=""):
    """Each library is `group:artifact`, with an optional version and scope."""
    lines = []
    for library in libraries:
        tags = zip(("groupId", "artifactId", "version", "scope"), library.split(":"), strict=False)
        lines += ["<dependency>", *(f"  <{tag}>{text}</{tag}>" for tag, text in tags if text), "</dependency>"]
    parent = f"<artifactId>spring-boot-starter-parent</artifactId><version>{boot}</version>" if boot else ""
    section = "  <dependencies>\n" + indent("\n".join(lines), "    ") + "\n  </dependencies>\n" if lines else ""
    return f"<project>\n  <parent>{parent}</parent>\n  <artifactId>{name}</artifactId>\n{section}{extra}</project>\n"


def java(name, code, *imports, module="", package="shop"):
    head = "".join(f"import {each};\n" for each in sorted(imports))
    path = f"{module}src/main/java/{package.replace('.', '/')}/{name}.java"
    return {path: f"package {package};\n\n{head}\n{dedent(code).strip()}\n"}


def jobs(members=BILL, *imports, head="@Component\npublic class Jobs", module=""):
    body = indent(dedent(members).strip().replace("WORK", WORK), "    ")
    return java("Jobs", f"{head} {{\n    private JdbcTemplate jdbc;\n\n{body}\n}}", *IMPORTS, *imports, module=module)


def main(annotation="@SpringBootApplication", module=""):
    imports = ["org.springframework.boot.autoconfigure.*", "org.springframework.scheduling.annotation.EnableScheduling"]
    return java("Shop", f"@EnableScheduling\n{annotation}\npublic class Shop {{}}", *imports, module=module)


def project(*changes):
    """On Maven, PostgreSQL and Flyway. A change to None removes a file."""
    files = {"pom.xml": pom(JDBC, FLYWAY, POSTGRESQL), f"{MIGRATIONS}V1__start.sql": "", **main(), **jobs()}
    for change in changes:
        files |= change
    return {path: text for path, text in files.items() if text is not None}


def kotlin_project(members, *imports, head="@Component\nclass Jobs", build=KOTLIN_BUILD):
    lines = "".join(f"import {each}\n" for each in sorted([*IMPORTS, *imports]))
    body = indent(dedent(members).strip().replace("WORK", WORK[:-1]), "    ")
    code = f"package shop\n\n{lines}\n{head}(private val jdbc: JdbcTemplate) {{\n{body}\n}}\n"
    return project({"pom.xml": None, f"{JAVA}Jobs.java": None, "build.gradle.kts": build, f"{KOTLIN}Jobs.kt": code})


def with_shedlock(enabler='@EnableSchedulerLock(defaultLockAtMostFor = "10m")', version="6.3.0", module=""):
    code = f"""
        @Configuration
        {enabler}
        public class Locks {{
            @Bean
            LockProvider locks(javax.sql.DataSource source) {{
                return new JdbcTemplateLockProvider(configuration(source).usingDbTime().build());
            }}
        }}"""
    packages = [f"net.javacrumbs.shedlock.{each}.*" for each in ("core", "provider.jdbctemplate", "spring.annotation")]
    modules = [f"net.javacrumbs.shedlock:shedlock-{each}:{version}" for each in ("spring", "provider-jdbc-template")]
    source = java("Locks", code, *packages, "org.springframework.context.annotation.*", module=module)
    return {f"{module}pom.xml": pom(JDBC, FLYWAY, POSTGRESQL, *modules), **source}


def fixed(root, files):
    """The files that `fix` changed or made. A second `fix` changes nothing, and `check` is content."""
    before = fixing.snapshot(write(root, files))
    after = fixing.fixed(root, {}, options=())
    return {path: text for path, text in after.items() if text != before.get(path, b"-").decode(errors="replace")}


def left(root, files, agreed=True):
    said = fixing.left(root, files, options=(), agreed=agreed)
    assert "Left alone" in said, said
    return said


def fix(root, files):
    return schedlint("fix", write(root, files))
