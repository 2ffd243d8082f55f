"""`@SchedulerLock`: its values, its defaults, and whether Spring's proxy applies it."""

import pytest

from tests.analysis.guards.jvm.spring import job_of, project_of, verdict_of
from tests.analysis.guards.support import cases

LOCKED_WORKER = """--- Worker.java
@Service public class Worker {
    @Autowired Orders orders;
    @SchedulerLock(name = "a") public void bill() { orders.bill(); }
}
"""
PLAIN_KOTLIN = """--- build.gradle.kts
plugins { id("org.springframework.boot") version "3.4.1"; kotlin("jvm") version "2.1.0"; EXTRA }
dependencies { implementation("net.javacrumbs.shedlock:shedlock-spring:6.10.0") }
"""
IN_FORCE = cases(
    r"""
=== lock: on the job
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
=== lock: package-private
TICK @SchedulerLock(name = "a") void run() { orders.bill(); }
=== lock: a wildcard import
import net.javacrumbs.shedlock.spring.annotation.*;
import org.springframework.scheduling.annotation.*;
TICK @net.javacrumbs.shedlock.spring.annotation.SchedulerLock(name = "a") void run() { orders.bill(); }
=== none: commented out
TICK // @SchedulerLock(name = "a")
public void run() { orders.bill(); }
=== lock: on another bean
worker.bill();
LOCKED_WORKER
=== lock: on another bean's implementation
worker.bill();
--- Worker.java
public interface Worker { void bill(); }
--- WorkerImpl.java
@Service public class WorkerImpl implements Worker {
    @Autowired Orders orders;
    @Override @SchedulerLock(name = "a") public void bill() { orders.bill(); }
}
=== lock: on the interface
worker.bill();
--- Worker.java
public interface Worker { @SchedulerLock(name = "a") void bill(); }
--- WorkerImpl.java
@Service public class WorkerImpl implements Worker {
    @Autowired Orders orders;
    @Override public void bill() { orders.bill(); }
}
=== lock: three locked methods share the work
worker.one(); worker.two(); worker.three();
--- Worker.java
@Service public class Worker {
    @Autowired JdbcTemplate jdbc;
    @SchedulerLock(name = "a") public void one() { jdbc.update("DELETE FROM a"); }
    @SchedulerLock(name = "b") public void two() { jdbc.update("DELETE FROM b"); }
    @SchedulerLock(name = "c") public void three() { jdbc.update("DELETE FROM c"); }
}
=== lock: through the bean's own proxy
@Autowired Job self;
TICK public void run() { self.bill(); }
@SchedulerLock(name = "a") public void bill() { orders.bill(); }
=== lock: a locked job calls a locked method of its own
TICK @SchedulerLock(name = "a") public void run() { bill(); }
@SchedulerLock(name = "b") public void bill() { orders.bill(); }
=== lock bypassed: called without a qualifier
TICK public void run() { bill(); }
@SchedulerLock(name = "a") public void bill() { orders.bill(); }
=== lock bypassed: called on this, in a lambda
TICK public void run() { List.of(1, 2).forEach(each -> this.bill()); }
@SchedulerLock(name = "a") public void bill() { orders.bill(); }
=== lock bypassed: another bean calls its own
worker.start();
--- Worker.java
@Service public class Worker {
    @Autowired Orders orders;
    public void start() { bill(); }
    @SchedulerLock(name = "a") public void bill() { orders.bill(); }
}
=== lock bypassed: inherited, and called on this
@Component public class Job extends Worker { TICK public void run() { bill(); } }
LOCKED_WORKER
=== lock bypassed: an object made with new
new Worker().bill();
LOCKED_WORKER
=== lock bypassed: a method reference to this
@PostConstruct void start() { scheduler.scheduleAtFixedRate(this::bill, Duration.ofMinutes(5)); }
@SchedulerLock(name = "a") public void bill() { orders.bill(); }
=== lock bypassed: a lambda in a configurer
@Configuration public class Job implements SchedulingConfigurer {
    @Autowired Orders orders;
    public void configureTasks(ScheduledTaskRegistrar tasks) { tasks.addCronTask(() -> bill(), "0 0 * * * *"); }
    @SchedulerLock(name = "a") public void bill() { orders.bill(); }
}
=== lock: a method reference to a bean
@PostConstruct void start() { scheduler.scheduleAtFixedRate(worker::bill, Duration.ofMinutes(5)); }
LOCKED_WORKER
=== lock bypassed: static
static Orders all;
TICK @SchedulerLock(name = "a") public static void run() { all.bill(); }
=== lock bypassed: final
TICK @SchedulerLock(name = "a") public final void run() { orders.bill(); }
=== lock bypassed: private
TICK @SchedulerLock(name = "a") private void run() { orders.bill(); }
=== lock bypassed: a final class
@Component public final class Job {
    @Autowired Orders orders;
    TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
}
=== lock bypassed: the enabler is commented out
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
@Configuration // @EnableSchedulerLock(defaultLockAtMostFor = "10m")
public class Locking {}
=== lock bypassed: the enabler is on no bean
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
@EnableSchedulerLock(defaultLockAtMostFor = "10m") public class Locking {}
=== lock: the enabler is imported
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
@EnableSchedulerLock(defaultLockAtMostFor = "10m") public class Locking {}
--- App.java
@SpringBootApplication @EnableScheduling @Import(Locking.class) public class App {}
=== lock: a starter may bring the enabler
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
--- build.gradle
dependencies { implementation 'com.acme:locking-starter:1.0' }
=== lock bypassed: the enabler is in another application
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
--- build.gradle
dependencies { implementation 'net.javacrumbs.shedlock:shedlock-spring:6.10.0' }
--- other/build.gradle
--- other/Other.java
@SpringBootApplication @EnableSchedulerLock(defaultLockAtMostFor = "10m") public class Other {}
=== lock: the enabler is in a module that the application uses
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
--- build.gradle
dependencies { implementation project(':common'); implementation 'net.javacrumbs.shedlock:shedlock-spring:6.10.0' }
--- common/build.gradle
--- common/Common.java
@Configuration @EnableSchedulerLock(defaultLockAtMostFor = "10m") public class Common {}
=== lock bypassed: the scheduler's proxy locks no callee
worker.bill();
LOCKED_WORKER
--- Locking.java
@Configuration @EnableSchedulerLock(interceptMode = InterceptMode.PROXY_SCHEDULER, defaultLockAtMostFor = "10m")
public class Locking {}
=== lock: the scheduler's proxy does not mind a final method
TICK @SchedulerLock(name = "a") public final void run() { orders.bill(); }
--- Locking.java
@Configuration @EnableSchedulerLock(interceptMode = PROXY_SCHEDULER, defaultLockAtMostFor = "10m")
public class Locking {}
=== lock bypassed: the scheduler's proxy misses a pool of one's own
TICK @SchedulerLock(name = "a") public void run() { orders.bill(); }
--- Locking.java
@Configuration @EnableSchedulerLock(interceptMode = PROXY_SCHEDULER, defaultLockAtMostFor = "10m")
public class Locking implements SchedulingConfigurer {
    public void configureTasks(ScheduledTaskRegistrar tasks) { tasks.setScheduler(Executors.newScheduledThreadPool(4)); }
}
=== lock: Kotlin with the Spring plugin
// kotlin
TICK @SchedulerLock(name = "a") fun run() { orders.bill() }
OPEN_KOTLIN
=== lock: Kotlin with no build in view
// kotlin
TICK @SchedulerLock(name = "a") fun run() { orders.bill() }
=== lock bypassed: Kotlin without the plugin
// kotlin
TICK @SchedulerLock(name = "a") fun run() { orders.bill() }
FINAL_KOTLIN
=== lock: Kotlin opened by hand
// kotlin
@Component open class Job(val orders: Orders) {
    TICK @SchedulerLock(name = "a") open fun run() { orders.bill() }
}
FINAL_KOTLIN
=== lock bypassed: a Kotlin base class that the plugin leaves final
// kotlin
abstract class Base(val orders: Orders) {
    TICK @SchedulerLock(name = "a") fun run() { orders.bill() }
}
@Component class Job(orders: Orders) : Base(orders)
OPEN_KOTLIN
=== lock bypassed: Kotlin calls its own method
// kotlin
TICK fun run() = bill()
@SchedulerLock(name = "a") fun bill() { orders.bill() }
""".replace("LOCKED_WORKER\n", LOCKED_WORKER)
    .replace("OPEN_KOTLIN\n", PLAIN_KOTLIN.replace("EXTRA", 'kotlin("plugin.spring")'))
    .replace("FINAL_KOTLIN\n", PLAIN_KOTLIN.replace("EXTRA", ""))
)

