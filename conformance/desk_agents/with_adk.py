"""Google's Agent Development Kit, with its own spans or under OpenInference."""

import asyncio
import os

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from story import INSTRUCTIONS

from desk_agents.desk import MODEL_URL, WAY, play, save, tools
from desk_agents.recipes import follow
from desk_agents.telemetry import Telemetry


def tell_the_model(tool, args, tool_context, error):
    return {"error": str(error)}


def run(story):
    agent = LlmAgent(
        name="desk",
        model="gemini-scripted",
        instruction=INSTRUCTIONS,
        tools=tools(),
        on_tool_error_callback=tell_the_model,
    )
    runner = InMemoryRunner(agent, app_name="desk")
    asyncio.run(runner.run_debug(story, user_id="customer", session_id=story, quiet=True))
    done = follow("Google ADK", runner=runner, app="desk", user="customer", session_id=story)
    save(story, "adk.session.json", done["saved"])


os.environ |= {"GOOGLE_GEMINI_BASE_URL": MODEL_URL, "GOOGLE_API_KEY": "none"}
telemetry = Telemetry(f"adk.{WAY}")
if WAY == "openinference":
    from openinference.instrumentation.google_adk import GoogleADKInstrumentor

    GoogleADKInstrumentor().instrument()
play(run, telemetry.save)
