"""The run folder: a log, frozen with everything that it is checked against.

A folder may come from a stranger. Only the log's name is read from it, and no link in it is followed.
"""

import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from tracelens.errors import TracelensError
from tracelens.evidence.cells import parse_fraction
from tracelens.evidence.credentials import credential_in, is_secret_name, redact
from tracelens.evidence.jsonfile import read_json
from tracelens.evidence.layout import LOG_FOLDER, MANIFEST, STATE, TRUTH
from tracelens.evidence.model import QueryResult, Rows, Snapshot, Truth, TruthSource
from tracelens.suite.expressions import Unknown
from tracelens.suite.loading import bundled_suites
from tracelens.suite.model import Suite
from tracelens.trace.readers import read_traces

VERSION = 1

_encode = msgspec.json.Encoder(decimal_format="number").encode
Shape = TypeVar("Shape")
Moment = Annotated[datetime, Meta(tz=True)]


class HarnessExit(Struct):
    """Of a command that `capture` ran. Its arguments may hold credentials, so they are not kept."""

    program: str
    status: int
    interrupted: bool
    ended_at: Moment


class _TruthEntry(Struct, omit_defaults=True):
    source: TruthSource
    taken_at: Moment | None = None
    error: str | None = None


class _QueryEntry(Struct, omit_defaults=True):
    id: str
    query: str
    digest: str
    error: str | None = None


class _StateEntry(Struct):
    database: str
    taken_at: Moment
    queries: list[_QueryEntry]


class Manifest(Struct, kw_only=True, omit_defaults=True):
    tracelens_run: Literal[1]
    captured_at: Moment
    log: str
    suite: str
    bundled: bool
    labels: dict[str, str] = {}
    inputs: dict[str, Any] = {}
    withheld: list[str] = []
    """Inputs that held a credential."""
    harness: HarnessExit | None = None
    truth: _TruthEntry | None = None
    state: _StateEntry | None = None


