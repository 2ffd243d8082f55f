"""JOB107: something keeps a per-node job from the processes that need it."""

from schedlint.checks import examples, facts, wording
from schedlint.checks.rule import Problem, Rule, each_job
from schedlint.model import Job


@each_job
def check(job: Job) -> Problem | None:
    if job.kind != "per-node":
        return None
    locks = [guard for guard in job.guards if guard.kind in ("lock", "leader") and facts.turns_rivals_away(guard)]
    # The master process shares its workers' disk, so it can do their file chores.
    files_only = bool(job.effects) and all(effect.kind == "local-file" for effect in job.effects)
    # A file lock at start-up picks one worker of each host, and the others keep their own memory.
    in_memory = any(effect.kind == "memory" for effect in job.effects)
    if in_memory and (job.copies.workers or 0) > 1:
        locks += [guard for guard in job.guards if guard.at_start and guard.scope == "host"]
    if locks:
        barrier = locks[0].evidence
        how = f"only the {'leader' if locks[0].kind == 'leader' else 'holder of a lock'} runs it"
        advice = "Let every process run it. If part of its work must happen once, make that part a job of its own."
    elif job.copies.before_fork and not files_only:
        barrier = job.copies.before_fork
        how = "it starts before the server forks, so no worker runs it"
        advice = "Start it in each worker: in a post-fork hook or the application's lifespan."
    else:
        return None
    return Problem(
        f"every process needs {wording.name(job)}, but {how}",
        f"The other processes go stale or never hand over what they hold: {job.verdict.reason}.",
        f"{advice} If one run is enough, mark it {wording.annotation(job, 'singleton')}.",
        (wording.scheduled_here(job), barrier, *job.verdict.evidence[:2]),
        confidence=job.verdict.confidence,
    )


_IMPORTS = "import os\nimport redis\n", "from rates import reload_rates\n"

RULE = Rule(
    "JOB107",
    "per-node-locked",
    "warning",
    summary="A lock, leader or pre-fork start keeps a per-node job from the processes that need it.",
    production="One process refreshes its cache or flushes its buffer, and the others serve stale data or lose what "
    "they hold. A scheduler started before a server forks, as under `gunicorn --preload`, runs in no worker at all.",
    remedy="Remove the lock, or start the scheduler in each worker. If the job also does work that must happen once, "
    "split it in two.",
    flagged=examples.flask_app(
        """
        store = redis.Redis.from_url(os.environ["REDIS_URL"])

        @scheduler.scheduled_job("interval", minutes=5)
        def refresh():
            if store.set("lock:rates", "1", nx=True, ex=270):
                reload_rates()

        scheduler.start()
        """,
        *_IMPORTS,
    )
    | examples.RATES,
    clean=examples.flask_app(
        """
        scheduler.add_job(reload_rates, "interval", minutes=5)
        scheduler.start()
        """,
        own_imports=_IMPORTS[1],
    ),
    check=check,
)
