"""The process that runs a truth script. It answers each line of inputs with a line that holds `truth` or `error`.

It starts for every check of a suite with a script, so it imports little.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


class ScriptError(Exception):
    """Its message needs no type's name before it."""


class LazyClient:
    """Stands for the httpx client, which a script that makes no request should not pay for."""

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


class Worker:
    def __init__(self, script: Path) -> None:
        self._script = script
        self._questions, self._answers = os.fdopen(os.dup(0), "rb"), os.dup(1)
        # From here on, whatever the script reads or prints, by any means, misses the two pipes.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._compute: Callable[[Any, Any], Any] | None = None
        self._clients: list[Any] = []

    def serve(self) -> None:
        failure = None
        try:
            self._compute = self._load()
        except (Exception, SystemExit) as error:
            failure = json.dumps({"error": self._explain(error)})
        for line in self._questions:
            self._send(failure or self._answer(json.loads(line)))

    def _send(self, line: str) -> None:
        with os.fdopen(self._answers, "wb", closefd=False) as pipe:
            pipe.write(line.encode() + b"\n")

    def _load(self) -> Callable[[Any, Any], Any]:
        if not self._script.is_file():
            raise ScriptError("no such file")
        module = sys.modules["__truth__"] = ModuleType("__truth__")
        module.__file__ = str(self._script)
        sys.path.append(str(self._script.parent))
        sys.argv = [module.__file__]
        exec(compile(self._script.read_bytes(), module.__file__, "exec"), vars(module))
        if not callable(compute := vars(module).get("compute")):
            raise ScriptError("it must define compute(inputs, http)")
        return compute  # type: ignore[no-any-return]

    def _answer(self, inputs: Any) -> str:
        assert self._compute
        try:
            return _encode(self._compute(inputs, LazyClient(self._client)))
        except (Exception, SystemExit) as error:
            return json.dumps({"error": self._explain(error)})
        finally:
            while self._clients:
                self._clients.pop().close()

    def _client(self) -> Any:
        from tracelens.evidence.truth.client import PatientClient

        def announce(request: str, secrets: list[str]) -> None:
            self._send(json.dumps({"request": request, "secrets": secrets}))

        self._clients.append(PatientClient(announce))
        return self._clients[-1]

    def _explain(self, error: BaseException) -> str:
        from traceback import extract_tb

        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename == str(self._script)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", None)
        place = f"{self._script.name}:{line}" if line else self._script.name
        if failure := next(filter(None, (client.explain(error) for client in self._clients)), None):
            return f"{place}: {failure}"
        if isinstance(error, KeyError) and extract_tb(error.__traceback__)[-1].filename in (os.__file__, "<frozen os>"):
            return f"{place}: the environment variable {error.args[0]} is not set"
        if isinstance(error, SystemExit):
            cause = f"it exited ({error.code or 0}) and did not return"
        else:
            cause = str(error) if isinstance(error, ScriptError) else f"{type(error).__name__}: {error}"
        last = self._clients[-1].last_exchange if self._clients else ""
        return f"{place}: {cause}" + (f"; its last request was {last}" if last else "")


def _encode(truth: Any) -> str:
    if truth is None:
        raise ScriptError("compute returned nothing")
    try:
        return json.dumps({"truth": truth}, allow_nan=False, default=_as_json)
    except (TypeError, ValueError, RecursionError) as error:
        raise ScriptError(f"compute returned what is not JSON data: {error}") from None


def _as_json(value: Any) -> Any:
    from datetime import date, time
    from decimal import Decimal
    from fractions import Fraction

    if isinstance(value, Decimal | Fraction):
        return int(value) if float(value).is_integer() and value == int(value) else float(value)
    if isinstance(value, date | time):
        return value.isoformat()
    raise TypeError(f"a value of type {type(value).__name__}")


if __name__ == "__main__":
    Worker(Path(sys.argv[1])).serve()
