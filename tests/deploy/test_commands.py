"""From a container's command to the processes that start a job. Every service here has two replicas."""

import pytest

from tests.deploy.support import AT_IMPORT, IN_LIFESPAN, JOB, compose, copies, deployment
from tests.projects import analysed

AS_SCRIPT = f"{JOB}if __name__ == '__main__':\n    scheduler.start()\n"
CELERY = """
from celery import Celery

app = Celery("app")
app.conf.beat_schedule = {"tidy": {"task": "app.tidy", "schedule": 60}}

@app.task
def tidy():
    pass
"""
HUEY = """
from huey import RedisHuey, crontab

huey = RedisHuey()

@huey.periodic_task(crontab(minute="0"))
def tidy():
    pass
"""
ENTRY_SCRIPT = """#!/bin/bash
set -e
: "${WORKERS:=3}"
[ -z "$SECRET" ] && exit 1
cat <<END
exec gunicorn -w 99 app:app
END
until nc -z db 5432; do sleep 1; done
python app.py --migrate
serve() {
    options=(--workers "$WORKERS")
    if [ -f /tls/key ]; then options+=(--keyfile /tls/key); fi
    exec gunicorn "${options[@]}" \\
        app:app
}
case "$1" in
    web|"") serve ;;
    single) if [[ $MODE == debug ]]; then exec flask run; else exec uvicorn app:app; fi ;;
    either) if [ -d /big ]; then exec gunicorn -w 8 app:app; else exec gunicorn app:app; fi ;;
    *) exec "$@" ;;
esac
"""


def services(**commands):
    lines = [f"  {name}: {{build: ., scale: {n}, {rest}}}" for name, (n, rest) in commands.items()]
    return {"compose.yaml": "\n".join(["services:", *lines])}


@pytest.mark.parametrize(
    ("command", "environment", "files", "steady"),
    [
        ("gunicorn app:app", "{}", {}, 2),
        ("gunicorn --threads 8 --workers=3 -b localhost:80 app", "{WEB_CONCURRENCY: 9}", {}, 6),
        ("gunicorn app:app", "{WEB_CONCURRENCY: 4}", {}, 8),
        ("gunicorn app:app", "{GUNICORN_CMD_ARGS: -w 5}", {"gunicorn.conf.py": "workers = 3"}, 10),
        ("gunicorn app:app", "{WEB_CONCURRENCY: 9}", {"gunicorn.conf.py": "workers = 3\nraise SystemExit"}, 6),
        ("gunicorn -c etc/g.py app:app", "{}", {"etc/g.py": "import os\nworkers = int(os.getenv('N', 3))"}, 6),
        ("gunicorn -c etc/g.py app:app", "{N: 5}", {"etc/g.py": "import os\nworkers = int(os.getenv('N', 3))"}, 10),
        ("gunicorn -c missing.py app:app", "{}", {}, None),
        ("gunicorn -w $N app:app", "{}", {}, None),
        ("uvicorn app:app", "{UVICORN_WORKERS: 3, WEB_CONCURRENCY: 9}", {}, 6),
        ("uvicorn app:app --workers 3 --reload", "{}", {}, 2),
        ("python -m uvicorn --host 0.0.0.0 app:app --workers 3", "{}", {}, 6),
        ("fastapi run --workers 3", "{}", {}, 6),
        ("granian --interface asgi app:app", "{GRANIAN_WORKERS: 3, WEB_CONCURRENCY: 9}", {}, 6),
        ("hypercorn -c h.toml app:app", "{WEB_CONCURRENCY: 9}", {"h.toml": "workers = 3"}, 6),
        ("uwsgi --ini u.ini", "{}", {"u.ini": "[uwsgi]\nmodule = app\nprocesses = 3"}, 2),
        ("uwsgi u.ini --lazy-apps", "{N: 3}", {"u.ini": "[uwsgi]\nwsgi-file = app.py\nprocesses = $(N)"}, 6),
        ("tini -- uv run --no-sync env WEB_CONCURRENCY=3 gunicorn app:app", "{}", {}, 6),
        ("sh -c 'python app.py && gunicorn -w $${N:-3} app:app'", "{}", {}, 6),
        ("./start.sh web", "{}", {"start.sh": ENTRY_SCRIPT}, 6),
        ("./start.sh", "{WORKERS: 5}", {"start.sh": ENTRY_SCRIPT}, 10),
        ("./start.sh single", "{}", {"start.sh": ENTRY_SCRIPT}, 2),
        ("./start.sh either", "{}", {"start.sh": ENTRY_SCRIPT}, None),
        ("./start.sh granian --workers 4 app:app", "{}", {"start.sh": ENTRY_SCRIPT}, 8),
        ("supervisord -c s.conf", "{}", {"s.conf": "[program:a]\ncommand=gunicorn -w 2 app:app\nnumprocs=3"}, 12),
        ("shop", "{}", {"pyproject.toml": "[project.scripts]\nshop = 'app:main'"}, 2),
        ("gunicorn -w 3 web:app", "{}", {"web.py": "def make():\n    from app import app"}, 6),
        ("gunicorn -w 3 web:app", "{}", {"web.py": "if TYPE_CHECKING:\n    import app\n"}, None),
        ("/opt/launch", "{}", {}, None),
    ],
)
def test_workers(tmp_path, command, environment, files, steady):
    assert copies(tmp_path, compose(command, environment=environment) | files).steady == steady


