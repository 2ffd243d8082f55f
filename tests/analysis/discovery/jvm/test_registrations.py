"""Registrations that pile up, never start, or are written in Kotlin's own ways."""

import pytest

from schedlint.checks import check
from schedlint.model import Settings
from tests.analysis.guards.jvm.spring import job_of, project_of


@pytest.mark.parametrize(("identity", "expected"), [("", ["JOB106"]), ('.withIdentity("a")', [])])
def test_a_clustered_quartz_job_needs_an_identity(tmp_path, identity, expected):
    code = f"""
        import org.quartz.*;
        @Component class Times {{
            static class Sweep implements org.quartz.Job {{ public void execute(Object context) {{}} }}
            @PostConstruct void add() {{
                quartz.scheduleJob(JobBuilder.newJob(Sweep.class){identity}.build(),
                    TriggerBuilder.newTrigger().withSchedule(SimpleScheduleBuilder.repeatHourlyForever()).build());
            }}
        }}
        --- application.properties
        spring.quartz.properties.org.quartz.jobStore.isClustered=true
    """
    assert [finding.code for finding in check(project_of(tmp_path, code), Settings(root=tmp_path))] == expected


def test_a_kotlin_class_that_is_no_bean(tmp_path):
    code = "// kotlin\nclass Nightly(val orders: Orders) {\nTICK\nfun run() { orders.bill() }\n}\n"
    assert job_of(tmp_path, code).never_started


def test_a_task_given_as_a_trailing_lambda(tmp_path):
    code = """// kotlin
import com.github.kagkarlsson.scheduler.task.helper.Tasks
import com.github.kagkarlsson.scheduler.task.schedule.FixedDelay
class Times(val orders: Orders) {
    fun task() = Tasks.recurring("bill", FixedDelay.ofHours(1)).execute { _, _ -> orders.bill() }
}
"""
    job = job_of(tmp_path, code)
    assert (job.scheduler.name, job.schedule.period_s) == ("db-scheduler", 3600)
