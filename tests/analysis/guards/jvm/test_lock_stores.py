"""Flaws in the lock table, the provider and the build."""

import pytest

from tests.analysis.guards.jvm.spring import project_of
from tests.analysis.guards.support import HEAD, START, cases
from tests.projects import analysed

JOB = 'TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }\n'
COLUMNS = "lock_until TIMESTAMP(3) NOT NULL, locked_at TIMESTAMP(3) NOT NULL, locked_by VARCHAR(255) NOT NULL"
LIQUIBASE = """<changeSet id="1"><createTable tableName="shedlock">
<column name="name" type="VARCHAR(64)">%s</column>
<column name="lock_until" type="TIMESTAMP"/><column name="locked_at"/><column name="locked_by"/>
</createTable>%s</changeSet>"""
MAVEN = "<dependency><groupId>net.javacrumbs.shedlock</groupId><artifactId>shedlock-%s</artifactId>%s</dependency>"
MEMORY = "LockProvider memory() { return new InMemoryLockProvider(); }"
REDIS = "LockProvider shared() { return new RedisLockProvider(factory); }"
CASES = f"""
=== : a key after the columns
--- schema.sql
CREATE TABLE shedlock(name VARCHAR(64) NOT NULL, {COLUMNS}, PRIMARY KEY (name));
=== : a key in the column
--- schema.sql
create table if not exists app."shedlock" ("name" varchar(64) not null constraint pk primary key, {COLUMNS});
=== : MySQL's dump
--- schema.sql
CREATE TABLE `shedlock` (`id` int PRIMARY KEY, `name` varchar(64), {COLUMNS}, UNIQUE KEY `by_name` (`name`) USING BTREE);
=== : a key that is added later
--- V1__a.sql
CREATE TABLE shedlock (name VARCHAR(64), {COLUMNS});
--- V2__b.sql
ALTER TABLE ONLY public.shedlock ADD CONSTRAINT shedlock_pkey PRIMARY KEY (name);
=== primary key: none
--- schema.sql
CREATE TABLE shedlock (name VARCHAR(64), {COLUMNS} -- PRIMARY KEY (name)
);
CREATE TABLE other (name VARCHAR(64) PRIMARY KEY);
=== primary key: a generated id, in a table of another name
--- schema.sql
CREATE TABLE JOB_LOCKS (ID SERIAL PRIMARY KEY, NAME VARCHAR(64), {COLUMNS.upper()});
=== primary key: two columns
--- schema.sql
CREATE TABLE shedlock (name VARCHAR(64), {COLUMNS}, PRIMARY KEY (name, locked_by));
=== : Liquibase
--- changelog.xml
{LIQUIBASE % ('<constraints primaryKey="true"/>', "")}
=== : Liquibase adds the key
--- changelog.xml
{LIQUIBASE % ("", '<addPrimaryKey columnNames="name" tableName="shedlock"/>')}
=== primary key: Liquibase without
--- changelog.xml
{LIQUIBASE % ('<constraints nullable="false"/>', "")}
=== deleted: by code
--- Start.java
class Start {{ void clean() {{ jdbc.execute("truncate table SHEDLOCK"); }} }}
=== deleted: expired rows, which ShedLock remembers
--- Start.java
class Start {{ void clean() {{ jdbc.update("DELETE FROM shedlock WHERE lock_until < now()"); }} }}
=== deleted: on each start
--- data.sql
DELETE FROM shedlock;
=== : in a comment
--- Start.java
/** Never DELETE FROM shedlock. */ class Start {{}} // nor TRUNCATE shedlock
=== : once, in a migration
--- V7__drop_old_lock.sql
DELETE FROM shedlock WHERE name = 'old';
=== own locks: in memory
--- Provider.java
@Configuration class Provider {{ @Bean {MEMORY} }}
=== own locks: in memory in production
--- Provider.java
@Configuration class Provider {{ @Bean @Profile("prod") {MEMORY} @Bean @Profile("dev") {REDIS} }}
=== : in memory for development
--- Provider.java
@Configuration class Provider {{ @Bean @Profile({{"local", "test"}}) {MEMORY} }}
=== : in memory as one choice
--- Provider.java
@Configuration class Provider {{ @Bean @ConditionalOnMissingBean {MEMORY} @Bean {REDIS} }}
=== own clock: node time
--- Provider.java
@Configuration class Provider {{ @Bean LockProvider p() {{ return new JdbcTemplateLockProvider(source); }} }}
=== is at: Gradle
--- build.gradle.kts
val shedlock = "6.10.0"
implementation("net.javacrumbs.shedlock:shedlock-spring:$shedlock")
implementation(group = "net.javacrumbs.shedlock", name = "shedlock-provider-mongo", version = "4.48.0")
=== : one major version
--- build.gradle
implementation 'net.javacrumbs.shedlock:shedlock-spring:6.10.0'
implementation 'net.javacrumbs.shedlock:shedlock-provider-mongo:6.9.0'
// implementation 'net.javacrumbs.shedlock:shedlock-provider-jdbc:4.0.0'
testImplementation 'net.javacrumbs.shedlock:shedlock-provider-inmemory:5.0.0'
=== is at: Maven
--- pom.xml
{MAVEN % ("spring", "<version>5.16.0</version>")}{MAVEN % ("provider-jdbc", "<version>2.1.0</version>")}
=== : a managed version
--- pom.xml
{MAVEN % ("spring", "<version>5.16.0</version>")}{MAVEN % ("provider-jdbc", "")}
"""


@pytest.mark.parametrize(("files", "expected"), cases(CASES))
def test_flaws(tmp_path, files, expected):
    flaws = project_of(tmp_path, JOB + files).store_flaws
    assert [expected in flaw.evidence.label for flaw in flaws] == [True] * bool(expected)
    assert all(flaw.minor == (expected == "own clock") for flaw in flaws)


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"schema.sql": f"CREATE TABLE shedlock (name VARCHAR(64), {COLUMNS});"}, 1),
        ({"schema.sql": f"CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, {COLUMNS});"}, 0),
        ({"boot.py": 'db.execute("DELETE FROM shedlock")'}, 1),
        ({"boot.py": 'db.execute("DELETE FROM shedlock WHERE lock_until < now()")'}, 0),
    ],
)
def test_the_runtimes_table(tmp_path, files, count):
    app = f'{HEAD}@locks.singleton("a", every="5m")\ndef job():\n    work()\n{START}'
    assert len(analysed(tmp_path, {"app.py": app, **files}).store_flaws) == count


def test_a_project_without_such_locks_has_no_flaws(tmp_path):
    assert not project_of(tmp_path, "orders.bill();\n--- data.sql\nDELETE FROM shedlock;").store_flaws
