"""Calls that the model wrote wrongly: against the tool's declared schema, or as prose that nothing carried out."""

from collections.abc import Iterator
from typing import Any

from tracelens.conduct.history import quoted
from tracelens.suite.runview import Failure, RunView
from tracelens.text import show
from tracelens.trace.accounting.written_calls import tagged_call
from tracelens.trace.tools import identify

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


def invalid_arguments(run: RunView) -> Iterator[Failure]:
    trace = run.trace
    schemas = {identify(tool.name, trace.harness)[:2]: tool.schema for tool in trace.declared_tools if tool.schema}
    for call in trace.calls if schemas else ():
        # A shell call's arguments have been given one spelling for every harness, so they are not the model's own.
        schema = schemas.get((call.server, call.tool)) if call.args_known and call.kind != "shell" else None
        if fault := next(_faults(call.args, schema, ""), None):
            yield Failure(f"called {call.tool} with arguments that break its schema: {fault}", call)


def _faults(value: Any, schema: Any, name: str) -> Iterator[str]:
    """Of types, choices and fields. A schema comes from the log, so no pattern in it is run and no `$ref` fetched."""
    if type(schema) is not dict:
        return
    kinds = [
        str(kind).lower() for kind in (schema["type"] if type(schema.get("type")) is list else [schema.get("type")])
    ]
    plain = int(value) if type(value) is float and value.is_integer() else value
    if all(kind in _TYPES for kind in kinds) and not any(type(plain) in _TYPES[kind] for kind in kinds):
        if value is not None or not schema.get("nullable"):
            yield f"{name} is {show(value, 40)}, and should be of the type {' or '.join(kinds)}"
    elif type(choices := schema.get("enum")) is list and value not in choices:
        yield f"{name} is {show(value, 40)}, and should be one of {show(choices, 80)}"
    elif type(value) is list:
        for place, item in enumerate(value):
            yield from _faults(item, schema.get("items"), f"{name}[{place}]")
    elif type(value) is dict:
        prefix = f"{name}." if name else ""
        fields = schema["properties"] if type(schema.get("properties")) is dict else {}
        required = schema["required"] if type(schema.get("required")) is list else []
        yield from (f"{prefix}{field} is missing" for field in required if str(field) not in value)
        for field, item in value.items():
            if (
                field not in fields
                and schema.get("additionalProperties") is False
                and "patternProperties" not in schema
            ):
                yield f"the tool takes no {prefix}{field}"
            yield from _faults(item, fields.get(field), prefix + field)


def calls_written_as_prose(run: RunView) -> Iterator[Failure]:
    for message in run.messages_seen:
        if message.role == "agent" and (written := tagged_call(message.text)):
            yield Failure(f"wrote a call as text, so no tool ran: {quoted(written, 80)}", message)
