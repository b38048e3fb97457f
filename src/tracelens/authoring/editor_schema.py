"""The JSON Schemas with which editors complete suites and studies. suite.schema.json is the suite's shipped copy."""

from typing import Any

import msgspec
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import WithDefaultSchema, nullable_schema

from tracelens.runs.study.schema import StudySpec
from tracelens.suite.matchers import OPERATORS
from tracelens.suite.schema import SuiteSpec
from tracelens.suite.validation import Written

FILE_NAME = "suite.schema.json"

_VALUE = {"$ref": "#/definitions/Value"}
_EXPRESSION = {"type": "string", "pattern": r"\{\{"}
_JSON_TYPES = {list: "array", dict: "object", str: "string", float: "number"}
_DESCRIPTIONS = {
    "$approx": "A number, or each number in a list or an object, within $tolerance (1e-6 by default).",
    "$unordered": "A list with exactly these elements, in any order.",
    "$any": "Any value will do, but the field must be there.",
    "$absent": "The field must not be there.",
    "$one_of": "Any of these values.",
    "$regex": "Text that matches this regular expression as a whole.",
    "$contains": "Text with this in it, or a list with this element. Given a list, all of them.",
    "$partial": "An object with at least these fields.",
    "$instant": "A date or time that is this same moment, in any format or time zone.",
    "$not": "Any value that this literal or matcher does not match. The field must be there.",
    "$gt": "A number above this one, or a date or time after it.",
    "$gte": "A number that is at least this one, or a date or time no earlier.",
    "$lt": "A number below this one, or a date or time before it.",
    "$lte": "A number that is at most this one, or a date or time no later.",
    "$sql": "The same SQL statement, whatever its case, quotes, spacing and order of conditions.",
    "$reads": "SQL that reads this table, or each of these. A name may be a glob, such as audit_*.",
    "$writes": "SQL that changes this table, or each of these. A name may be a glob; * is any table.",
}
_OPTIONS = {
    "$judge": {
        "type": "string",
        "description": "What must be true of the value. A model decides, unless a matcher beside it passes.",
    },
    "$tolerance": {
        "anyOf": [{"type": "number", "minimum": 0}, _EXPRESSION],
        "description": "By how much a number may differ.",
    },
    "$dialect": {
        "type": "string",
        "description": "The kind of SQL, such as mysql or bigquery, if it is not PostgreSQL's or SQLite's.",
    },
}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def default_schema(self, schema: WithDefaultSchema) -> dict[str, Any]:
        """A key with nothing after it is a key not given, so any that has a default may be null."""
        return super().default_schema({**schema, "schema": nullable_schema(schema["schema"])})


def schema_text(*, of_study: bool = False) -> str:
    schema = _schema(StudySpec, "tracelens study") if of_study else suite_schema()
    return msgspec.json.format(msgspec.json.encode(schema), indent=2).decode() + "\n"


def suite_schema() -> dict[str, Any]:
    schema = _schema(SuiteSpec, "tracelens suite")
    schema["definitions"]["Value"] = _value()
    return schema


def _schema(model: type[Written], title: str) -> dict[str, Any]:
    """In draft 7, which every YAML editor reads."""
    top = model.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_ForEditors)
    definitions = top.pop("$defs")
    return {"$schema": "http://json-schema.org/draft-07/schema#", **top, "title": title, "definitions": definitions}


def _value() -> dict[str, Any]:
    matchers: dict[str, Any] = {}
    for name, operator in OPERATORS.items():
        types = [_JSON_TYPES[kind] for kind in operator.takes]
        operand = {"anyOf": [{"type": types}, _EXPRESSION]} if types else {}
        if name in ("$any", "$absent"):
            operand = {"enum": [True, None]}
        matchers[name] = {"description": _DESCRIPTIONS[name], "allOf": [_VALUE], **operand}
    return {
        "description": "A literal, text with {{ }}, or a matcher. A real key that starts with $ is written with two.",
        "properties": matchers | _OPTIONS,
        "propertyNames": {"anyOf": [{"enum": [*matchers, *_OPTIONS]}, {"pattern": r"^([^$]|\$\$|$)"}]},
        "additionalProperties": _VALUE,
        "items": _VALUE,
    }
