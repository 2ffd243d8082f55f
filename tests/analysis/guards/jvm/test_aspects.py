"""A project's own lock annotations."""

import pytest

from tests.analysis.guards.jvm.spring import job_of, verdict_of
from tests.analysis.guards.support import cases

ANNOTATION = """--- JobLock.java
public @interface JobLock { String value() default ""; long seconds() default 60; }
"""
JOB = 'TICK @JobLock("billing") public void run() { orders.bill(); }\n'
TAKE = 'redis.opsForValue().setIfAbsent("lock:" + lock.value(), "1", lock.seconds(), TimeUnit.SECONDS)'
SOUND = f"return {TAKE} ? point.proceed() : null;"


def aspect(body, pointcut="@annotation(lock)", params=", JobLock lock"):
    return f"""{ANNOTATION}--- Locker.java
@Aspect @Component public class Locker {{
    @Autowired StringRedisTemplate redis;
    @Autowired RedissonClient redisson;
    @Pointcut("@annotation(shop.JobLock)") void locked() {{}}
    @Around("{pointcut}") public Object around(ProceedingJoinPoint point{params}) throws Throwable {{ {body} }}
}}
"""


BY_METHOD = """RLock lock = redisson.getLock(point.getSignature().getName());
if (!lock.tryLock()) return null;
try { return point.proceed(); } finally { lock.unlock(); }"""
RELEASED = (
    f'if (!{TAKE}) return null; try {{ return point.proceed(); }} finally {{ redis.delete("lock:" + lock.value()); }}'
)
ALL_JOBS = "@annotation(org.springframework.scheduling.annotation.Scheduled)"
CASES = f"""
=== lock: sound
{JOB}{aspect(SOUND)}
=== lock: named like a library's
{(JOB + aspect(SOUND)).replace("JobLock", "Locked")}
=== lock: a named pointcut
{JOB}{aspect(BY_METHOD, "locked()", "")}
=== lock: some calls go straight through
{JOB}{aspect(f"if (lock.seconds() == 0) return point.proceed(); {SOUND}")}
=== lock result_ignored: the advice always proceeds
{JOB}{aspect(f"{TAKE}; return point.proceed();")}
=== lock unsafe_release: the advice deletes the key
{JOB}{aspect(RELEASED)}
=== lock bypassed: called on this
TICK public void run() {{ bill(); }}
@JobLock("billing") public void bill() {{ orders.bill(); }}
{aspect(SOUND)}
=== lock bypassed: nothing reads the annotation
{JOB}{ANNOTATION}
=== lock: an interceptor reads it
{JOB}{ANNOTATION}--- Advisor.java
class Advisor {{ Object pointcut = AnnotationMatchingPointcut.forMethodAnnotation(JobLock.class); }}
=== lock: a library's annotation
TICK @com.acme.DistributedLock public void run() {{ orders.bill(); }}
=== leader: advice on every job
orders.bill();
{aspect("return Election.isLeader() ? point.proceed() : null;", ALL_JOBS, "")}
=== none: advice that only times the job
orders.bill();
{aspect("long start = System.nanoTime(); return point.proceed();", ALL_JOBS, "")}
"""


@pytest.mark.parametrize(("code", "expected"), cases(CASES))
def test_verdict(tmp_path, code, expected):
    assert verdict_of(tmp_path, code) == expected


def test_the_advice_sees_the_attributes(tmp_path):
    guard = job_of(tmp_path, JOB + aspect(SOUND)).guard
    assert (guard.name, guard.lease.seconds) == ("lock:billing", 60)


def test_a_name_that_the_annotation_does_not_give_is_unknown(tmp_path):
    assert job_of(tmp_path, JOB.replace('("billing")', "") + aspect(SOUND)).guard.name is None
