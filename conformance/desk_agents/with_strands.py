"""Strands Agents, whose spans carry their messages as events, in the older GenAI convention or the latest."""

import os
from functools import partial

from story import INSTRUCTIONS
from strands import Agent, tool
from strands.models.openai import OpenAIModel

from desk_agents.desk import MODEL_URL, WAY, play, save, tools
from desk_agents.recipes import follow
from desk_agents.telemetry import Telemetry


def run(story):
    model = OpenAIModel(client_args={"base_url": MODEL_URL, "api_key": "none"}, model_id="scripted")
    instructed = partial(Agent, system_prompt=INSTRUCTIONS, callback_handler=None)
    done = follow("Strands", Agent=instructed, model=model, tools=list(map(tool, tools())), task=story)
    save(story, "strands.messages.json", done["saved"])


if WAY == "stable":
    os.environ.pop("OTEL_SEMCONV_STABILITY_OPT_IN", None)
play(run, Telemetry(f"strands.{WAY}").save)
