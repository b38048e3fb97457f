"""From a YAML file to a pydantic model, or to a list of what is wrong with it, each with its file and line."""

from ast import literal_eval
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from tracelens.errors import Problem, SuiteError, suggest
from tracelens.groups import grouped
from tracelens.jsondata import KeyPath
from tracelens.suite.document import Location

Model = TypeVar("Model", bound=BaseModel)

KINDS = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    type(None): "nothing",
}
_WANTED = {
    **{f"{kind.__name__}_type": words for kind, words in KINDS.items()},
    "string_type": "text",
    "model_type": "a mapping",
}


def about(tooltip: str, default: Any = ..., **options: Any) -> Any:
    """A field of a Written model, with the text that an editor shows for it."""
    return Field(default, description=tooltip, **options)


class Written(BaseModel):
    """The base of models that people write in YAML. Nothing is coerced, and a misspelt key gets a suggestion."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name: field for name, field in cls.model_fields.items()}
        for key in given:
            if key not in known:
                raise PydanticCustomError("unknown_key", "unknown key", {"key": key, "hint": suggest(key, known)})
        # A key with nothing after it is a key not given, unless null is a value that its field can hold.
        return {key: value for key, value in given.items() if value is not None or known[key].default is None}


def validated(top: Location, model: type[Model]) -> Model:
    """A file's content. Raises SuiteError with every problem that it has."""
    if top.document.data is None:
        raise top.error("the file is empty")
    try:
        return model.model_validate(top.document.data)
    except ValidationError as error:
        raise SuiteError(*_problems(error.errors(), top)) from None


def _problems(errors: list[ErrorDetails], top: Location) -> Iterator[Problem]:
    # A value that may have several types fails once for each. The type that it got furthest into is the one meant.
    by_value = grouped(errors, lambda error: _keys(error, top.document.data))
    holders = {keys[:length] for keys in by_value for length in range(len(keys))}
    for keys, found in by_value.items():
        label = ".".join(key for key in keys[-2:] if isinstance(key, str))
        if keys in holders:  # what is wrong lies deeper, so only a missing key is a fault of this value's own
            found = [error for error in found if error["type"] == "missing"]
        telling = [error for error in found if error["type"] not in _WANTED]
        for error in telling:
            context = error.get("ctx", {})
            if error["type"] == "unknown_key":
                yield top.at(*keys, context["key"]).problem(f"unknown key '{context['key']}'{context['hint']}")
            else:
                yield top.at(*keys).problem(f"{label}: {_cause(error)}".removeprefix(": "))
        if found and not telling:
            wanted = " or ".join(dict.fromkeys(_WANTED[error["type"]] for error in found))
            message = f"{label}: expected {wanted}, got {KINDS[type(found[0]['input'])]}"
            yield top.at(*keys).problem(message.removeprefix(": "))


def _keys(error: ErrorDetails, value: Any) -> KeyPath:
    """The way to the value at fault, without the names that pydantic gives to the branches of a union."""
    keys = []
    key: Any
    for key in error["loc"]:
        if (type(value) is dict and key in value) or (type(value) is list and isinstance(key, int)):
            keys.append(key)
            value = value[key]
    return tuple(keys)


def _cause(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "missing":
            return f"missing the key '{error['loc'][-1]}'"
        case "literal_error":
            choices = map(str, literal_eval(f"[{context['expected'].replace(' or ', ', ')}]"))
            return f"{error['input']!r} is not allowed here{suggest(str(error['input']), choices)}"
        case "value_error":
            return str(context["error"])
    return error["msg"].replace("Input should be", "must be")
