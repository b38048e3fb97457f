"""The process that runs a truth script. It answers each line of inputs with a line that holds `truth` or `error`.

It starts for every check of a suite with a script, so it imports little.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from inspect import signature
from pathlib import Path
from types import CoroutineType, ModuleType
from typing import Any

from tracelens.evidence.truth.encoding import json_text


class ScriptError(Exception):
    """An error whose message is complete, and is shown without the name of its type."""


class LazyClient:
    """Makes the httpx client on first use, so that a script that makes no request does not wait for the import."""

    def __init__(self, make: Callable[[], Any]) -> None:
        vars(self)["_client"] = cache(make)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._client(), name, value)

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # libraries that are handed the client test it with isinstance
        return type(self._client())


class Database:
    """The run's database, which can only be read. The parent process holds the connection and its credentials."""

    def __init__(self, ask: Callable[[str], Any]) -> None:
        self._ask = ask

    def query(self, sql: str, /, **values: Any) -> list[dict[str, Any]]:
        """The rows of one SELECT, in which :name stands for the value of that name."""
        from tracelens.evidence.truth.values import as_json

        reply = self._ask(json.dumps({"query": sql, "values": as_json(values)}))
        if "error" in reply:
            raise ScriptError(reply["error"])
        return reply["rows"]  # type: ignore[no-any-return]


class Worker:
    def __init__(self, script: Path) -> None:
        self._script = script
        self._questions, self._answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
        # From here on, whatever the script reads or prints, by any means, misses the two pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._sending = threading.RLock()  # a script may make requests from several threads
        self._clients: list[Any] = []

    def serve(self) -> None:
        try:
            compute = self._load()
        except (Exception, SystemExit) as error:
            failure = self._failure(error)
            for _ in self._questions:
                self._send(failure)
        else:
            for line in self._questions:
                self._send(self._answer(compute, json.loads(line)))

    def _send(self, line: str) -> None:
        with self._sending, os.fdopen(self._answers, "wb", closefd=False) as pipe:
            pipe.write(line.encode() + b"\n")

    def _ask_parent(self, line: str) -> Any:
        with self._sending:
            self._send(line)
            return json.loads(self._questions.readline())

    def _load(self) -> Callable[[Any, Any], Any]:
        if not self._script.is_file():
            raise ScriptError("no such file")
        module = sys.modules["__truth__"] = ModuleType("__truth__")
        module.__file__ = str(self._script)
        sys.path.insert(0, str(self._script.parent))
        sys.argv = [module.__file__]
        exec(compile(self._script.read_bytes(), module.__file__, "exec"), vars(module))
        if not callable(compute := vars(module).get("compute")):
            raise ScriptError("it must define compute(inputs, http) or compute(inputs, http, db)")
        if _takes_database(compute):
            return lambda inputs, http: compute(inputs, http, Database(self._ask_parent))
        return compute  # type: ignore[no-any-return]

    def _answer(self, compute: Callable[[Any, Any], Any], inputs: Any) -> str:
        try:
            truth = compute(inputs, LazyClient(self._client))
            if isinstance(truth, CoroutineType):
                import asyncio

                truth = asyncio.run(truth)
            answer = _encode(truth)  # before the next lines, as a generator in it may still make requests
            for client in self._clients:
                client.raise_for_unheeded()
            return answer
        except (Exception, SystemExit) as error:
            return self._failure(error)
        finally:
            while self._clients:
                self._clients.pop().close()

    def _client(self) -> Any:
        from tracelens.evidence.truth.client import PatientClient

        def announce(request: str, secrets: list[str]) -> None:
            self._send(json.dumps({"request": request, "secrets": secrets}))

        self._clients.append(PatientClient(announce))
        return self._clients[-1]

    def _failure(self, error: BaseException) -> str:
        from traceback import extract_tb

        frames = extract_tb(error.__traceback__)
        # Of the script, or of a module beside it.
        own = [frame for frame in frames if Path(frame.filename).parent == self._script.parent]
        name, line = self._script.name, None
        if isinstance(error, SyntaxError) and error.filename:
            name, line = Path(error.filename).name, error.lineno
        elif own:
            name, line = Path(own[-1].filename).name, own[-1].lineno
        if isinstance(error, KeyError) and frames[-1].filename in (os.__file__, "<frozen os>"):
            cause = f"the environment variable {error.args[0]} is not set"
        else:
            cause = self._cause(error)
        return json.dumps({"error": f"{name}:{line}: {cause}" if line else f"{name}: {cause}"})

    def _cause(self, error: BaseException) -> str:
        client = self._clients[-1] if self._clients else None
        if client and (failure := client.explain(error)):
            return str(failure)
        if isinstance(error, SystemExit):
            cause = f"it exited ({error.code or 0}) and did not return"
        else:
            cause = str(error) if isinstance(error, ScriptError) else f"{type(error).__name__}: {error}"
        return f"{cause}; its last request was {client.last_exchange}" if client and client.last_exchange else cause


def _takes_database(compute: Callable[..., Any]) -> bool:
    """A third parameter that has a default and another name is the script's own."""
    parameters = signature(compute).parameters.values()
    third = [one for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD][2:3]
    return any(one.name == "db" or one.default is one.empty for one in third)


def _encode(truth: Any) -> str:
    if truth is None:
        raise ScriptError("compute returned nothing")
    try:
        return json_text({"truth": truth})
    except (TypeError, ValueError, RecursionError) as error:
        raise ScriptError(f"compute returned what is not JSON data: {error}") from None


if __name__ == "__main__":
    Worker(Path(sys.argv[1])).serve()
