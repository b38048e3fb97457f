"""Ground truth from a suite's script.

A script runs in a child process. There it cannot see a trace, print into --json output or end the program, and one
that hangs can be stopped.
"""

import os
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from subprocess import PIPE
from typing import IO, TYPE_CHECKING, Any, Self

from tracelens.credentials import is_secret_name
from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.child import Child
from tracelens.evidence.model import Truth
from tracelens.jsondata import decode, encode, fingerprint
from tracelens.masking import Masker
from tracelens.suite.expressions import Unavailable, Unknown
from tracelens.text import one_line, printable
from tracelens.trace.limits import MAX_DEPTH, too_deep

if TYPE_CHECKING:
    from tracelens.evidence.state.snapshot import DatabaseReader

_PRINTED_BYTES = 100_000


class TruthScript:
    """Runs a script as often as it is asked, in one process. `env` is laid over the script's environment."""

    def __init__(self, path: Path, env: Mapping[str, str] | None = None) -> None:
        self._path, self._env = path, dict(env or {})
        self._worker: _Worker | None = None
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.stop()

    def start(self) -> "_Worker":
        """Lets the script load while the caller does something else."""
        if self._worker is None or not self._worker.is_usable:
            self._worker = _Worker(self._path, self._env)
        return self._worker

    def compute(self, inputs: Mapping[str, Any], database: str | None = None) -> Truth:
        if lacking := next((value for value in inputs.values() if isinstance(value, Unknown)), None):
            return Truth(lacking)
        with self._lock, closing(_Queries(database)) as queries:
            worker, taken_at = self.start(), time.time()
            answer, printed = worker.ask(fingerprint(dict(inputs)), queries), worker.printed()
            masker = Masker([*worker.secrets, *(value for name, value in self._env.items() if is_secret_name(name))])
        if printed:
            print(printable(masker.text(printed)).rstrip("\n"), file=sys.stderr)
        if too_deep([answer.get("truth")]):
            answer = {"error": f"{self._path.name}: its result is nested deeper than the limit of {MAX_DEPTH}"}
        if "truth" in answer:
            return Truth(answer["truth"], taken_at)
        cause = one_line(masker.text(answer["error"]), 500)
        return Truth(Unknown(f"there is no ground truth: {cause}"))


class _Queries:
    """Answers a script's `db.query`, all as of one moment."""

    def __init__(self, database: str | None) -> None:
        self._database = database
        self._reader: DatabaseReader | None = None

    def answer(self, query: str, values: dict[str, Any]) -> dict[str, Any]:
        if self._database is None:
            return {"error": "it queries the database, and there is none to look at; pass --db URL"}
        from tracelens.evidence.state.snapshot import DatabaseReader  # SQLAlchemy is slow to import

        try:
            self._reader = self._reader or DatabaseReader(self._database)
            return {"rows": self._reader.rows(query, values)}
        except (Unavailable, TracelensError) as failure:
            return {"error": str(failure)}

    def close(self) -> None:
        if self._reader:
            self._reader.close()


class _Worker:
    """Speaks to the worker module's process in JSON lines."""

    def __init__(self, script: Path, env: dict[str, str]) -> None:
        self._name, self._owner = script.name, os.getpid()
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115  (closed by stop)
        self.secrets: set[str] = set()
        # -P keeps the working folder, which may be a stranger's, off the import path.
        command = [sys.executable, "-P", "-u", "-m", "tracelens.evidence.truth.worker", str(script.absolute())]
        # With a fixed hash seed, a list that the script makes from a set has the same order every time.
        env = {"PYTHONHASHSEED": "0", **os.environ, **env}
        self._child = Child(command, apart=True, stdin=PIPE, stdout=PIPE, stderr=self._output, env=env)
        self._process = self._child.process
        self.stop = weakref.finalize(self, _stop, self._child, self._output, self._owner)

    @property
    def is_usable(self) -> bool:
        """A forked copy of this program must not talk over its parent."""
        return self._owner == os.getpid() and self._process.poll() is None

    def ask(self, question: bytes, queries: _Queries) -> dict[str, Any]:
        started, request = time.monotonic(), ""
        timer = threading.Timer(limits.SCRIPT_SECONDS, self._child.stop)
        timer.daemon = True
        timer.start()
        try:
            self._send(question)
            for line in self._process.stdout:
                message: dict[str, Any] = decode(line)
                if "query" in message:
                    self._send(encode(queries.answer(str(message["query"]), message["values"])).encode())
                elif "request" in message:
                    request = f"; its last request was {message['request']}"
                    self.secrets.update(message["secrets"])
                else:
                    return message
        except (BrokenPipeError, ValueError):
            pass
        except BaseException:
            self.stop()  # its answer would be taken for the next question's
            raise
        finally:
            timer.cancel()
        self._child.stop()
        status = self._child.wait()
        if time.monotonic() - started >= limits.SCRIPT_SECONDS:
            return {"error": f"{self._name} ran past the limit of {limits.SCRIPT_SECONDS:g} s{request}"}
        return {"error": f"{self._name} ended with status {status} and no result{request}"}

    def _send(self, line: bytes) -> None:
        self._process.stdin.write(line + b"\n")
        self._process.stdin.flush()

    def printed(self) -> str:
        """What the script has printed since the last call. Of a flood, only the first whole lines."""
        self._output.seek(0)
        data = self._output.read(_PRINTED_BYTES)
        self._output.truncate(0)
        return (data if len(data) < _PRINTED_BYTES else data[: data.rfind(b"\n") + 1] + b"...").decode(errors="replace")


def _stop(child: Child, output: IO[bytes], owner: int) -> None:
    if owner == os.getpid():
        child.stop()
        child.wait()
    for stream in (child.process.stdin, child.process.stdout, output):
        with suppress(OSError):
            stream.close()
