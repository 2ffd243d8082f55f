"""The real pre-commit, which installs the hooks from a repository as it does for users."""

import re
import sys

import pytest
import yaml

from tests.command_line import write
from tests.integrations.support import commit_all, run
from tests.shop import REPOSITORY, codes, copy_shop, edit

HOOK = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_bytes())[0]


def test_the_files_that_trigger_the_hook():
    read = (
        "a.py A.java A.kt pom.xml build.gradle.kts application.properties V1__a.sql k8s/web.yml c/templates/_a.tpl "
        "Dockerfile web.dockerfile Dockerfile.prod Procfile fly.toml main.tf task.json uwsgi.ini supervisord.conf "
        "web.service start.sh .env.production bin/start docker-entrypoint schedlint-baseline.json"
    )
    assert [path for path in read.split() if not re.search(HOOK["files"], path)] == []
    assert [path for path in ("README.md", "ui/app.ts", "logo.png") if re.search(HOOK["files"], path)] == []


@pytest.mark.slow
def test_a_projects_life_with_the_hooks(published, tmp_path):
    shop = copy_shop(tmp_path / "shop")
    revision = run("git", "rev-parse", "HEAD", cwd=published).strip()
    hooks = [{"id": "schedlint"}, {"id": "schedlint-fix"}]
    config = yaml.dump({"repos": [{"repo": str(published), "rev": revision, "hooks": hooks}]})
    write(shop, {".pre-commit-config.yaml": config, "schedlint.toml": "ignore = ['JOB401']"})
    edit(shop / "Dockerfile", '"4"', '"1"')
    edit(shop / "deploy/web.yaml", "replicas: 3", "replicas: 1")
    commit_all(shop)

    def pre_commit(*arguments, expect=0):
        run("git", "add", ".", cwd=shop)
        command = (sys.executable, "-m", "pre_commit", "run", *arguments)
        return run(*command, cwd=shop, expect=expect, PRE_COMMIT_HOME=tmp_path / "cache")

    with_warnings = pre_commit("--all-files")
    assert "Passed" in with_warnings
    assert with_warnings.count("warning[JOB101") == 2
    assert "schedlint fix." not in with_warnings

    write(shop, {"README.md": "A shop."})
    assert "Skipped" in pre_commit()

    edit(shop / "deploy/web.yaml", "replicas: 1", "replicas: 3")
    assert "`charge_renewals` runs in 3 processes" in pre_commit(expect=1)

    assert "files were modified by this hook" in pre_commit("--hook-stage=manual", "schedlint-fix", expect=1)
    assert codes(shop) == []
    assert re.fullmatch(r"schedlint\.+Passed\n- hook id: schedlint\n- duration: \S+\n", pre_commit())
