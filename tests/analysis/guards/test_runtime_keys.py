"""The keys and runs of our own runtime, as guards and as idempotency keys."""

import pytest

from tests.analysis.guards.support import cases, job_of, verdict

PAY = """
import stripe
def pay(*args):
    stripe.PaymentIntent.create(amount=1, currency="eur")
"""
CASES = """
=== claim keyed: claim_async
async def job():
    if await locks.claim_async(f"fee:{date.today()}", db):
        pay()
=== claim keyed: claim with an early return
def job():
    if not locks.claim(f"fee:{date.today()}", db):
        return
    pay()
=== none unkeyed: claim whose answer is ignored
def job():
    locks.claim(f"fee:{date.today()}", db)
    pay()
=== claim unstable: claim on the time of day
def job():
    if locks.claim(f"fee:{datetime.now()}", db):
        pay()
=== claim keyed: once for each row
@locks.once(key=lambda member, day: f"fee:{day}:{member}")
def charge(member, day):
    pay()
def job():
    for member in db.execute("SELECT id FROM member WHERE due"):
        charge(member, date.today())
=== claim keyed: once on the job
@locks.once(key=lambda: f"fee:{date.today()}")
def job():
    pay()
=== claim unstable: once with a random key
@locks.once(key=lambda: f"fee:{uuid.uuid4()}")
def job():
    pay()
=== claim unkeyed: a batch is no key, since a shard can repeat
@locks.batch("fees")
def fees(shard):
    shard.call(1, pay, 1)
def job():
    fees(date.today())
=== claim keyed: a batch with keys, resumed
def charge(member):
    if locks.claim(f"fee:{member}", db):
        pay()
@locks.batch("fees")
def fees(shard):
    for member in db.execute("SELECT id FROM member WHERE id BETWEEN %s AND %s", [shard.first, shard.last]):
        shard.call(member, charge, member)
def job():
    fees.resume()
=== claim unkeyed: resume as the job itself
@locks.batch("fees")
def fees(shard):
    pay()
scheduler.add_job(fees.resume, "interval", minutes=1)
scheduler.start()
"""


@pytest.mark.parametrize(("code", "expected"), cases(CASES))
def test_keys_and_runs(code, expected, tmp_path):
    job = job_of(tmp_path, PAY + code)
    [key] = [effect.key for effect in job.effects if effect.kind == "payment"]
    assert f"{verdict(job)} {'unkeyed' if key is None else 'unstable' if key.flaw else 'keyed'}" == expected
