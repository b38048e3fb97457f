"""Stands in for `claude` and `codex`: finds the skill and the MCP server as they would, and runs the scripted agent."""

import json
import re
import sys
import time
import tomllib
from pathlib import Path
from random import Random

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tracelens.demo.agent.session import Session
from tracelens.demo.agent.skills import carry_out
from tracelens.demo.logs import claude_code, codex
from tracelens.demo.logs.transcript import Transcript, Turn


class RemoteTools:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def call(self, tool, args):
        result = self.portal.call(self.client.call_tool, tool, args)
        assert not result.is_error, result
        return result.content[0].text


def main(harness, *args):
    if harness == "claude":
        given = args[args.index("--mcp-config") + 1]
        server = json.loads(given if given.startswith("{") else Path(given).read_text())["mcpServers"]["finance"]
    else:
        server = tomllib.loads(next(arg for arg in args if arg.startswith("mcp_servers.")))["mcp_servers"]["finance"]
    prompt = args[1] if harness == "claude" and "--" not in args else args[-1]
    skill, total, start, end = re.fullmatch(r"[/$](\w+) \D*(\d+) dollars for (\S+) to (\S+)\.", prompt).groups()
    installed = Path(".claude" if harness == "claude" else ".agents", "skills", skill, "SKILL.md").read_text()
    assert installed.startswith(f"---\nname: {skill}\n")
    client = Client(StdioServerParameters(command=server["command"], args=server["args"]))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as connected:
        inputs = {"start": start, "end": end, "total": int(total)}
        agent = Session(RemoteTools(portal, connected), None, inputs, [], "", 9)
        answer = carry_out(skill, agent)
    turns = [*agent.turns, Turn(answer)]
    run = Transcript(skill=skill, model="scripted", prompt=prompt, turns=turns, started_at=time.time(), chance=Random())
    run.meter(installed, 0, 1e6, 0)
    for record in (claude_code if harness == "claude" else codex).records(run):
        print(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
