"""A study whose agent only prints its log, so that what is timed is the runner's own work."""

import json
import shutil
import subprocess
from pathlib import Path

from measure import PEERS, TRACELENS, Bench, Command, Table

_PROMPTFOO = "promptfoo@0.121"
# One of its dependencies has an install script that downloads a browser.
_INSTALL = ["npm", "install", "--silent", "--no-package-lock", "--ignore-scripts"]
# With its telemetry off it still reports that to its maker, so it runs only where it can be cut off from the network.
_OFFLINE = ["unshare", "--net", "--map-root-user"]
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
        peers = [_promptfoo(folder, trials)] if trials == 240 and _can_run_promptfoo() else []
        we, *they = bench.side_by_side(ours, *peers) if peers else [bench.once(ours)]
        yield f"{trials:,}", we, *(they or [""])


def _can_run_promptfoo() -> bool:
    return all(map(shutil.which, ("npm", "unshare"))) and subprocess.run([*_OFFLINE, "true"]).returncode == 0


def _promptfoo(folder: Path, trials: int) -> Command:
    program = PEERS / "node_modules/.bin/promptfoo"
    if not program.exists():
        subprocess.run([*_INSTALL, "--prefix", PEERS, _PROMPTFOO], check=True)
    tests = [{"vars": {"n": n}, "assert": [{"type": "contains", "value": "trial"}]} for n in range(trials)]
    config = {"prompts": ["trial {{n}}"], "providers": ["exec: echo"], "tests": tests}
    (folder / "promptfoo.json").write_text(json.dumps(config))
    options = ["-c", "promptfoo.json", "--no-cache", "--no-table", "--no-progress-bar"]
    return [*_OFFLINE, "env", *_QUIET, program, "eval", *options]
