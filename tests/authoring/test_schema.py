import json
from importlib.resources import files

import pytest
import yaml
from authoring_support import draft, good, pipeline
from command_line import run
from jsonschema import Draft7Validator
from support import suite_of

from tracelens.authoring.editor_schema import FILE_NAME, schema_text, suite_schema
from tracelens.errors import SuiteError
from tracelens.suite.document import Document
from tracelens.suite.loading import bundled_suites

VALIDATOR = Draft7Validator(suite_schema())


def test_the_shipped_schema_is_the_generated_one():
    Draft7Validator.check_schema(suite_schema())
    shipped = (files("tracelens.authoring") / FILE_NAME).read_text()
    assert shipped == schema_text(), f"run: tracelens lint --schema > src/tracelens/authoring/{FILE_NAME}"


@pytest.mark.parametrize("name", bundled_suites())
def test_the_bundled_suites_fit_it(name):
    VALIDATOR.validate(Document(bundled_suites()[name]).data)


def test_a_draft_and_a_key_left_blank_fit_it():
    VALIDATOR.validate(yaml.safe_load(draft(good(*pipeline(), call_count=1))))
    VALIDATOR.validate({"rules": None, "steps": [{"id": "a", "call": "x", "needs": None, "args": {"$$ref": 1}}]})


@pytest.mark.parametrize(
    "wrong",
    [
        {"need": "b"},
        {"layer": "final"},
        {"count": -1},
        {"args": {"n": {"$aprox": 1}}},
        {"args": {"n": [{"deep": {"$unordered": 3}}]}},
        {"where": {"n": {"$one_of": [{"$regexp": "a"}]}}},
        {"args": {"n": {"$approx": 1, "$tolerance": -1}}},
    ],
)
def test_it_rejects_what_the_loader_rejects(wrong):
    suite = {"steps": [{"id": "a", "call": "x", **wrong}]}
    assert not VALIDATOR.is_valid(suite)
    with pytest.raises(SuiteError):
        suite_of(suite)


def test_a_study_has_a_schema_with_a_tooltip_for_every_key():
    schema = json.loads(run("run", "--schema").out)
    study = yaml.safe_load((files("tracelens.demo") / "study.yaml").read_text())
    Draft7Validator(schema).validate(study)
    assert not Draft7Validator(schema).is_valid(study | {"trails": 3})
    for part in (schema, *schema["definitions"].values()):
        assert [key for key, field in part["properties"].items() if not field.get("description")] == []
