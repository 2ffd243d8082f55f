"""JOB109: a leader is chosen once at start-up and never again."""

from schedlint.checks import examples, wording
from schedlint.checks.rule import Problem, Rule, each_shared_lock
from schedlint.model import Guard, Job


@each_shared_lock
def check(job: Job, lock: Guard) -> Problem | None:
    if lock.one_shot is None:
        return None
    return Problem(
        f"the process that runs {wording.name(job)} is elected once, at start-up",
        "When the winner dies, the others never ask again, and the job stops until a new process happens to win.",
        f"Start the scheduler everywhere and decide on each tick, with {wording.lock_to_add(job)}.",
        wording.lock_defect(job, lock, lock.one_shot),
        cause=lock.one_shot.span,
    )


RULE = Rule(
    "JOB109",
    "one-shot-election",
    "warning",
    summary="A leader is chosen once at start-up and never again.",
    production="In a rolling deploy the new processes lose the election to the old leader, which then exits: nobody "
    "runs the job. If the key expires while the leader lives, the next process to start becomes a second leader.",
    remedy="Take a lock on each tick, or use an election that the leader renews and the losers keep entering.",
    flagged=examples.app_with_redis("""
        if store.set("leader", "1", nx=True, ex=120):
            scheduler.add_job(expire_orders, "interval", minutes=5)
            scheduler.start()
    """)
    | examples.ORDERS,
    clean=examples.HELD_IN_REDIS,
    check=check,
)
