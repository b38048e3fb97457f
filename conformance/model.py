"""A scripted stand-in for a model service, on loopback. It speaks OpenAI's chat and Responses APIs, and Gemini's."""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from story import STORIES, Step

Json = dict[str, Any]
NAME = "scripted"


def _next_move(request: Json) -> list[Step] | str | None:
    """The request holds the conversation so far, so the server keeps no state."""
    history = request.get("messages") or request.get("input") or request["contents"]
    story = next(story for name, story in STORIES.items() if f'"{name}"' in json.dumps(history))
    answered = sum(
        item.get("role") == "tool" or item.get("type") == "function_call_output" or "functionResponse" in item
        for message in history
        for item in [message, *message.get("parts", [])]
    )
    for turn in story.turns:
        if answered <= 0:
            return turn
        answered -= len(turn)
    return story.answer


def _id(prefix: str) -> str:
    return prefix + uuid.uuid4().hex[:24]


def _function(step: Step) -> Json:
    return {"name": step.tool, "arguments": json.dumps(step.args)}


def _chat(move: list[Step] | str, streamed: bool) -> Json:
    message: Json = {"role": "assistant", "content": move}
    if not isinstance(move, str):
        calls = [{"id": _id("call_"), "type": "function", "function": _function(step)} for step in move]
        message |= {"content": None, "tool_calls": [call | {"index": n} for n, call in enumerate(calls)]}
    reason = "stop" if isinstance(move, str) else "tool_calls"
    return {
        "id": _id("chatcmpl-"),
        "object": "chat.completion.chunk" if streamed else "chat.completion",
        "created": 1,
        "model": NAME,
        "choices": [{"index": 0, "delta" if streamed else "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 55},
    }


def _responses(move: list[Step] | str) -> Json:
    if isinstance(move, str):
        text = {"type": "output_text", "text": move, "annotations": []}
        items = [{"type": "message", "id": _id("msg_"), "role": "assistant", "content": [text]}]
    else:
        items = [{"type": "function_call", "id": _id("fc_"), "call_id": _id("call_"), **_function(s)} for s in move]
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    return {
        "id": _id("resp_"),
        "object": "response",
        "created_at": 1,
        "model": NAME,
        "status": "completed",
        "output": [item | {"status": "completed"} for item in items],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {"input_tokens": 50, "output_tokens": 5, "total_tokens": 55, **details},
    }


def _gemini(move: list[Step] | str) -> Json:
    parts: list[Json] = (
        [{"text": move}]
        if isinstance(move, str)
        else [{"functionCall": {"name": s.tool, "args": s.args}} for s in move]
    )
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 50, "candidatesTokenCount": 5, "totalTokenCount": 55},
        "modelVersion": NAME,
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        move, streamed = _next_move(request), bool(request.get("stream"))
        if move is None:
            self._send(401, json.dumps({"error": {"code": 401, "message": "The key has expired."}}))
        elif "contents" in request:
            self._send(200, json.dumps(_gemini(move)))
        elif "input" in request:
            self._send(200, json.dumps(_responses(move) | {"instructions": request.get("instructions")}))
        elif streamed:
            self._send(200, f"data: {json.dumps(_chat(move, True))}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self._send(200, json.dumps(_chat(move, False)))

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    """Gives the service's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