ASYNC_WORKER = """--- Worker.java
@Service public class Worker {
    @Autowired Orders orders;
    @Async public CompletableFuture<Void> bill() { orders.bill(); return null; }
}
"""
LOCK = 'TICK @SchedulerLock(name = "a", lockAtLeastFor = "30s")'
HAND_OFFS = cases(
    """
=== lock outlived: an async bean
LOCK public void run() { worker.bill(); }
ASYNC_WORKER
=== lock: an async bean that is waited for
LOCK public void run() { worker.bill().join(); }
ASYNC_WORKER
=== lock: an async bean whose future is read
LOCK public void run() throws Exception { var done = worker.bill(); done.get(); }
ASYNC_WORKER
=== lock: async is not enabled
LOCK public void run() { worker.bill(); }
ASYNC_WORKER
--- App.java
@SpringBootApplication @EnableScheduling public class App {}
=== lock: async on the job itself
@Async LOCK public void run() { orders.bill(); }
=== lock: async on a method of the same object
LOCK public void run() { bill(); }
@Async public void bill() { orders.bill(); }
=== lock outlived: an executor
LOCK public void run() { for (String id : List.of("a")) pool.submit(() -> orders.bill()); }
=== lock outlived: a map is read after the hand-off
java.util.Map<String, String> seen = new java.util.HashMap<>();
LOCK public void run() { pool.execute(orders::bill); seen.get("a"); }
=== lock: an executor that is waited for
LOCK public void run() throws Exception { pool.submit(() -> orders.bill()).get(); }
=== lock: futures that are joined
LOCK public void run() {
    var all = List.of(1).stream().map(each -> CompletableFuture.runAsync(orders::bill)).toList();
    all.forEach(CompletableFuture::join);
}
=== lock: an executor that is closed
LOCK public void run() { try (var threads = Executors.newVirtualThreadPerTaskExecutor()) { threads.submit(orders::bill); } }
=== lock outlived: a thread
LOCK public void run() { new Thread(() -> orders.bill()).start(); }
=== lock outlived: a future
LOCK public void run() { CompletableFuture.runAsync(orders::bill); }
=== lock: a long hold covers the work
TICK @SchedulerLock(name = "a", lockAtLeastFor = "10m") public void run() { CompletableFuture.runAsync(orders::bill); }
=== lock: the lock is taken on the other thread
pool.submit(() -> worker.bill());
LOCKED_WORKER
=== lock outlived: a subscription
LOCK public void run() { Mono.fromRunnable(() -> orders.bill()).subscribe(); }
=== lock outlived: a subscription to a service's publisher
LOCK public void run() { worker.bill().subscribe(); }
--- Worker.java
@Service public class Worker {
    @Autowired Orders orders;
    public Mono<Void> bill() { return Mono.fromRunnable(orders::bill); }
}
=== lock: a publisher that is blocked on
LOCK public void run() { Mono.fromRunnable(() -> orders.bill()).block(); }
=== lock outlived: returns a publisher
LOCK public Mono<Void> run() { return Mono.fromRunnable(orders::bill); }
=== lock outlived: suspend
// kotlin
LOCK suspend fun run() { orders.bill() }
=== lock outlived: a launched coroutine
// kotlin
LOCK fun run() { GlobalScope.launch { orders.bill() } }
=== lock: coroutines inside runBlocking
// kotlin
LOCK fun run() { runBlocking { launch { orders.bill() } } }
""".replace("ASYNC_WORKER\n", ASYNC_WORKER)
    .replace("LOCKED_WORKER\n", LOCKED_WORKER)
    .replace("LOCK ", f"{LOCK} ")
)


