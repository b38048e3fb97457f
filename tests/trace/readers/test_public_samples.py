import json
from collections import Counter

import pytest
from formats_support import SAMPLES, read

from tracelens.trace.readers import read_traces

FORMATS = {"atif": "atif", "inspect": "inspect", "openai-chat": "openai-chat", "otel": "otel"}
# The expected figures count one file alone. A trace also has its subagents, its continuation, and calls that are
# known only from the model's messages.
WHOLE_RUN = {
    "atif/continued/trajectory.json": lambda expected: {"input_tokens": 7802, "output_tokens": 1030},
    "atif/summarized/trajectory.json": lambda expected: expected["final_metrics"],
    "atif/handmade-embedded-subagents.json": lambda expected: expected["with_embedded_subagents"],
    "otel/otlp-smolagents.json": lambda expected: {
        "by_tool": {"web_search": 1, "final_answer": 1},
        "without_result": 2,
    },
}


@pytest.mark.parametrize("folder", FORMATS)
def test_public_samples_give_their_counts(outside_data, folder):
    root = outside_data / "logs/public"
    samples = {k: v for k, v in json.loads((root / "expected.json").read_text())["samples"].items() if folder in k}
    assert samples
    for name, expected in samples.items():
        expected |= WHOLE_RUN.get(name, dict)(expected)
        (trace,) = read_traces(root / name)
        statuses = Counter(call.status for call in trace.calls)
        got = {
            "by_tool": Counter(call.tool for call in trace.calls),
            # The expected counts are of the errors that a log flags, without those that are read from a result.
            "errored": statuses["error"] + statuses["denied"] - sum(call.status_inferred for call in trace.calls),
            "without_result": statuses["pending"],
            "input_tokens": trace.usage.input_tokens,
            "output_tokens": trace.usage.output_tokens,
        }
        assert (trace.format, got) == (FORMATS[folder], {field: expected[field] for field in got}), name


def test_formats_are_told_apart_by_content():
    formats = {
        "chat": "openai-chat",
        "tau1": "tau-bench",
        "tau2": "tau-bench",
        "trace": "tracelens",
        "calls": "tracelens",
    }
    for name, content in SAMPLES.items():
        (trace,) = read(content, "misleading.txt")
        stem = name.partition(".")[0]
        assert (trace.format, trace.calls[0].tool, trace.gaps) == (formats.get(stem, stem), "get", [])