def test_a_count_of_cores_is_several(tmp_path):
    config = "import multiprocessing\ncores = multiprocessing.cpu_count()\nworkers = cores * 2 + 1"
    found = copies(tmp_path, {"gunicorn.conf.py": config, "web.yaml": deployment("replicas: 1")})
    assert (found.steady, found.several) == (None, True)


@pytest.mark.parametrize(
    ("dockerfile", "container", "steady"),
    [
        ('ENTRYPOINT ["gunicorn"]\nCMD ["-w", "2", "app:app"]', "", 6),
        ('ENTRYPOINT ["gunicorn"]\nCMD ["-w", "2", "app:app"]', "args: ['app:app']", 3),
        ("ENV N=2\nCMD gunicorn \\\n  # remark\n  -w ${N} app:app", "env: [{name: N, value: '4'}]", 12),
        ("CMD gunicorn -w 9 app:app\nFROM base\nENV WEB_CONCURRENCY 2\nCMD uvicorn app:app", "", 6),
        ("CMD gunicorn -w 2 app:app\nRUN python <<END\nfrom x import y\nEND", "", 6),
        ("COPY bin/web /start\nCMD /start", "", 15),
        ("", "command: [gunicorn, -w, $(N), 'app:app']\nenv: [{name: N, value: '2'}]", 6),
    ],
)
def test_images(tmp_path, dockerfile, container, steady):
    files = {
        "Dockerfile": f"FROM python AS base\nWORKDIR /srv\nCOPY . .\n{dockerfile}",
        "bin/web": "#!/bin/sh\ngunicorn -w 5 app:app",
        "web.yaml": deployment(container=container),
    }
    assert copies(tmp_path, files).steady == steady


@pytest.mark.parametrize(("app", "steady", "before_fork"), [(AT_IMPORT, 2, True), (IN_LIFESPAN, 6, False)])
def test_preload(tmp_path, app, steady, before_fork):
    found = copies(tmp_path, {"app.py": app} | compose("gunicorn --preload -w 3 app:app"))
    assert (found.steady, found.before_fork is not None) == (steady, before_fork)


@pytest.mark.parametrize(("hook", "steady"), [("when_ready(server)", 2), ("post_fork(server, worker)", 6)])
def test_gunicorn_hooks(tmp_path, hook, steady):
    config = f"from app import scheduler\nworkers = 3\ndef {hook}:\n    scheduler.start()"
    assert copies(tmp_path, {"app.py": JOB, "gunicorn.conf.py": config} | compose("gunicorn app:app")).steady == steady


