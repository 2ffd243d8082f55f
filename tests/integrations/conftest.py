import shutil

import pytest

from tests.integrations.support import commit_all
from tests.shop import REPOSITORY


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A repository with what an installation needs, as it is in the work tree."""
    folder = tmp_path_factory.mktemp("published")
    for name in ("schedlint", "rules"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", "action.yml", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    return commit_all(folder)
