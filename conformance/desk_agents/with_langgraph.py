"""LangChain's agent, which runs on LangGraph."""

from langchain.agents import create_agent
from langchain_core.messages import messages_to_dict
from langchain_core.tools import StructuredTool, ToolException
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langchain_openai import ChatOpenAI
from story import INSTRUCTIONS

from desk_agents.desk import MODEL_URL, WAY, play, save, tools
from desk_agents.recipes import follow
from desk_agents.telemetry import Telemetry


def run(story, *callbacks):
    model = ChatOpenAI(model="scripted", base_url=MODEL_URL, api_key="none", use_responses_api=False)
    wrapped = [StructuredTool.from_function(tool, handle_tool_error=True) for tool in tools(ToolException)]
    agent = create_agent(model, wrapped, system_prompt=INSTRUCTIONS)
    return follow("LangChain", agent=agent.with_config(callbacks=list(callbacks)), task=story)


def with_messages():
    collector = RunCollectorCallbackHandler()

    def save_messages(story):
        done = run(story, collector)
        messages = done["state"]["messages"]
        save(story, "langgraph.to-dict.json", messages_to_dict(messages))
        save(story, "langgraph.model-dump.json", messages)
        save(story, "langgraph.dumps.json", done["saved"])
        save(story, "langgraph.langsmith-top.json", collector.traced_runs[-1])

    def flat(node):
        return [node.model_dump(), *(inner for child in node.child_runs for inner in flat(child))]

    def tree(node):
        return node.model_dump() | {"child_runs": [tree(child) for child in node.child_runs]}

    def save_runs(story):
        save(story, "langgraph.langsmith-list.json", flat(collector.traced_runs[-1]))
        save(story, "langgraph.langsmith-tree.json", tree(collector.traced_runs[-1]))

    play(save_messages, save_runs)


def with_mlflow():
    import mlflow

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    mlflow.langchain.autolog()

    def save_trace(story):
        mlflow.flush_trace_async_logging()
        save(story, "langgraph.mlflow.json", mlflow.get_trace(mlflow.get_last_active_trace_id()).to_json())

    play(run, save_trace)


def with_langfuse():
    from langfuse import Langfuse
    from langfuse.langchain import CallbackHandler
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    telemetry = Telemetry("langgraph.langfuse")
    keys = {"public_key": "none", "secret_key": "none", "base_url": MODEL_URL}
    Langfuse(**keys, tracer_provider=telemetry.provider, span_exporter=InMemorySpanExporter())
    play(lambda story: run(story, CallbackHandler()), telemetry.save)


def with_instrumentor():
    if WAY == "openinference":
        from openinference.instrumentation.langchain import LangChainInstrumentor as Instrumentor
    else:
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor as Instrumentor
    telemetry = Telemetry(f"langgraph.{WAY}")
    Instrumentor().instrument()
    play(run, telemetry.save)


{"messages": with_messages, "mlflow": with_mlflow, "langfuse": with_langfuse}.get(WAY, with_instrumentor)()
