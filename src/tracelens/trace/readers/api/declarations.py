"""The tools that a request offers, in any dialect."""

from collections.abc import Iterator
from typing import Any

from tracelens.trace.building.content import string
from tracelens.trace.model import DeclaredTool

_GROUPS = ("tools", "functionDeclarations", "function_declarations")
_WRAPPERS = ("function", "custom", "toolSpec")
_SCHEMAS = (
    *("parameters", "input_schema", "inputSchema"),
    *("parametersJsonSchema", "parameters_json_schema", "params_json_schema"),
)


def declared_tools(tools: Any) -> list[DeclaredTool]:
    """From a request's list of tools, in any dialect. What is not understood is left out, since no action is in it."""
    return list(_declarations(tools))


def _declarations(tools: Any) -> Iterator[DeclaredTool]:
    for tool in tools if type(tools) is list else ():
        if type(tool) is not dict:
            continue
        if group := next((tool[name] for name in _GROUPS if tool.get(name)), None):
            yield from _declarations(group)
            continue
        tool = next((tool[name] for name in _WRAPPERS if type(tool.get(name)) is dict), tool)
        if name := string(tool.get("name") or tool.get("type")):
            schema = next((tool[field] for field in _SCHEMAS if type(tool.get(field)) is dict), None)
            schema = schema["json"] if schema and type(schema.get("json")) is dict else schema
            yield DeclaredTool(name, string(tool.get("description")) or "", schema)
