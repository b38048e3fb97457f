"""A study whose agent only prints its log, so that what is timed is the runner's own work."""

import json
import shutil
import subprocess
from pathlib import Path

from measure import PEERS, TRACELENS, Bench, Command, Table

_PROMPTFOO = "promptfoo@0.121"
_QUIET = ["PROMPTFOO_DISABLE_TELEMETRY=1", "PROMPTFOO_DISABLE_UPDATE=1"]
_CELLS = 24


def studies(bench: Bench) -> Table:
    yield "Trials", "`tracelens run`", "promptfoo, a no-op `exec:` provider"
    folder = bench.scratch
    (folder / "log.jsonl").write_text('{"tool": "put", "args": {}, "result": "ok"}\n')
    (folder / "one-step.yaml").write_text("steps: [{id: put, call: put}]")
    for trials in (240, 2_400):
        study = {"suite": "one-step.yaml", "matrix": {"cell": list(range(_CELLS))}, "trials": trials // _CELLS}
        (folder / "study.yaml").write_text(json.dumps(study | {"command": ["cat", str(folder / "log.jsonl")]}))
        # Each repeat needs a new folder, or it would find its trials done.
        ours: Command = ["sh", "-c", 'exec "$0" run study.yaml -o "study-$$"', TRACELENS]
        peers = [_promptfoo(folder, trials)] if trials == 240 and shutil.which("npm") else []
        we, *they = bench.side_by_side(ours, *peers) if peers else [bench.once(ours)]
        yield f"{trials:,}", we, *(they or [""])


def _promptfoo(folder: Path, trials: int) -> Command:
    program = PEERS / "node_modules/.bin/promptfoo"
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--no-package-lock", "--prefix", PEERS, _PROMPTFOO], check=True)
    tests = [{"vars": {"n": n}, "assert": [{"type": "contains", "value": "trial"}]} for n in range(trials)]
    config = {"prompts": ["trial {{n}}"], "providers": ["exec: echo"], "tests": tests}
    (folder / "promptfoo.json").write_text(json.dumps(config))
    return ["env", *_QUIET, program, "eval", "-c", "promptfoo.json", "--no-cache", "--no-table", "--no-progress-bar"]
