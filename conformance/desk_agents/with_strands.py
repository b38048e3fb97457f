"""Strands Agents, whose spans carry their messages as events, in the older GenAI convention or the latest."""

import os

from story import INSTRUCTIONS
from strands import Agent, tool
from strands.models.openai import OpenAIModel

from desk_agents.desk import MODEL_URL, WAY, play, save, tools
from desk_agents.telemetry import Telemetry


def run(story):
    model = OpenAIModel(client_args={"base_url": MODEL_URL, "api_key": "none"}, model_id="scripted")
    agent = Agent(model=model, system_prompt=INSTRUCTIONS, tools=list(map(tool, tools())), callback_handler=None)
    agent(story)
    save(story, "strands.messages.json", agent.messages)


if WAY == "stable":
    os.environ.pop("OTEL_SEMCONV_STABILITY_OPT_IN", None)
play(run, Telemetry(f"strands.{WAY}").save)