@pytest.mark.parametrize(("app", "steady"), [(AT_IMPORT, 8), (IN_LIFESPAN, 6), (AS_SCRIPT, 2)])
def test_uvicorn_started_from_code(tmp_path, app, steady):
    app += "import uvicorn\nif __name__ == '__main__':\n    uvicorn.run('app:app', workers=3)\n"
    assert copies(tmp_path, {"app.py": app} | compose("python app.py")).steady == steady


def test_a_main_block_runs_only_in_the_script(tmp_path):
    files = services(web=(3, "command: 'gunicorn app:app'"), clock=(1, "command: python -m app"))
    found = copies(tmp_path, {"app.py": AS_SCRIPT} | files)
    assert (found.steady, found.dedicated) == (1, True)


def test_a_queue_worker_imports_but_has_no_lifespan(tmp_path):
    files = services(web=(3, "command: 'uvicorn app:app'"), worker=(4, "command: celery -A app worker"))
    assert copies(tmp_path, files).steady == 7
    assert copies(tmp_path, {"app.py": IN_LIFESPAN} | files).steady == 3


def test_only_the_subcommand_that_starts_it_counts(tmp_path):
    app = f"{JOB}import typer\ncli = typer.Typer()\n@cli.command()\ndef clock():\n    scheduler.start()\n"
    files = services(web=(3, "command: python app.py serve"), clock=(1, "command: python app.py clock"))
    assert copies(tmp_path, {"app.py": app} | files).steady == 1


@pytest.mark.parametrize(("installed", "steady"), [("'shop'", 7), ("'shop.apps.Shop'", 7), ("", None)])
def test_djangos_installed_apps(tmp_path, installed, steady):
    entry = "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_.settings')\n"
    files = {
        "app.py": JOB,
        "manage.py": f"{entry}execute_from_command_line()",
        "site_/wsgi.py": entry,
        "site_/settings.py": f"INSTALLED_APPS = [{installed}]",
        "shop/apps.py": """
            from django.apps import AppConfig
            class Shop(AppConfig):
                def ready(self):
                    from app import scheduler
                    scheduler.start()
        """,
    } | services(
        web=(3, "command: gunicorn -w 2 site_.wsgi"),
        queue=(1, "command: python manage.py rqworker"),
        setup=(1, "command: python manage.py migrate"),
    )
    assert copies(tmp_path, files).steady == steady


@pytest.mark.parametrize(
    ("app", "scaled", "single", "steady", "dedicated"),
    [
        (CELERY, "celery -A app worker", "celery -A app beat", 1, True),
        (CELERY, "celery -A app worker -B -c 8", "celery -A app beat", 4, False),
        (CELERY, "celery -A app worker", "celery -A app flower", None, False),
        (HUEY, "huey_consumer app.huey -w 4", "huey_consumer.py app.huey", 4, False),
        (HUEY, "huey_consumer app.huey -n", "huey_consumer.py app.huey", 1, False),
    ],
)
def test_central_schedulers(tmp_path, app, scaled, single, steady, dedicated):
    files = services(a=(3, f"command: {scaled}"), b=(1, f"command: {single}"), c=(5, "command: 'gunicorn app:app'"))
    found = copies(tmp_path, {"app.py": app} | files)
    assert (found.steady, found.dedicated) == (steady, dedicated)


@pytest.mark.parametrize(
    ("test", "on_scaled", "on_single", "steady"),
    [
        ("os.getenv('RUN_SCHEDULER') == '1'", "", "RUN_SCHEDULER: 1", 2),
        ("os.getenv('RUN_SCHEDULER') == '1'", "RUN_SCHEDULER: 1", "RUN_SCHEDULER: 0", 6),
        ("os.getenv('RUN_SCHEDULER') == '1'", "", "", None),
        ("os.getenv('RUN_SCHEDULER') == '1'", "RUN_SCHEDULER: '${FLAG}'", "", None),
        ("os.getenv('RUN_SCHEDULER', 'true') == 'true'", "RUN_SCHEDULER: 'false'", "", 2),
        ("not os.getenv('DISABLE_SCHEDULER')", "DISABLE_SCHEDULER: 1", "", 2),
        ("not os.getenv('DISABLE_SCHEDULER')", "", "", 8),
    ],
)
def test_flags(tmp_path, test, on_scaled, on_single, steady):
    service = "command: 'gunicorn -w 2 app:app', environment: {%s}"
    files = services(a=(3, service % on_scaled), b=(1, service % on_single))
    found = copies(tmp_path, {"app.py": f"import os{JOB}if {test}:\n    scheduler.start()\n"} | files)
    assert (found.steady, found.several) == (steady, steady is not None)