@pytest.mark.parametrize(("code", "expected"), IN_FORCE + HAND_OFFS)
def test_verdict(tmp_path, code, expected):
    assert verdict_of(tmp_path, code) == expected


def locked(attributes, files="", body="orders.bill();"):
    return f"TICK\n@SchedulerLock({attributes})\npublic void run() throws Exception {{ {body} }}\n{files}"


def enabler(attributes, members=""):
    return f"--- Locking.java\n@Configuration @EnableSchedulerLock({attributes}) public class Locking {{ {members} }}\n"


KEEP_ALIVE = enabler(
    'defaultLockAtMostFor = "1m"', "@Bean LockProvider p() { return new KeepAliveLockProvider(a, b); }"
)
LONG_NAME = f'name = "{"n" * 65}"'


@pytest.mark.parametrize(
    ("attributes", "files", "lease", "hold"),
    [
        ('name = "a"', "", 600, 0),
        ('name = "a", lockAtMostFor = "PT15M", lockAtLeastFor = "90s"', "", 900, 90),
        ('name = "a", lockAtMostFor = "5000", lockAtLeastFor = ""', "", 5, 0),
        ('name = "a"', enabler('defaultLockAtMostFor = "2m", defaultLockAtLeastFor = "1m"'), 120, 60),
        ('name = "a", lockAtLeastFor = "${hold:4m}"', "", 600, 240),
        ('name = "a", lockAtLeastFor = "${hold:4m}"', "--- application.yml\nhold: 3m\n", 600, 180),
        ('name = "a", lockAtLeastFor = "${hold}", lockAtMostFor = "#{times.of(1)}"', "", None, None),
        ('name = "a", lockAtLeastFor = T.HOLD', '--- T.java\ninterface T { String HOLD = "PT" + 2 + "M"; }', 600, 120),
    ],
)
def test_times(tmp_path, attributes, files, lease, hold):
    guard = job_of(tmp_path, locked(attributes, files)).guard
    assert (guard.library, guard.lease.seconds, guard.hold.seconds, guard.invalid) == ("shedlock", lease, hold, None)


