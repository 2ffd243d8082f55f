"""JOB403: the job loads a whole table and acts on each row."""

from schedlint.checks import wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    if job.unbounded_read is None:
        return None
    return Problem(
        f"{wording.name(job)} loads a whole table and acts on each row",
        "Its time and memory grow with the table, until a run is killed halfway or lasts into the next tick.",
        "Select only the rows that need work, and take them in pages or as a stream.",
        (wording.scheduled_here(job), job.unbounded_read),
    )


_TASKS = """
    from celery import Celery
    from shop.models import Order

    app = Celery("tasks")
    app.conf.beat_schedule = {"close": {"task": "tasks.close_orders", "schedule": 3600}}

    @app.task
    def close_orders():
        for order in Order.objects.%s:
            order.state = "closed"
            order.save()
"""

RULE = Rule(
    "JOB403",
    "unbounded-batch",
    "warning",
    summary="The job loads a table with no filter, limit, paging or streaming, and writes or sends for each row.",
    production="It works for a year. Then a run exhausts its memory or outlasts its lock, dies halfway, and starts "
    "from the first row again on the next tick.",
    remedy="Filter to the rows that still need work, and read them in pages or as a stream. A job that is too "
    "big for one process can be split into shards, which are recorded, retried and resumed one by one.",
    runtime_example="""
        @locks.batch("close-orders", shards=lambda day: by_range(first_id(day), last_id(day), 10_000))
        def close_orders(shard):
            for order in Order.objects.filter(id__range=(shard.first, shard.last)):
                shard.call(order.id, close, order)

        close_orders(date.today())
    """,
    flagged={
        "tasks.py": _TASKS % "all()",
        "shop/models.py": """
            from django.db import models

            class Order(models.Model):
                state = models.CharField(max_length=10)
        """,
    },
    clean={"tasks.py": _TASKS % 'filter(state="delivered").iterator(chunk_size=500)'},
    check=check,
)
