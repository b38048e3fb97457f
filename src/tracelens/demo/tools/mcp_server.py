"""The tools over MCP, for a real agent."""

from collections.abc import Callable
from inspect import getdoc, signature
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from tracelens.demo.tools.toolbox import READING, SERVER, WRITING, Toolbox, ToolFailure

_INSTRUCTIONS = "Finance tools over stand-in services. The company and its figures are invented."


def make_server(toolbox: Toolbox) -> MCPServer:
    server = MCPServer(SERVER, instructions=_INSTRUCTIONS, log_level="WARNING")
    for name in (*READING, *WRITING):
        server.add_tool(
            _relay(toolbox, name),
            name=name,
            description=getdoc(getattr(toolbox, name)),
            annotations=ToolAnnotations(read_only_hint=name in READING, destructive_hint=False, open_world_hint=False),
            structured_output=False,
        )
    return server


def _relay(toolbox: Toolbox, name: str) -> Callable[..., str]:
    """Gives one block of JSON text. Left to itself, the server would send a list as a block for each item."""

    def relay(**args: Any) -> str:
        try:
            return toolbox.call(name, args)
        except ToolFailure as failure:
            raise ToolError(str(failure)) from None  # the server hides any other exception's message

    relay.__name__ = name
    relay.__signature__ = signature(getattr(toolbox, name)).replace(return_annotation=str)  # type: ignore[attr-defined]
    return relay
