"""Pydantic AI, which makes its own spans."""

from pydantic_ai import Agent, ModelRetry
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from story import INSTRUCTIONS

from desk_agents.desk import MODEL_URL, play, save, tools
from desk_agents.recipes import follow
from desk_agents.telemetry import Telemetry

telemetry = Telemetry("pydantic-ai")
Agent.instrument_all()
model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=MODEL_URL, api_key="none"))
agent = Agent(model, instructions=INSTRUCTIONS, tools=tools(ModelRetry), retries=3)


def run(story):
    save(story, "pydantic-ai.messages.json", follow("pydantic-ai", agent=agent, task=story)["saved"])


play(run, telemetry.save)
