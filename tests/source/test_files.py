import os

import pytest

from schedlint.source.files import Files
from tests.projects import write


def test_tests_environments_and_build_output_are_left_out(tmp_path):
    names = [
        "app.py", "build/lib/app.py", "tests/helper.py", "pkg/test_jobs.py", ".venv/x.py", "node_modules/a/b.py",
        "ignored.py", "pkg/build/__init__.py", "src/main/java/build/A.java", "src/test/java/A.java",
    ]  # fmt: skip
    files = Files(write(tmp_path, {**dict.fromkeys(names, ""), ".gitignore": "ignored.py"}))
    assert files.ending(".py", ".java") == ["app.py", "pkg/build/__init__.py", "src/main/java/build/A.java"]
    assert "pkg/test_jobs.py" in files.tests


def test_a_checkout_under_an_ignored_folder_is_checked(tmp_path):
    write(tmp_path, {".gitignore": "*", "build/checkout/app.py": ""})
    assert Files(tmp_path / "build" / "checkout").paths == ["app.py"]


def test_libraries_installed_into_a_folder_are_left_out(tmp_path):
    installed = {f"libs/{name}{rest}": "" for name in "abc" for rest in ("-1.dist-info/RECORD", "/__init__.py")}
    assert Files(write(tmp_path, {"app.py": "", **installed})).ending(".py") == ["app.py"]


def test_exclude(tmp_path):
    files = Files(write(tmp_path, {"a.py": "", "old/b.py": ""}), exclude=["old"])
    assert files.ending(".py") == ["a.py"]


def test_an_overlay_stands_in_for_the_disk(tmp_path):
    files = Files(write(tmp_path, {"a.py": "old"}), overlay={"a.py": "new", "b.py": "new"})
    assert files.containing("new", (".py",)) == ["a.py", "b.py"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_folders_and_broken_links_are_empty(tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "folder.py").mkdir()
    (tmp_path / "link.py").symlink_to("nowhere")
    files = Files(tmp_path)
    assert {files.read(path) for path in files.paths} == {b""}
