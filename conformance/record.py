"""Has each version of the agent follow the scripted model, and saves its logs: record.py ENVIRONMENT LOGS [NAME…]

ENVIRONMENT is the folder in which the frameworks are installed. A NAME such as `langgraph` picks some of the agents.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import model
from story import STORIES

HERE = Path(__file__).resolve().parent
# Each framework, the way in which it is recorded, and whether that sends spans for `capture --otlp` to receive.
AGENTS = [
    ("langgraph", "messages", False),
    ("langgraph", "mlflow", False),
    ("langgraph", "langfuse", True),
    ("langgraph", "openinference", True),
    ("langgraph", "openllmetry", True),
    ("pydantic_ai", "genai", True),
    ("openai_agents", "export", False),
    ("openai_agents", "openinference", True),
    ("strands", "stable", True),
    ("strands", "latest", True),
    ("adk", "genai", True),
    ("adk", "openinference", True),
    ("vercel", "genai", True),
    ("vercel", "legacy", True),
]
_NO_TELEMETRY = {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true", "AWS_EC2_METADATA_DISABLED": "true"}


def record(framework: str, way: str, sends_spans: bool, environment: Path, logs: Path, url: str) -> bool:
    """The agent gets an empty home and none of our environment, so it can find no key to a real service."""
    with TemporaryDirectory() as home:
        if framework == "vercel":
            Path(home, "node_modules").symlink_to(environment / "node_modules")
            command = ["node", shutil.copy(HERE / "desk_agents/with_vercel.mjs", home), way]
        else:
            command = [str(environment / "bin/python"), "-m", f"desk_agents.with_{framework}", way]
        if sends_spans:
            folder = logs / "captured" / f"{framework}.{way}"
            shutil.rmtree(folder, ignore_errors=True)
            command = [sys.executable, "-m", "tracelens", "capture", "--otlp", "-o", str(folder), "--", *command]
        variables = {"PATH": os.environ["PATH"], "HOME": home, "PYTHONPATH": str(HERE), "LANG": "C.UTF-8"}
        variables |= {"MODEL_URL": url, "LOGS": str(logs), "STORIES": " ".join(STORIES), **_NO_TELEMETRY}
        variables["RECIPES"] = str(HERE.parent / "docs/formats.md")
        done = subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True, timeout=600)
    print(f"{framework} ({way}):", f"failed\n{done.stderr[-2000:]}" if done.returncode else "recorded", flush=True)
    return done.returncode == 0


def main(environment: str, logs: str, *names: str) -> bool:
    places = Path(environment).resolve(), Path(logs).resolve()
    for story in STORIES:
        (places[1] / story).mkdir(parents=True, exist_ok=True)
    chosen = [agent for agent in AGENTS if not names or {*agent[:2]} & {*names}]
    with model.serving() as url, ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(lambda agent: record(*agent, *places, url), chosen)))


if __name__ == "__main__":
    sys.exit(__doc__ if len(sys.argv) < 3 else not main(*sys.argv[1:]))