def test_times_point_at_where_they_are_written(tmp_path):
    guard = job_of(tmp_path, locked('name = "a",\nlockAtLeastFor = "1m"')).guard
    line = (tmp_path / guard.hold.span.path).read_text().splitlines()[guard.hold.span.line - 1]
    assert line.startswith("lockAtLeastFor")
    assert not guard.hold.inherited
    assert guard.lease.inherited
    assert guard.lease.span.path.endswith("Locking.java")


def test_legacy_annotation(tmp_path):
    code = locked('name = "a", lockAtMostFor = 14 * 60 * 1000, lockAtLeastForString = "PT1M"')
    guard = job_of(tmp_path, f"import net.javacrumbs.shedlock.core.SchedulerLock;\n{code}").guard
    assert (guard.lease.seconds, guard.hold.seconds) == (840, 60)


def test_composed_annotation(tmp_path):
    code = """
        TICK @OncePerCluster(value = "billing") public void run() { orders.bill(); }
        --- OncePerCluster.java
        @SchedulerLock(lockAtLeastFor = "4m") public @interface OncePerCluster {
            @AliasFor(annotation = SchedulerLock.class, attribute = "name") String value();
        }
    """
    (guard,) = job_of(tmp_path, code).guards
    assert (guard.name, guard.hold.seconds, guard.invalid, guard.bypassed) == ("billing", 240, None, None)


def test_kotlin_placeholder_and_constant(tmp_path):
    code = r"""
        // kotlin
        TICK @SchedulerLock(name = NAME, lockAtLeastFor = "\${hold:PT4M}") fun run() { orders.bill() }
        companion object { const val NAME = "billing" }
    """
    guard = job_of(tmp_path, code).guard
    assert (guard.name, guard.hold.seconds) == ("billing", 240)


