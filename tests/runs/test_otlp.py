import gzip
import json
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from command_line import run
from formats_support import otlp, tool_span
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tracelens.jsondata import digest
from tracelens.runs.otlp import receiving_otlp
from tracelens.trace.readers import read_traces

JSON, PROTOBUF = {"Content-Type": "application/json; charset=utf-8"}, {"Content-Type": "application/x-protobuf"}
TRACE = "ab" * 16


def as_json(tool):
    return json.dumps(otlp(tool_span(tool, 1, 2, tool, trace=TRACE))).encode()


def as_protobuf(tool):
    span = {"trace_id": bytes.fromhex(TRACE), "span_id": tool.encode().ljust(8), "name": f"execute_tool {tool}"}
    return TracesData(resource_spans=[{"scope_spans": [{"spans": [span]}]}]).SerializeToString()


def post(variables, body, headers, signal="traces", path=None):
    url = urlsplit(variables["OTEL_EXPORTER_OTLP_ENDPOINT"])
    assert url.hostname == "127.0.0.1"
    connection = HTTPConnection(url.netloc, timeout=10)
    connection.request("POST", path or f"{url.path}/v1/{signal}", body, headers)
    with connection.getresponse() as response:
        return response.status


def test_every_encoding_of_an_export_goes_into_one_run(tmp_path):
    with receiving_otlp(tmp_path / "log") as variables:
        statuses = {
            post(variables, as_json("a"), JSON),
            post(variables, as_protobuf("b"), PROTOBUF),
            post(variables, gzip.compress(as_protobuf("c")), PROTOBUF | {"Content-Encoding": "gzip"}),
            post(variables, iter([as_json("d")[:9], as_json("d")[9:]]), JSON),  # sent in chunks
            post(variables, b"\xff", PROTOBUF, signal="metrics"),
        }
    (trace,) = read_traces(tmp_path / "log")
    assert (statuses, sorted(call.tool for call in trace.calls), trace.gaps) == ({200}, ["a", "b", "c", "d"], [])
    assert trace.key == digest("otel", TRACE)


@pytest.mark.parametrize(
    ("body", "headers"),
    [(b"{", JSON), (b'{"spans": []}', JSON), (b"\xff", PROTOBUF), (b"x", PROTOBUF | {"Content-Encoding": "gzip"})],
)
def test_an_export_that_cannot_be_read_is_refused_and_leaves_a_gap(tmp_path, body, headers):
    with receiving_otlp(tmp_path / "log") as variables:
        assert (post(variables, as_json("a"), JSON), post(variables, body, headers)) == (200, 400)
    (gap,) = read_traces(tmp_path / "log")[0].gaps
    assert gap.reason.startswith("an export could not be read")


def test_receivers_side_by_side_take_only_their_own_commands_spans(tmp_path):
    with receiving_otlp(tmp_path / "one") as one, receiving_otlp(tmp_path / "two") as two:
        assert (post(one, as_json("a"), JSON), post(two, as_json("b"), JSON, path="/v1/traces")) == (200, 404)
    assert (len(read_traces(tmp_path / "one")[0].calls), (tmp_path / "two").read_bytes()) == (1, b"")


def test_the_users_choice_of_content_stands_and_an_inherited_endpoint_does_not(tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "false")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "inherited")
    with receiving_otlp(tmp_path / "log") as variables:
        assert variables["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] == "false"
        assert (
            variables["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] == variables["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
        )


EXPORTER = """
import os, sys, urllib.request
print("the agent's own words")
url, headers = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"], {"Content-Type": "application/json"}
urllib.request.urlopen(urllib.request.Request(url, sys.argv[1].encode(), headers))
"""


def capture(folder, *command):
    return run("capture", "--otlp", "--json", "-o", folder, *command)


def test_capture_takes_the_log_from_the_commands_exporter(tmp_path):
    done = capture(tmp_path / "run", "--", sys.executable, "-c", EXPORTER, as_json("get").decode())
    assert (done.status, done.lines[0]["calls"]) == (0, 1)
    assert [call["tool"] for call in run("trace", tmp_path / "run", "--json").lines[0]["calls"]] == ["get"]


def test_capture_says_what_to_do_when_nothing_was_exported(tmp_path):
    done = capture(tmp_path / "run", "--", sys.executable, "-c", "")
    assert (done.status, "exported no spans" in done.err) == (1, True)
    done = capture(tmp_path / "other", "log.json")
    assert (done.status, "needs one after --" in done.err) == (2, True)
