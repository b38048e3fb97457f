"""The user's latest logs of Claude Code, Codex and Gemini CLI, for choosing one without knowing where they are kept."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from tracelens.errors import LogError
from tracelens.text import one_line
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.building.content import string
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.logs.neighbours import LOG_SUFFIXES
from tracelens.trace.readers.api.anthropic_blocks import blocks_of
from tracelens.trace.readers.claude import wording
from tracelens.trace.readers.codex import rollout
from tracelens.trace.readers.codex.files import header_of
from tracelens.trace.readers.gemini_cli.session import prompt_in

_OPENING_RECORDS = 200


class RecentLog(NamedTuple):
    path: Path
    harness: str
    modified: float
    size: int
    project: str | None
    """The folder that the agent worked in."""
    prompt: str
    """The start of what the user first asked."""


def recent_logs(limit: int = 50) -> list[RecentLog]:
    """Newest first. Only the opening of the logs that are listed is read."""
    return list(islice(filter(None, map(_described, sorted(_files(), key=lambda log: -log.modified))), limit))


def _files() -> Iterator[RecentLog]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser()
    for harness, paths, suffixes in (
        ("claude-code", claude.glob("projects/*/*"), LOG_SUFFIXES),
        ("codex", codex.glob("sessions/**/rollout-*"), LOG_SUFFIXES),
        ("codex", codex.glob("archived_sessions/rollout-*"), LOG_SUFFIXES),
        ("gemini-cli", gemini.glob(".gemini/tmp/*/chats/session-*"), (*LOG_SUFFIXES, ".json")),
    ):
        for path in paths:
            with suppress(OSError):  # the harness is at work in these folders
                if path.name.endswith(suffixes) and S_ISREG((status := path.stat()).st_mode):
                    yield RecentLog(path, harness, status.st_mtime, status.st_size, None, "")


def _described(found: RecentLog) -> RecentLog | None:
    """None for a subagent's file, for a session in which nothing was said, and for what cannot be read."""
    with suppress(OSError, LogError, *MALFORMED):
        if opening := _OPENINGS[found.harness](LogFile(found.path)):
            return found._replace(project=opening[0], prompt=one_line(opening[1], 200))
    return None


def _claude_opening(log: LogFile) -> tuple[str | None, str] | None:
    opening = None
    for record in islice(log.peek(), _OPENING_RECORDS):
        if record.get("type") != "user" or record.get("isMeta") or record.get("isCompactSummary"):
            continue
        if record.get("isSidechain"):
            break
        for text in (block["text"] for block in blocks_of(record["message"]) if block["type"] == "text"):
            if prompt := wording.prompt_in(text):
                opening = string(record.get("cwd")), prompt
                if not wording.is_command(text):  # many sessions open with /clear or /model
                    return opening
    return opening


def _codex_opening(log: LogFile) -> tuple[str | None, str] | None:
    header = header_of(log)
    if type(source := header.get("source")) is dict and "subagent" in source:
        return None
    prompt = rollout.first_prompt(log, islice(log.peek(), _OPENING_RECORDS))
    return None if prompt is None else (string(header.get("cwd")), prompt)


def _gemini_opening(log: LogFile) -> tuple[str | None, str] | None:
    messages = (one for record in log.head for one in record.get("$set", record).get("messages", [record]))
    if not (prompt := next(filter(None, map(prompt_in, messages)), None)):
        return None
    project = log.side("../.project_root", log.folder.parent)
    return project.text().strip() if project else None, prompt


_OPENINGS = {"claude-code": _claude_opening, "codex": _codex_opening, "gemini-cli": _gemini_opening}