@pytest.mark.parametrize(
    ("attributes", "files", "expected"),
    [
        *(
            (f'name = "a", lockAtMostFor = "{text}"', "", "invalid")
            for text in ("1h30m", "10 m", "P10M", "-5s", "5min")
        ),
        ('name = "a", lockAtMostFor = "${most}"', "--- application.properties\nmost=10min\n", "invalid"),
        ('name = "a"', enabler('defaultLockAtMostFor = "ten minutes"'), "invalid"),
        ('lockAtMostFor = "5m"', "", "invalid"),
        ('name = ""', "", "invalid"),
        (LONG_NAME, "", "invalid"),
        (LONG_NAME, enabler('defaultLockAtMostFor = "1m"', "Object p = new RedisLockProvider(f);"), ""),
        (LONG_NAME, "--- a.sql\ncreate table shedlock (name varchar(255), lock_until, locked_at, locked_by);", ""),
        ('name = "a", lockAtMostFor = "20s"', KEEP_ALIVE, "invalid"),
        ('name = "a", lockAtMostFor = "30s"', KEEP_ALIVE, ""),
        ('name = "a"', "--- build.gradle\ncompile 'net.javacrumbs.shedlock:shedlock-spring:2.5.0'", "invalid"),
        ('name = "a-${random.uuid}"', "", "unstable_name"),
        ('name = "a-${HOSTNAME}"', "", "unstable_name"),
        ('name = "a-${spring.application.name}"', "", ""),
        ('name = "a-#{tenants.current(1)}"', "", ""),
    ],
)
def test_values(tmp_path, attributes, files, expected):
    assert verdict_of(tmp_path, locked(attributes, files)) == f"lock {expected}".strip()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{LOCK} public int run() {{ orders.bill(); return 1; }}", "lock invalid"),
        (f"{LOCK} public Integer run() {{ orders.bill(); return 1; }}", "lock"),
        (f"// kotlin\n{LOCK} fun run(): Int {{ orders.bill(); return 1 }}", "lock invalid"),
        (f"// kotlin\n{LOCK} fun run(): Int? {{ orders.bill(); return 1 }}", "lock"),
    ],
)
def test_primitive_result(tmp_path, code, expected):
    assert verdict_of(tmp_path, code) == expected


def test_renewal(tmp_path):
    assert not job_of(tmp_path / "a", locked('name = "a"')).guard.renews
    assert job_of(tmp_path / "b", locked('name = "a"', KEEP_ALIVE)).guard.renews
    extends = "LockExtender.extendActiveLock(Duration.ofMinutes(5), Duration.ZERO); orders.bill();"
    assert job_of(tmp_path / "c", locked('name = "a"', body=extends)).guard.renews


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("Thread.sleep(90_000);", 90),
        ("TimeUnit.MINUTES.sleep(2);", 120),
        ("Thread.sleep(Duration.ofMinutes(3).toMillis());", 180),
        ("for (int i = 0; i < 20; i++) { Thread.sleep(60_000); }", 1200),
        ("for (int i = 1; i <= 3; i++) { Thread.sleep(1000); }", 3),
        ("pool.awaitTermination(1, TimeUnit.HOURS);", 3600),
        ("pool.submit(orders::bill).get(20, TimeUnit.MINUTES);", 1200),
        ("List.of(1).get(5000);", None),
    ],
)
def test_worst_case(tmp_path, body, seconds):
    worst = job_of(tmp_path, locked('name = "a"', body=f"orders.bill(); {body}")).worst_case
    assert (worst and worst.seconds) == seconds


@pytest.mark.parametrize("loop", ["repeat(10)", "for (i in 0 until 10)"])
def test_worst_case_in_kotlin(tmp_path, loop):
    code = f"// kotlin\n{LOCK} fun run() {{ {loop} {{ orders.bill(); Thread.sleep(60_000) }} }}"
    assert project_of(tmp_path, code).jobs[0].worst_case.seconds == 600
