"""Which of the reasons for which a model stops cut its run short."""

_CUT_SHORT = {
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens"), "the model reached its limit of output tokens"),
    "model_context_window_exceeded": "the model's context window was full",
    **dict.fromkeys(
        ("content_filter", "content-filter", "content_filtered", "safety", "recitation", "blocklist", "spii"),
        "the service's content filter stopped the model",
    ),
    "prohibited_content": "the service's content filter stopped the model",
    **dict.fromkeys(
        ("malformed_function_call", "unexpected_tool_call", "malformed_tool_use", "malformed_model_output"),
        "the service could not read the model's output",
    ),
    **dict.fromkeys(("timeout", "timed_out"), "the run timed out"),
    **dict.fromkeys(("max_turns", "max_steps", "max_iterations"), "the agent reached its limit of steps"),
    **dict.fromkeys(("error", "failed"), "the request to the model failed"),
    **dict.fromkeys(
        ("incomplete", "interrupted", "cancelled", "in_progress", "queued", "pause_turn", "max_tool_calls"),
        "the model's last response was not finished",
    ),
}


STOCK_ENDINGS = (
    "Sorry, need more steps to process this request",
    "Agent stopped due to iteration limit",
    "Agent stopped due to max iterations",
    "Model call limits exceeded",
)
"""What LangGraph and LangChain write in the agent's name when it runs out of steps."""


def failure_of(stop: object) -> str | None:
    """Why a run is cut short if its last response stopped for this reason."""
    reason = _CUT_SHORT.get(stop.lower()) if type(stop) is str else None
    return reason and f"{reason} ({stop})"
