"""agentevals' unordered match of a file's `made` calls against its `expected` ones. Exits 0 on a match."""

import json
import sys
from pathlib import Path

from agentevals.trajectory.match import create_trajectory_match_evaluator


def messages(calls):
    functions = [{"name": tool, "arguments": json.dumps(args)} for tool, args in calls]
    return [{"role": "assistant", "content": "", "tool_calls": [{"function": function}]} for function in functions]


run = json.loads(Path(sys.argv[1]).read_text())
match = create_trajectory_match_evaluator(trajectory_match_mode="unordered")
sys.exit(not match(outputs=messages(run["made"]), reference_outputs=messages(run["expected"]))["score"])
