import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from schedlint.config.options import JOB_KEYS, KEYS
from scripts.write_schemas import schemas
from tests.command_line import schedlint, write

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = [
    block
    for page in sorted([REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")])
    for block in re.findall(r"(?s)```toml\n(.*?)```", page.read_text(encoding="utf-8"))
    if "[tool.schedlint" in block
]


def schema(name):
    return json.loads((REPOSITORY / "schemas" / f"{name}.schema.json").read_bytes())


def errors(name, document):
    return [f"{error.json_path}: {error.message}" for error in Draft7Validator(schema(name)).iter_errors(document)]


@pytest.mark.parametrize(("name", "text"), schemas().items(), ids=schemas())
def test_the_files_are_up_to_date(name, text):
    Draft7Validator.check_schema(json.loads(text))
    assert (REPOSITORY / "schemas" / name).read_text(encoding="utf-8") == text, "run scripts/write_schemas.py"


def test_the_config_schema_has_the_keys_that_schedlint_reads():
    properties = schema("config")["properties"]
    assert set(properties) == set(KEYS)
    assert set(properties["jobs"]["additionalProperties"]["properties"]) == set(JOB_KEYS)


@pytest.mark.parametrize("path", sorted(REPOSITORY.glob("rules/**/*.yaml")), ids=lambda path: path.name)
def test_our_own_rules(path):
    document = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    assert errors(path.parent.name, document) == []
    (document[0] if isinstance(document, list) else document)["mistyped"] = 1
    assert errors(path.parent.name, document)


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples(tmp_path, text):
    assert errors("config", tomllib.loads(text)["tool"]["schedlint"]) == []
    assert schedlint("check", write(tmp_path, {"pyproject.toml": text, "app.py": ""})).status == 0


@pytest.mark.parametrize(
    "text",
    [
        "instance = 1",
        "instances = 0",
        "select = ['JOB777']",
        "per-file-ignores = {'a.py' = 'JOB101'}",
        "per-file-ignores = {a.py = ['JOB101']}",
        "per-file-ignores = {'a.py' = ['missing']}",
        "baseline = true",
        "jobs.sync = {kind = 'once'}",
        "[[schedulers]]\ncall = 'a.b'",
        "[[guards]]\nlock = 'a.b'\nscope = 'world'",
        "[[effects]]\ncalls = ['a.b']",
    ],
)
def test_the_schema_and_schedlint_refuse_the_same_mistakes(tmp_path, text):
    assert errors("config", tomllib.loads(text))
    result = schedlint("check", write(tmp_path, {"schedlint.toml": text, "app.py": ""}))
    assert (result.status, "internal failure" in result.err) == (2, False)
