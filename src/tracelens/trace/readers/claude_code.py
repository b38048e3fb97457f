"""Claude Code: the session transcript, and the output of `claude -p`."""

import re
from collections.abc import Iterator
from typing import Any

from tracelens.trace.builder import TraceBuilder, seconds
from tracelens.trace.logfile import LogFile, Record
from tracelens.trace.model import Call, CallStatus, Trace, Usage

_DENIAL = re.compile(r"The user doesn't want to|Permission prompt was aborted|Claude requested permissions")
_NOT_A_PROMPT = ("[Request interrupted by user", "<local-command-", "<task-notification>", "<system-reminder>")


def recognises(log: LogFile) -> bool:
    return any(("sessionId" in r and "parentUuid" in r) or ("session_id" in r and "type" in r) for r in log.head)


def read(log: LogFile) -> Iterator[Trace]:
    session = _Session(log)
    session.read(log, None)
    yield session.finish()


class _Session:
    def __init__(self, log: LogFile) -> None:
        self.log = log
        self.builder = TraceBuilder(log.name, "claude-code", "claude-code")
        self.calls: dict[str, Call] = {}
        self.tokens: dict[object, tuple[int, int]] = {}
        self.subagents: list[tuple[Call, str, bool]] = []
        self.identity: tuple[object, ...] = ()
        self.final: Record | None = None
        self.is_stream = not any("parentUuid" in record for record in log.head)

    def read(self, log: LogFile, spawn: Call | None) -> None:
        for number, record in enumerate(log.records(lambda reason, cut: self.builder.gap(reason, at_end=cut))):
            if record.get("type") == "result":
                self.final = record
            elif record.get("type") in ("user", "assistant"):
                self._message(record, number, self.calls.get(record.get("parent_tool_use_id", ""), spawn))

    def _message(self, record: Record, number: int, parent: Call | None) -> None:
        message, at = record["message"], seconds(record.get("timestamp"))
        session = record.get("sessionId") or record.get("session_id")
        self.identity = self.identity or (session, record.get("uuid"), message["content"])
        response = message.get("id", number)
        if record["type"] == "assistant":
            if message.get("model") == "<synthetic>":
                return
            self.builder.response(response, at)
            self.builder.trace.model = self.builder.trace.model or message.get("model")
            if usage := message.get("usage"):
                prompt = sum(count or 0 for name, count in usage.items() if name.endswith("input_tokens"))
                self.tokens[response] = max(self.tokens.get(response, (0, 0)), (prompt, usage["output_tokens"]))
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use" and block["id"] not in self.calls:
                self.calls[block["id"]] = self.builder.call(
                    block["id"], block["name"], block["input"], response=response, at=at, parent=parent
                )
            elif block["type"] == "tool_result":
                self._result(block, record.get("toolUseResult"), at)
            elif block["type"] == "text" and not record.get("isMeta") and not block["text"].startswith(_NOT_A_PROMPT):
                self.builder.say("user" if record["type"] == "user" else "agent", block["text"], at, parent)

    def _result(self, block: Record, detail: Any, at: float | None) -> None:
        content = block.get("content") or ""
        text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
        status: CallStatus = "ok" if not block.get("is_error") else "denied" if _DENIAL.match(text) else "error"
        call = self.builder.result(block["tool_use_id"], text, status, at)
        if call and isinstance(detail, dict) and "agentId" in detail:
            self.subagents.append((call, detail["agentId"], detail.get("status") == "async_launched"))

    def finish(self) -> Trace:
        for spawn, agent, background in self.subagents:
            path = self.log.path.with_suffix("") / "subagents" / f"agent-{agent}.jsonl"
            if agent.isalnum() and path.is_file():
                with self.builder.subagent(spawn, background=background):
                    self.read(LogFile(path), spawn)
            else:
                self.builder.gap(f"the log of subagent {agent} is missing", under=spawn)
        if self.is_stream and self.final is None:
            self.builder.gap("the output stops before its result event", at_end=True)
        if self.tokens:
            self.builder.trace.usage = Usage(*map(sum, zip(*self.tokens.values(), strict=True)))
        return self.builder.finish(*self.identity)