def test_each_python_service_has_its_own_count(tmp_path):
    files = {}
    for name, count in (("orders", 2), ("billing", 5)):
        files[f"services/{name}/app.py"] = AT_IMPORT
        files[f"services/{name}/Dockerfile"] = "FROM python\nCOPY . .\nCMD gunicorn app:app"
        files[f"k8s/{name}.yaml"] = deployment(f"replicas: {count}", "", name).replace("shop:1", f"acme/{name}")
    found = {job.service: job.copies.steady for job in analysed(tmp_path, files).jobs}
    assert found == {"services/orders": 2, "services/billing": 5}


def test_a_jvm_library_runs_in_each_application_that_uses_it(tmp_path):
    job = """
        import org.springframework.scheduling.annotation.Scheduled;
        @org.springframework.stereotype.Component
        class %s { @Scheduled(fixedRate = 60000) void tidy() {} }
    """
    files = {"core/pom.xml": "<artifactId>core</artifactId>", "core/src/main/java/Shared.java": job % "Shared"}
    for name, count, uses in (("api", 3, "core"), ("admin", 2, "core"), ("mail", 7, "other")):
        files[f"{name}/pom.xml"] = (
            f"<artifactId>{name}</artifactId><dependencies><artifactId>{uses}</artifactId></dependencies>"
        )
        files[f"{name}/src/main/java/App.java"] = "@SpringBootApplication @EnableScheduling class App {}"
        files[f"k8s/{name}.yaml"] = deployment(f"replicas: {count}", "", name).replace("shop:1", f"acme/shop-{name}")
    files["mail/src/main/java/Own.java"] = job % "Own"
    assert {job.service: job.copies.steady for job in analysed(tmp_path, files).jobs} == {"core": 5, "mail": 7}


@pytest.mark.parametrize(("path", "several"), [("wsgi.py", True), ("clock.py", False)])
def test_a_config_that_names_no_application(tmp_path, path, several):
    found = copies(tmp_path, {"app.py": "", path: AT_IMPORT, "gunicorn.conf.py": "workers = 4"})
    assert (found.steady, found.several) == (None, several)


def test_a_loggers_name_in_settings_loads_nothing(tmp_path):
    settings = "INSTALLED_APPS = []\nLOGGING = {'loggers': {'app': {}}}\nNAME = 'app'"
    files = {"wsgi.py": "", "settings.py": settings}
    assert (
        copies(tmp_path, files | compose("gunicorn wsgi", environment="[DJANGO_SETTINGS_MODULE=settings]")).steady
        is None
    )


@pytest.mark.parametrize(("starter", "dedicated"), [("spring-boot-starter-web", False), ("spring-boot-starter", True)])
def test_a_jvm_service_without_a_web_stack_only_schedules(tmp_path, starter, dedicated):
    files = {
        "app.py": "",
        "pom.xml": f"<dependencies><artifactId>{starter}</artifactId></dependencies>",
        "src/main/java/App.java": """
            import org.springframework.scheduling.annotation.*;
            @EnableScheduling class App { @Scheduled(fixedRate = 60000) void tidy() {} }
        """,
    }
    found = copies(tmp_path, files | compose("java -jar app.jar"))
    assert (found.steady, found.dedicated) == (2, dedicated)


def test_a_factory_is_called_by_the_server_and_not_by_a_worker(tmp_path):
    files = {
        "app.py": f"{JOB}def create_app():\n    scheduler.start()\n",
        "run.py": "from app import create_app\nif __name__ == '__main__':\n    create_app().run()",
    } | services(web=(2, "command: 'gunicorn -w 3 app:create_app()'"), worker=(5, "command: celery -A app worker"))
    assert copies(tmp_path, files).steady == 6