class RunFolder:
    """Truth and state are read when they are asked for: listing runs needs neither."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not os.path.lexists(path / MANIFEST):
            raise TracelensError(f"{path}: this run folder is incomplete: it has no {MANIFEST}")
        data = read_json(self._file(MANIFEST))
        version = data.get("tracelens_run") if isinstance(data, dict) else None
        if isinstance(version, int) and version > VERSION:
            raise TracelensError(f"{path}: a run folder of version {version}; upgrade tracelens to read it")
        self.manifest = self._convert(data, Manifest, MANIFEST)
        name = self.manifest.log
        if name in ("", "..") or "\0" in name or Path(name).name != name:
            raise TracelensError(f"{path / MANIFEST}: its log must be the name of a file in {LOG_FOLDER}/")
        self.log = self._file(LOG_FOLDER, name)

    @property
    def bundled_suite(self) -> str | None:
        """Any other name could be the path of a suite with a script."""
        return self.manifest.suite if self.manifest.bundled and self.manifest.suite in _bundled() else None

    def truth(self) -> Truth | None:
        if (entry := self.manifest.truth) is None:
            return None
        if entry.error is not None:
            return Truth(Unknown(f"when this run was captured, {entry.error}"))
        taken_at = entry.taken_at.timestamp() if entry.taken_at else None
        return Truth(read_json(self._file(TRUTH)), taken_at, entry.source)

    def state(self) -> Snapshot | None:
        if (entry := self.manifest.state) is None:
            return None
        frozen = self._convert(read_json(self._file(STATE), parse_fraction), dict[str, Rows], STATE)
        results = []
        for query in entry.queries:
            if query.error is None and query.id not in frozen:
                raise TracelensError(f"{self.path / STATE}: the rows of '{query.id}' are missing")
            rows = frozen[query.id] if query.error is None else Unknown(f"when this run was captured, {query.error}")
            results.append(QueryResult(query.id, query.query, query.digest, rows))
        return Snapshot(results, entry.taken_at.timestamp(), entry.database)

    def _file(self, *parts: str) -> Path:
        path = self.path
        for part in parts:
            if os.path.islink(path := path / part):  # noqa: PTH114  (Path's own raises for a name that is too long)
                raise TracelensError(f"{path}: a link is not followed in a run folder")
        if not os.path.isfile(path):  # noqa: PTH113
            raise TracelensError(f"{path}: this file of the run folder is missing")
        return path

    def _convert(self, data: Any, shape: type[Shape], name: str) -> Shape:
        try:
            return msgspec.convert(data, shape)
        except msgspec.ValidationError as error:
            raise TracelensError(f"{self.path / name}: damaged: {error}") from None


def write_run_folder(
    target: Path,
    log: Path | tuple[str, bytes],
    suite: Suite,
    *,
    inputs: Mapping[str, Any],
    labels: Mapping[str, str],
    truth: Truth | None,
    state: Snapshot | None,
) -> None:
    """The log is a file, which is copied with its side files, or a name with its content."""
    with drafting(target) as draft:
        if isinstance(log, Path):
            draft.copy_log(log, [name for trace in read_traces(log) for name in trace.side_files])
        else:
            draft.log_file(log[0]).write_bytes(log[1])
        draft.freeze(suite, inputs, labels, truth, state)


@contextmanager
def drafting(target: Path) -> Iterator["Draft"]:
    """Builds the folder under a hidden name beside its place, and renames it once it is whole."""
    taken = f"{target}: already exists, and a run is never overwritten; name a new folder"
    place = target.resolve()
    draft = Draft(place.with_name(f".partial-{os.urandom(6).hex()}"))
    try:
        if place.exists() and (not place.is_dir() or any(place.iterdir())):
            raise TracelensError(taken)
        (draft.path / LOG_FOLDER).mkdir(parents=True)
        yield draft
        draft.path.rename(place)  # the system refuses this if the folder has gained anything since
    except BaseException as error:
        if not draft.holds_only_copy:
            shutil.rmtree(draft.path, ignore_errors=True)
        if not isinstance(error, OSError | UnicodeError | TracelensError):
            raise
        cause = str(error)
        if isinstance(error, UnicodeError):
            cause = f"{target}: the log's name, an input or a label is not valid Unicode"
        if isinstance(error, OSError):
            cause = taken if error.filename2 and place.exists() else f"{target}: {error.strerror}"
        raise TracelensError(cause + (f"; the log is kept in {draft.path}" if draft.holds_only_copy else "")) from None


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.holds_only_copy = False
        """Its log exists nowhere else, so it outlives any failure."""
        self._log_name = ""

    def log_file(self, name: str) -> Path:
        self._log_name = name
        return self.path / LOG_FOLDER / name

    def copy_log(self, log: Path, side_files: Sequence[str]) -> None:
        copy = Path(shutil.copy2(log, self.log_file(log.name)))
        for name in {*side_files, *_session_files(log)}:
            # A subagent's rollout may be filed under a later day. It is found beside the log as well.
            place = copy.parent / (Path(name).name if name.startswith("../") else name)
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(log.parent / name, place, follow_symlinks=False)

    def freeze(
        self,
        suite: Suite,
        inputs: Mapping[str, Any],
        labels: Mapping[str, str],
        truth: Truth | None,
        state: Snapshot | None,
        harness: HarnessExit | None = None,
    ) -> Manifest:
        """What holds a credential is left out whole: with a mask in it, it would fail checks that should pass."""
        known = {name: value for name, value in inputs.items() if not isinstance(value, Unknown)}
        withheld = [name for name, value in known.items() if _is_credential(name, value)]
        bundled = next((name for name, path in _bundled().items() if path == suite.path.resolve()), None)
        manifest = Manifest(
            tracelens_run=1,
            captured_at=_moment(time.time()),
            log=self._log_name,
            suite=bundled or suite.name,
            bundled=bundled is not None,
            labels={name: _masked(text) for name, text in labels.items()},
            inputs={name: value for name, value in known.items() if name not in withheld},
            withheld=withheld,
            harness=harness,
            truth=self._freeze_truth(truth) if truth else None,
            state=self._freeze_state(state) if state else None,
        )
        self._write(MANIFEST, manifest)
        return manifest

    def sync(self) -> None:
        """Without this, a power cut soon after the rename could leave a whole-looking folder of empty files."""
        for path in self.path.rglob("*"):
            if path.is_file():
                with suppress(OSError), path.open("rb") as file:  # not every file system can
                    os.fsync(file.fileno())

    def _freeze_truth(self, truth: Truth) -> _TruthEntry:
        if error := _why_not_kept(truth.value, "the truth"):
            return _TruthEntry(truth.source, error=error)
        self._write(TRUTH, truth.value)
        return _TruthEntry(truth.source, None if truth.taken_at is None else _moment(truth.taken_at))

    def _freeze_state(self, state: Snapshot) -> _StateEntry:
        entries = [
            _QueryEntry(one.id, _masked(one.query), one.digest, _why_not_kept(one.rows, "the query's result"))
            for one in state.results
        ]
        kept = {entry.id for entry in entries if entry.error is None}
        self._write(STATE, {result.id: result.rows for result in state.results if result.id in kept})
        return _StateEntry(state.database, _moment(state.taken_at), entries)

    def _write(self, name: str, value: Any) -> None:
        (self.path / name).write_bytes(msgspec.json.format(_encode(value)) + b"\n")


def _session_files(log: Path) -> Iterator[str]:
    """All that Claude Code keeps beside a transcript, whether or not today's reader needs it."""
    session = log.with_name(log.name.partition(".jsonl")[0])
    for top in (session / "subagents", session / "tool-results"):
        if not (session.is_symlink() or top.is_symlink()):
            for folder, _, names in os.walk(top):
                files = (Path(folder, name) for name in names)
                yield from (f.relative_to(log.parent).as_posix() for f in files if f.is_file() and not f.is_symlink())


def _why_not_kept(value: Any, name: str) -> str | None:
    if isinstance(value, Unknown):
        return value.reason
    credential = credential_in(_encode(value).decode())
    return credential and f"{name} was not stored, because it holds {credential}"


def _masked(text: str) -> str:
    return redact(text) if credential_in(text) else text


def _is_credential(name: str, value: Any) -> bool:
    # An input named `key` or `pass` is far more often data than a secret.
    named = is_secret_name(name) and name.lower().endswith(("password", "secret", "token", "api_key", "apikey"))
    return named or credential_in(_encode(value).decode()) is not None


@cache
def _bundled() -> dict[str, Path]:
    return {name: path.resolve() for name, path in bundled_suites().items()}


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
