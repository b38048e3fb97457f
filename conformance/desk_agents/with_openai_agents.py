"""The OpenAI Agents SDK, on the chat API with its own spans, or on the Responses API under OpenInference."""

from functools import partial
from types import SimpleNamespace

import agents as sdk
from openai import AsyncOpenAI
from story import INSTRUCTIONS

from desk_agents.desk import MODEL_URL, WAY, play, save, tools
from desk_agents.recipes import follow
from desk_agents.telemetry import Telemetry


class Exporter(sdk.TracingProcessor):
    def __init__(self):
        self._items = []

    def save(self, story):
        save(story, "openai-agents.export.json", self._items)
        self._items.clear()

    def on_span_end(self, span):
        self._items.append(span.export())

    on_trace_end = on_span_end
    on_trace_start = on_span_start = force_flush = shutdown = lambda *_: None


def run(story):
    kind = sdk.OpenAIChatCompletionsModel if WAY == "export" else sdk.OpenAIResponsesModel
    model = kind("scripted", AsyncOpenAI(base_url=MODEL_URL, api_key="none"))
    agent = sdk.Agent("desk", instructions=INSTRUCTIONS, model=model, tools=list(map(sdk.function_tool, tools())))
    config = sdk.RunConfig(tool_not_found_behavior="return_error_to_model")
    runner = SimpleNamespace(run_sync=partial(sdk.Runner.run_sync, run_config=config))
    done = follow("OpenAI Agents SDK", Runner=runner, agent=agent, task=story)
    save(story, f"openai-agents.{WAY}.input-list.json", done["saved"])


if WAY == "export":
    recorder = Exporter()
    sdk.set_trace_processors([recorder])
else:
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    recorder = Telemetry("openai-agents.openinference")
    OpenAIAgentsInstrumentor().instrument(exclusive_processor=True)
play(run, recorder.save)
