"""Builds a small Spring application around the code under test."""

import re
from textwrap import dedent

from tests.analysis.guards.support import verdict
from tests.projects import analysed

# A file imports those of these that it names.
_LIBRARIES = {
    "com.azure.storage.blob.specialized": "BlobLeaseClient",
    "com.hazelcast.core": "HazelcastInstance",
    "jakarta.annotation": "PostConstruct",
    "jakarta.persistence": "LockModeType QueryHint",
    "java.net": "InetAddress",
    "java.time": "Duration Instant LocalDate",
    "java.util": "Collections List Objects Optional UUID",
    "java.util.concurrent": "CompletableFuture ExecutorService Executors Future Semaphore TimeUnit",
    "java.util.concurrent.atomic": "AtomicBoolean",
    "java.util.concurrent.locks": "ReentrantLock",
    "kotlinx.coroutines": "GlobalScope runBlocking launch",
    "lombok": "Synchronized",
    "net.javacrumbs.shedlock.core": "LockConfiguration LockExtender LockProvider LockingTaskExecutor SimpleLock",
    "net.javacrumbs.shedlock.provider.inmemory": "InMemoryLockProvider",
    "net.javacrumbs.shedlock.provider.jdbctemplate": "JdbcTemplateLockProvider",
    "net.javacrumbs.shedlock.provider.redis.spring": "RedisLockProvider",
    "net.javacrumbs.shedlock.spring.annotation": "EnableSchedulerLock SchedulerLock",
    "net.javacrumbs.shedlock.support": "KeepAliveLockProvider",
    "org.apache.curator.framework.recipes.leader": "LeaderLatch",
    "org.apache.curator.framework.recipes.locks": "InterProcessMutex",
    "org.aspectj.lang": "ProceedingJoinPoint",
    "org.aspectj.lang.annotation": "Around Aspect Pointcut",
    "org.redisson.api": "RBucket RLock RedissonClient",
    "org.springframework.beans.factory.annotation": "Autowired Value",
    "org.springframework.boot.autoconfigure": "SpringBootApplication",
    "org.springframework.boot.autoconfigure.condition": "ConditionalOnExpression ConditionalOnProperty",
    "org.springframework.context.annotation": "Bean Configuration Import Profile",
    "org.springframework.core.annotation": "AliasFor",
    "org.springframework.dao": "DataIntegrityViolationException DuplicateKeyException",
    "org.springframework.data.jpa.repository": "JpaRepository Modifying Query QueryHints",
    "org.springframework.data.redis.core": "StringRedisTemplate",
    "org.springframework.data.redis.core.script": "DefaultRedisScript",
    "org.springframework.integration.support.locks": "DefaultLockRegistry LockRegistry",
    "org.springframework.jdbc.core": "JdbcTemplate",
    "org.springframework.scheduling": "TaskScheduler",
    "org.springframework.scheduling.annotation": "Async EnableAsync EnableScheduling Scheduled SchedulingConfigurer",
    "org.springframework.scheduling.config": "ScheduledTaskRegistrar",
    "org.springframework.stereotype": "Component Service",
    "org.springframework.transaction.annotation": "Transactional",
    "reactor.core.publisher": "Mono",
    "redis.clients.jedis": "Jedis",
    "redis.clients.jedis.params": "SetParams",
}
_DEFAULTS = {
    "App.java": "@SpringBootApplication @EnableScheduling @EnableAsync public class App {}",
    "Locking.java": '@Configuration @EnableSchedulerLock(defaultLockAtMostFor = "10m") public class Locking {}',
    "Orders.java": """
        @Service public class Orders {
            @Autowired JdbcTemplate jdbc;
            public void bill() { jdbc.update("INSERT INTO invoice (total) SELECT total FROM orders"); }
        }""",
}
_BEANS = {
    "orders": "Orders", "jdbc": "JdbcTemplate", "redis": "StringRedisTemplate", "redisson": "RedissonClient",
    "jedis": "Jedis", "registry": "LockRegistry", "provider": "LockProvider", "locking": "LockingTaskExecutor",
    "pool": "ExecutorService", "worker": "Worker", "scheduler": "TaskScheduler",
}  # fmt: skip
_TICK = "@Scheduled(fixedRate = 300000)"


def files_of(text):
    """Splits text at lines like `--- Name.java`. What comes first is the job's class, its members, or its body.

    `TICK` stands for a schedule of five minutes. A first line `// kotlin` picks the language.
    """
    job, *rest = re.split(r"^--- (\S+)\n", dedent(text), flags=re.MULTILINE)
    kotlin = job.lstrip().startswith("// kotlin")
    if "TICK" not in job and "chedule" not in job:
        job = f"TICK {'fun' if kotlin else 'public void'} run() {{\n{job}\n}}"
    if not re.search(r"\bclass \w", job):
        used = {name: kind for name, kind in _BEANS.items() if re.search(rf"\b{name}\b", job)}
        if kotlin:
            job = f"@Component\nclass Job({', '.join(f'val {n}: {k}' for n, k in used.items())}) {{\n{job}\n}}\n"
        else:
            job = f"@Component public class Job {{ {''.join(f'@Autowired {k} {n}; ' for n, k in used.items())}\n{job}}}"
    given = {"Job.kt" if kotlin else "Job.java": job, **dict(zip(rest[::2], rest[1::2], strict=True))}
    return dict(_placed(name, content) for name, content in (_DEFAULTS | given).items())


def project_of(root, text):
    return analysed(root, files_of(text))


def job_of(root, text):
    (job,) = project_of(root, text).jobs
    return job


def verdict_of(root, text):
    return verdict(job_of(root, text))


def _placed(name, content):
    folder, _, name = name.rpartition("/")
    folder = f"{folder}/" if folder else ""
    if not name.endswith((".java", ".kt")):
        return folder + (
            name if name.startswith(("pom", "build", "gradle", "compose")) else f"src/main/resources/{name}"
        ), content
    content = content.replace("TICK", _TICK)
    own = re.findall(r"^import .*\n", content, flags=re.MULTILINE)
    words = set(re.findall(r"\w+", content)) - set(re.findall(r"\w+", "".join(own)))
    imports = [f"import {package}.{n};" for package, names in _LIBRARIES.items() for n in names.split() if n in words]
    head = " ".join(["package shop;", *imports, *map(str.strip, own)])
    head = head.replace("; ", "\n").rstrip(";") if name.endswith(".kt") else head
    body = re.sub(r"^import .*\n", "", content, flags=re.MULTILINE)
    return f"{folder}src/main/java/shop/{name}", f"{head}\n{body}\n"
