"""Which judge to ask, and within what bounds."""

import os
from math import inf
from pathlib import Path

from msgspec import Struct

from tracelens.errors import TracelensError
from tracelens.files import read_text
from tracelens.jsondata import digest
from tracelens.judge import prompt
from tracelens.results.judging import STAND_IN

DEFAULT_CALLS = 500
STAND_IN_RULES = "rules-1"  # a new name for any change to the rules, or their old verdicts would be reused


class JudgeSettings(Struct, frozen=True, kw_only=True):
    model: str
    instructions: str = prompt.INSTRUCTIONS
    calls: int = DEFAULT_CALLS
    """The cap on requests, retries included."""
    concurrency: int = 8
    timeout: float = 60

    @property
    def prompt_version(self) -> str:
        """Any change to what the model is told gives a new one."""
        if self.model == STAND_IN:
            return STAND_IN_RULES
        return "p-" + digest(prompt.system_prompt(self.instructions), prompt.ANSWER_SCHEMA)[:10]


def judge_settings(model: str, calls: int | None = None, prompt_file: Path | None = None) -> JudgeSettings:
    """What the arguments leave open comes from the environment."""
    if not model.strip():
        raise TracelensError(f"--judge takes a model's name, or {STAND_IN}")
    if prompt_file and model == STAND_IN:
        raise TracelensError("the stand-in judge follows fixed rules, and reads no prompt")
    defaults = JudgeSettings(model=model)
    file = prompt_file or os.environ.get("TRACELENS_JUDGE_PROMPT")
    return JudgeSettings(
        model=model.strip(),
        instructions=_read_instructions(Path(file)) if file else defaults.instructions,
        calls=defaults.calls if calls is None else calls,
        concurrency=max(1, round(_positive("TRACELENS_JUDGE_CONCURRENCY", defaults.concurrency))),
        timeout=_positive("TRACELENS_JUDGE_TIMEOUT", defaults.timeout),
    )


def _read_instructions(path: Path) -> str:
    if not (text := read_text(path).strip()):
        raise TracelensError(f"{path}: the prompt is empty")
    return text


def _positive(name: str, default: float) -> float:
    try:
        if 0 < (value := float(os.environ.get(name) or default)) < inf:
            return value
    except ValueError:
        pass
    raise TracelensError(f"{name} must be a number above 0, not '{os.environ[name]}'")
