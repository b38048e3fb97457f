"""Real logs of frameworks and harnesses, against the readings that are known to be right."""

import json
import runpy

import pytest
from command_line import run

# This session starts a subagent whose calls are in another file, which the data lacks, so its gap is right.
LACKS_A_PART = {"opencode/opencode-convo.json"}


@pytest.mark.parametrize("folder", ["frameworks", "made", "public"])
def test_no_log_is_misread_or_declined(outside_data, folder):
    """It follows the data's own script, but in this process, since starting one for each log takes much longer."""
    differences = runpy.run_path(str(outside_data / "tools/run_readings.py"))["differences"]
    root, wrong = outside_data / "logs/more" / folder, {}
    for name, expected in json.loads((root / "expected.json").read_text()).items():
        done = run("trace", root / name, "--json")
        traces = [json.loads(line) for line in done.out.split("\n") if line]
        faults = differences(traces, expected)
        has_gap = any(trace["gaps"] for trace in traces)
        if done.status == 2 or (has_gap and (faults or not (expected.get("may_have_gap") or name in LACKS_A_PART))):
            faults = [] if expected.get("may_decline") else ["declined"]
        wrong |= {name: faults} if faults else {}
    assert not wrong
