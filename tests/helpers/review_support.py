"""For the tests of reviewing: flags, commands run in this process, and a stand-in Messages server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import command_line

from tracelens.checking import make_checker
from tracelens.results.flags import Flag
from tracelens.runs.checker import CheckOptions
from tracelens.runs.sources import Source, load_runs
from tracelens.store.history import latest
from tracelens.store.tags import Tag


def flag(check="usage.presence", run="one", **fields):
    defaults = {"run_key": f"key-{run}", "suite": "s", "pattern": check, "message": "it failed", "evidence": "e1"}
    return Flag(run=run, check=check, **defaults | fields)


def tag(label, reviewer="ana", on=None, second=0, **fields):
    at = f"2026-11-30T09:00:{second:02}.000000+00:00"
    return Tag(flag=on or flag(), label=label, reviewer=reviewer, at=at, **fields)


def run(*args, status=0):
    """A command's stdout. With status 2, its message."""
    done = command_line.run(*args)
    assert done.status == status, done
    return done.err.removeprefix("tracelens: ").rstrip("\n") if status == 2 else done.out


def lines(*args, status=0):
    return [json.loads(line) for line in run(*args, "--json", status=status).split("\n") if line]


def checked(log, suite, **options):
    return make_checker(CheckOptions(suite=str(suite), **options)).check(load_runs(Source(log))[0])


def message(text, stop_reason="end_turn"):
    """A reply as the Messages API gives it, with the thinking block that newer models put first."""
    content = [{"type": "thinking", "thinking": "Let me see.", "signature": "s"}, {"type": "text", "text": text}]
    usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": 7}
    body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": content, "usage": usage}
    return 200, body | {"stop_reason": stop_reason, "stop_sequence": None}, {}


def verdict(word, reason="it says the same"):
    return message(json.dumps({"reason": reason, "verdict": word}))


def refusal(status, text="no", **headers):
    return status, {"type": "error", "error": {"type": "api_error", "message": text}}, headers


class MessagesServer(ThreadingHTTPServer):
    """`reply` gets the decoded user message, and gives a status, a body and headers, or None to hang up."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.reply = lambda question: verdict("equivalent")
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append({"path": self.path, "body": body})
        if reply := self.server.reply(json.loads(body["messages"][0]["content"])):
            status, content, headers = reply
            data = content.encode() if isinstance(content, str) else json.dumps(content).encode()
            self.send_response(status)
            kind = "text/html" if isinstance(content, str) else "application/json"
            for name, value in ({"content_type": kind, "content_length": len(data)} | headers).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *args):
        pass


def write_calls(path, *calls):
    """A bare list of calls. All such logs start alike, and so have one key."""
    first = {"tool": "list", "args": {}, "result": [1], "started_at": "2026-03-02T10:00:00Z"}
    rest = ({"tool": tool, "args": args, "result": "ok"} for tool, args in calls)
    path.write_text("".join(json.dumps(line) + "\n" for line in (first, *rest)))
    return path


def current_tags(store, run_keys=None):
    """Each reviewer's latest tag on each flag, oldest first. Settlements are not among them."""
    return [tag for tag in latest(store.history(run_keys)) if tag.label and not tag.settles]
