import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
PLACES = {"schedlint": "schedlint", "rules": "schedlint/rules"}


def test_the_wheel_holds_every_module_and_data_file_of_the_tree(tmp_path):
    # Built from a copy: a leftover build folder or egg-info would supply files that the config forgets.
    expected = set()
    for folder, place in PLACES.items():
        copy = shutil.copytree(
            REPOSITORY / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__", ".*")
        )
        expected |= {f"{place}/{file.relative_to(copy).as_posix()}" for file in copy.rglob("*") if file.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(REPOSITORY / name, tmp_path)

    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    done = subprocess.run([sys.executable, "-c", build], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    [wheel] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert any(name.endswith(".yaml") for name in expected)
