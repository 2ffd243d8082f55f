"""Files that several rules' example projects share."""

ORDERS = {
    "orders.py": """
        import os
        import psycopg

        def expire_orders():
            with psycopg.connect(os.environ["DATABASE_URL"]) as db:
                db.execute("UPDATE orders SET state = 'expired' WHERE state = 'open' AND pay_by < now()")
    """
}

WEB = {
    "compose.yaml": """
        services:
          web:
            build: .
            command: gunicorn app:app
            deploy: {replicas: 3}
    """
}

_APP = """\
{imports}from apscheduler.schedulers.background import BackgroundScheduler
from flask import Flask
{own_imports}
app = Flask(__name__)
scheduler = BackgroundScheduler()
{body}"""


def flask_app(body: str, imports: str = "", own_imports: str = "") -> dict[str, str]:
    """An `app.py` that has an `app` and a `scheduler`, and goes on with `body`, indented as in a rule's file."""
    lines = [line.removeprefix(" " * 8) for line in body.rstrip().splitlines()[1:]]
    return {"app.py": _APP.format(imports=imports, own_imports=own_imports, body="\n".join(lines))}


def app_with_orders(body: str, imports: str = "") -> dict[str, str]:
    return flask_app(body, imports, "from orders import expire_orders\n")


def app_with_redis(body: str, imports: str = "") -> dict[str, str]:
    """As `app_with_orders`, with a Redis client named `store`."""
    client = '\n        store = redis.Redis.from_url(os.environ["REDIS_URL"])\n'
    return app_with_orders(client + body, f"import os\n{imports}import redis\n")


def app_with_locks(body: str, imports: str = "") -> dict[str, str]:
    """As `app_with_orders`, with our runtime's `locks`."""
    locks = '\n        locks = Locks.from_env("DATABASE_URL")\n'
    return app_with_orders(locks + body, f"{imports}from schedlint.runtime import Locks\n")


LOCKED = app_with_locks("""
        @scheduler.scheduled_job("interval", minutes=5)
        @locks.singleton("expire-orders", every="5m")
        def expire():
            expire_orders()

        scheduler.start()
""")

HELD_IN_REDIS = app_with_redis("""
        @scheduler.scheduled_job("interval", minutes=5)
        def expire():
            if store.set("lock:expire", "1", nx=True, ex=270):
                expire_orders()

        scheduler.start()
""")

RATES = {
    "rates.py": """
        import requests

        RATES = {}

        def reload_rates():
            RATES.update(requests.get("https://rates.example.com/latest", timeout=5).json())
    """
}

_BILLING = """\
import os
{imports}import psycopg
import stripe
from celery import Celery

app = Celery("tasks")
app.conf.beat_schedule = {{"collect": {{"task": "tasks.collect", "schedule": 3600}}}}

@app.task
def collect():
    with psycopg.connect(os.environ["DATABASE_URL"]) as db:
        for invoice, customer, cents in db.execute("SELECT id, customer, cents FROM invoice WHERE NOT paid"):
            stripe.PaymentIntent.create(customer=customer, amount=cents, currency="eur"{key})
            db.execute("UPDATE invoice SET paid = true WHERE id = %s", [invoice])
"""


def billing(key: str, imports: str = "") -> dict[str, str]:
    """A task that charges customers, with `key` as the charge's last argument."""
    return {"tasks.py": _BILLING.format(imports=imports, key=key)}


KEYED_BILLING = billing(', idempotency_key=f"invoice-{invoice}"')
