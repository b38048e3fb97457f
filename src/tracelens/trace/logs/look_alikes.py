"""What to tell the owner of a file that no reader takes."""

import re

from tracelens.text import one_line
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.logs.records import records_in
from tracelens.trace.logs.triage import HOLDS_NOTHING, is_only_a_complaint

_SAVE_MESSAGES = "save the conversation's messages as JSON"
# What a file looks like, by a mark in its first bytes, and how to get a log in its place.
_LOOK_ALIKES = [
    (rb"\ASQLite format 3", "a SQLite database, such as a checkpointer's or a session store", _SAVE_MESSAGES),
    (rb"\A\x80[\x02-\x05]", "a Python pickle, which is never opened", _SAVE_MESSAGES),
    (rb"\APK\x03\x04", "a ZIP archive", "unpack it, and name the logs in it"),
    (rb"(?i)\A\s*<(!doctype|html)", "a web page", "download the raw file"),
    (rb"\Aversion https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
    (rb'"eval_set_id"|"evalSetId"', "an ADK eval set, which holds expected calls", "save the session of a real run"),
    (rb'"chat\.completion\.chunk"|"content_block_(start|delta)"', "the pieces of a streamed response", _SAVE_MESSAGES),
    (
        rb"\b(Human|AI)Message\(|additional_kwargs=|= Ai Message =",
        "printed LangChain messages",
        "save `dumps(messages)`",
    ),
    (rb"\bModel(Request|Response)\(", "printed pydantic-ai messages", "save `result.all_messages_json()`"),
    (rb"\A\s*[\[{]+\s*'", "Python's repr of some data", "write it with `json.dump`"),
    (rb'"from"\s*:\s*"(human|gpt)"', "a ShareGPT conversation", "give each message a `role` and a `content`"),
    (rb'"models_usage"|"llm_context"', "AutoGen's messages", "record the run as OpenTelemetry spans"),
    (rb'"block_type"', "LlamaIndex's messages", "record the run as OpenInference spans"),
    (rb'"task_images"', "the steps of smolagents", "record the run as OpenInference spans"),
    (rb'"copilotVersion"', "a session of GitHub Copilot's CLI", "convert it to one line for each call"),
]


def why_refused(log: LogFile) -> str:
    if all(block.isspace() or not block for block in log.blocks()):
        return "the file is empty"
    damaged = next((number for number, line in log.opening_lines if not records_in(line)), None)
    remark = f", and line {damaged} is not a JSON record" if damaged and log.head else ""
    return f"not a log in any known format{remark}; {_what_it_looks_like(log)}"


def _what_it_looks_like(log: LogFile) -> str:
    """What the file is, as far as its first bytes tell, and how to get one that can be read."""
    for mark, description, cure in _LOOK_ALIKES:
        if re.search(mark, log.opening):
            return f"it looks like {description}; {cure}"
    guide = "docs/formats.md shows how to save a run from each framework, and from any other agent"
    if HOLDS_NOTHING.fullmatch(log.opening):
        return "it holds no messages and no calls"
    if is_only_a_complaint(log.opening):
        return f"it holds only an error message: {one_line(log.opening.decode(errors='replace'), 160)}"
    if log.head and log.head[0]:
        return f"it is JSON with the fields {one_line(', '.join(log.head[0]), 80)}; {guide}"
    return f"it is {'binary data' if 0 in log.opening else 'text that holds no JSON records'}; {guide}"
