"""Bean conditions that pick an instance, and those that do not."""

import pytest

from schedlint.model import Flag
from tests.analysis.guards.jvm.spring import job_of

MEMBERS = "@Autowired Orders orders; TICK public void run() { orders.bill(); }"
ON_PROPERTY = '@ConditionalOnProperty(prefix = "jobs", name = "enabled", havingValue = "true")'
ENABLED = Flag("jobs.enabled", "true")
TOGGLE = '@ConditionalOnProperty("shop.reminders.enabled")'
COMPOSE = """--- compose.yaml
services:
  one: {build: ., image: shop, environment: {SHOP_REMINDERS_ENABLED: "true"}}
  two: {build: ., image: shop, environment: {SHOP_REMINDERS_ENABLED: "%s"}}
"""
PROFILES = "spring.profiles.active"


@pytest.mark.parametrize(
    ("condition", "files", "flag"),
    [
        (ON_PROPERTY, "", ENABLED),
        (ON_PROPERTY, "--- application.yml\njobs: {enabled: false}", ENABLED),
        (ON_PROPERTY, "--- application-dev.yml\njobs: {enabled: true}", ENABLED),
        (ON_PROPERTY, "--- application.properties\njobs.enabled=${RUN_JOBS:false}", Flag("RUN_JOBS", "true")),
        (ON_PROPERTY, "--- application-worker.yml\njobs: {enabled: true}", Flag(PROFILES, "worker")),
        (ON_PROPERTY, "--- application.yml\njobs: {enabled: true}", None),
        (ON_PROPERTY, "--- application-prod.yml\njobs: {enabled: true}", None),
        (ON_PROPERTY, "--- application-docker.yml\njobs: {enabled: true}", None),
        (ON_PROPERTY, "--- application.properties\njobs.enabled=${RUN_JOBS}", None),
        ('@ConditionalOnProperty(value = "jobs.enabled", matchIfMissing = true)', "", None),
        ('@ConditionalOnProperty("jobs.enabled")', "", Flag("jobs.enabled")),
        ('@ConditionalOnProperty("spring.mail.host")', "", None),
        (TOGGLE, "", None),
        (TOGGLE, COMPOSE % "true", None),
        (TOGGLE, COMPOSE % "false", Flag("shop.reminders.enabled")),
        ('@ConditionalOnProperty(name = "storage", havingValue = "s3")', "", None),
        ('@ConditionalOnProperty(name = "role", havingValue = "scheduler")', "", Flag("role", "scheduler")),
        ('@ConditionalOnExpression("${jobs.enabled:false}")', "", ENABLED),
        ('@ConditionalOnExpression("${jobs.enabled:true}")', "", None),
        ('@Profile("scheduler")', "", Flag(PROFILES, "scheduler")),
        ('@Profile("prod & batch")', "", Flag(PROFILES, "batch")),
        ('@Profile({"dev", "cron"})', "", Flag(PROFILES, "cron")),
        ('@Profile("scheduler")', "--- application.properties\nspring.profiles.include=scheduler", None),
        ('@Profile("prod")', "", None),
        ('@Profile("!test")', "", None),
        ('@Profile({"prod", "scheduler"})', "", None),
    ],
)
def test_condition_on_the_class(tmp_path, condition, files, flag):
    guard = job_of(tmp_path, f"@Component {condition} public class Job {{ {MEMBERS} }}\n{files}").guard
    assert (guard and (guard.kind, guard.flag)) == (flag and ("gate", flag))


@pytest.mark.parametrize(
    "code",
    [
        f"{MEMBERS}\n--- App.java\n@Configuration @EnableScheduling {ON_PROPERTY} class App {{}}",
        f"public class Job {{ {MEMBERS} }}\n--- Jobs.java\n"
        f"@Configuration class Jobs {{ @Bean {ON_PROPERTY} Job job() {{ return new Job(); }} }}",
        '// kotlin\n@Component @ConditionalOnProperty(name = ["jobs.enabled"], havingValue = "true")\n'
        "class Job(val orders: Orders) {\nTICK fun run() = orders.bill()\n}",
        '@Value("${jobs.enabled:false}") boolean on; TICK public void run() { if (!on) return; orders.bill(); }',
    ],
    ids=["on the enabler", "on the factory", "in Kotlin", "in the body"],
)
def test_condition_elsewhere(tmp_path, code):
    guard = job_of(tmp_path, code).guard
    assert (guard.kind, guard.flag.name) == ("gate", "jobs.enabled")


def test_spring_ignores_a_condition_on_the_scheduled_method(tmp_path):
    assert job_of(tmp_path, f"{ON_PROPERTY} TICK public void run() {{ orders.bill(); }}").guard is None


def test_a_condition_that_is_on_by_default_is_a_switch(tmp_path):
    code = f"@Component {ON_PROPERTY} public class Job {{ {MEMBERS} }}\n--- application.yml\njobs.enabled: true"
    assert job_of(tmp_path, code).switches == (ENABLED,)
