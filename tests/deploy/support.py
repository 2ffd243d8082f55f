"""Small deployments around one job, and the real tools that the readers are compared with."""

import os
import shutil
import subprocess
from textwrap import dedent, indent

import pytest

from tests.projects import only_job

JOB = """
from apscheduler.schedulers.background import BackgroundScheduler

def tidy():
    pass

scheduler = BackgroundScheduler()
scheduler.add_job(tidy, "interval", minutes=5)
"""
AT_IMPORT = f"{JOB}scheduler.start()\napp = object()\n"
IN_LIFESPAN = f"""{JOB}
from fastapi import FastAPI

async def lifespan(app):
    scheduler.start()
    yield

app = FastAPI(lifespan=lifespan)
"""


def copies(root, files, **settings):
    return only_job(root, {"app.py": AT_IMPORT} | files, **settings).copies


def deployment(spec="replicas: 3", container="command: [gunicorn, 'app:app']", name="web", kind="Deployment"):
    return (
        f"apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: {name}}}\nspec:\n{indent(dedent(spec), '  ')}\n"
        f"  template:\n    spec:\n      containers:\n        - name: {name}\n          image: shop:1\n"
        f"{indent(dedent(container), ' ' * 10)}\n"
    )


def compose(command, **keys):
    """One service with two replicas."""
    extra = "".join(f"    {key}: {value}\n" for key, value in keys.items())
    return {"compose.yaml": f"services:\n  web:\n    build: .\n    scale: 2\n    command: {command}\n{extra}"}


def tool(name, *arguments, cwd):
    if shutil.which(name) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    variables = {"PATH": os.environ["PATH"], "HOME": str(cwd)}
    done = subprocess.run([name, *arguments], cwd=cwd, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout
