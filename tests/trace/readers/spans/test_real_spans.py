"""Spans that real frameworks and tracing services wrote, with readings that were worked out apart from ours."""

import json
import re

import pytest

from tracelens.trace.readers import read_traces

SPANS = re.compile(r"otlp|otel-(?!genai)|spans|langsmith|console|jaeger|tempo|langfuse|mlflow")


@pytest.mark.parametrize("folder", ["frameworks", "public", "made"])
def test_real_spans_give_their_known_readings(outside_data, folder):
    root = outside_data / "logs/more" / folder
    known = {name: one for name, one in json.loads((root / "expected.json").read_text()).items() if SPANS.search(name)}
    assert len(known) >= 5
    for name, expected in known.items():
        traces = read_traces(root / name)
        calls = [call for trace in traces for call in trace.calls]
        got = {
            "calls": len(calls),
            "failed": sum(call.status == "error" for call in calls),
            "answer": traces[-1].answer,
        }
        if isinstance(wanted := expected.get("calls"), list):
            # One log does not say where in its turn a call was.
            calls.sort(key=lambda call: call.tool)
            wanted.sort(key=lambda one: one["tool"])
            got["calls"] = [{key: getattr(call, key) for key in one} for call, one in zip(calls, wanted, strict=True)]
        compared = got.keys() & expected.keys()
        assert {key: got[key] for key in compared} == {key: expected[key] for key in compared}, name
        assert expected.get("may_decline") or expected.get("may_have_gap") or not any(t.gaps for t in traces), name
