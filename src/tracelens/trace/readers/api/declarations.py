"""The tools that a request offers, in any dialect."""

from typing import Any

from tracelens.trace.building.content import string
from tracelens.trace.model import DeclaredTool
from tracelens.trace.readers.api.fields import first

_GROUPS = ("tools", "functionDeclarations", "function_declarations")
_WRAPPERS = ("function", "custom", "toolSpec")
_SCHEMAS = (
    *("parameters", "input_schema", "inputSchema"),
    *("parametersJsonSchema", "parameters_json_schema", "params_json_schema"),
)


def declared_tools(tools: Any) -> list[DeclaredTool]:
    """From a request's list of tools, in any dialect. What is not understood is left out, since no action is in it."""
    found = []
    for tool in (one for one in tools if type(one) is dict) if type(tools) is list else ():
        if group := first(tool, _GROUPS):
            found += declared_tools(group)
            continue
        tool = inner if type(inner := first(tool, _WRAPPERS)) is dict else tool
        if name := string(tool.get("name") or tool.get("type")):
            schema = next((tool[field] for field in _SCHEMAS if type(tool.get(field)) is dict), None)
            schema = schema["json"] if schema and type(schema.get("json")) is dict else schema
            found.append(DeclaredTool(name, string(tool.get("description")) or "", schema))
    return found
