"""Writing a run folder: whole or not at all, never over another, and with no credentials."""

import os
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from tracelens.credentials import credential_in, is_credential
from tracelens.errors import TracelensError
from tracelens.evidence.model import Snapshot, Taken, Truth, When
from tracelens.evidence.stand_ins import StandIns
from tracelens.files import draft_beside
from tracelens.masking import Masker
from tracelens.runs.folder.layout import LOG_FOLDER, MANIFEST, STATE, TRUTH
from tracelens.runs.folder.manifest import VERSION, HarnessExit, Manifest, QueryEntry, StateEntry, TruthEntry
from tracelens.suite.expressions import Unknown
from tracelens.suite.loading import bundled_name
from tracelens.suite.model import Suite
from tracelens.trace.readers.claude.files import session_files

_BLOCK = 2**22
_encode = msgspec.json.Encoder(decimal_format="number").encode


@contextmanager
def drafting(target: Path) -> Iterator["Draft"]:
    """Builds the folder under a hidden name beside its place, and renames it once it is whole."""
    taken = f"{target}: already exists, and a run is never overwritten; name a new folder"
    place = target.resolve()
    draft = Draft(draft_beside(place))
    try:
        if place.exists() and (not place.is_dir() or any(place.iterdir())):
            raise TracelensError(taken)
        (draft.path / LOG_FOLDER).mkdir(parents=True)
        yield draft
        draft.path.rename(place)  # the system refuses this if the folder has gained anything since
    except BaseException as error:
        if not draft.is_kept:
            shutil.rmtree(draft.path, ignore_errors=True)
        if isinstance(error, KeyboardInterrupt) and draft.is_kept:
            raise TracelensError(f"interrupted; the log so far is kept in {draft.path}") from None
        if not isinstance(error, OSError | UnicodeError | TracelensError):
            raise
        cause = str(error)
        if isinstance(error, UnicodeError):
            cause = f"{target}: the log's name, an input or a label is not valid Unicode"
        if isinstance(error, OSError):
            cause = taken if error.filename2 and place.exists() else f"{target}: {error.strerror}"
        raise TracelensError(cause + (f"; the log is kept in {draft.path}" if draft.is_kept else "")) from None


class Draft:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_kept = False
        self._log_name = ""
        self.notes: list[str] = []
        """What `freeze` has to tell of credentials: those that it left out, and those that it had to keep."""
        self._stand_ins: StandIns

    def keep(self) -> None:
        """Its log exists nowhere else, so from now on it outlives any failure."""
        self.is_kept = True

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
        before: Taken | None = None,
    ) -> Manifest:
        """What holds a credential is left out whole: with a mask in it, it would fail checks that should pass."""
        known = {name: value for name, value in inputs.items() if not isinstance(value, Unknown)}
        withheld = [name for name, value in known.items() if _is_credential(name, value)]
        bundled, before = bundled_name(suite), before or Taken()
        self._stand_ins = StandIns(suite, before, Taken(truth, state))
        self.notes = [f"the input {name} holds a credential, so it was not stored" for name in withheld]
        self.notes += self._stand_ins.notes
        if credential := self._credential_in_log():
            self.notes.append(f"the log is kept untouched, and it holds {credential}; take care if you share it")
        manifest = Manifest(
            tracelens_run=VERSION if self._stand_ins.are_used else 1,
            captured_at=_moment(time.time()),
            log=self._log_name,
            suite=bundled or suite.name,
            bundled=bundled is not None,
            labels=Masker().data(dict(labels)),
            inputs={name: value for name, value in known.items() if name not in withheld},
            withheld=withheld,
            harness=harness,
            truth=self._freeze_truth(truth, "after") if truth else None,
            state=self._freeze_state(state, "after") if state else None,
            truth_before=self._freeze_truth(before.truth, "before") if before.truth else None,
            state_before=self._freeze_state(before.state, "before") if before.state else None,
        )
        self._write(MANIFEST, manifest)
        return manifest

    def sync(self) -> None:
        """Without this, a power cut soon after the rename could leave a whole-looking folder of empty files."""
        for path in self.path.rglob("*"):
            if path.is_file():
                with suppress(OSError), path.open("rb") as file:  # not every file system can
                    os.fsync(file.fileno())

    def _credential_in_log(self) -> str | None:
        for path in filter(Path.is_file, (self.path / LOG_FOLDER).rglob("*")):
            with path.open(encoding="utf-8", errors="replace") as file:
                while block := file.read(_BLOCK):
                    if credential := credential_in(block + file.readline(_BLOCK)):
                        return credential
        return None

    def _freeze_truth(self, truth: Truth, when: When) -> TruthEntry:
        if error := _why_not_kept(truth.value, "the truth"):
            return TruthEntry(truth.source, error=error)
        self._write(TRUTH[when], self._stand_ins.put_in(truth.value))
        return TruthEntry(truth.source, None if truth.taken_at is None else _moment(truth.taken_at))

    def _freeze_state(self, state: Snapshot, when: When) -> StateEntry:
        entries = [
            QueryEntry(one.id, Masker().text(one.query), one.digest, _why_not_kept(one.rows, "the query's result"))
            for one in state.results
        ]
        kept = {entry.id for entry in entries if entry.error is None}
        self._write(STATE[when], {one.id: self._stand_ins.put_in(one.rows) for one in state.results if one.id in kept})
        return StateEntry(state.database, _moment(state.taken_at), entries)

    def _write(self, name: str, value: Any) -> None:
        (self.path / name).write_bytes(msgspec.json.format(_encode(value)) + b"\n")


def _session_files(log: Path) -> Iterator[str]:
    """All that Claude Code keeps beside a transcript, whether or not today's reader needs it."""
    for part in ("subagents", "tool-results"):
        for name in session_files(log.parent, log.name.partition(".jsonl")[0], part):
            if (file := log.parent / name).is_file() and not file.is_symlink():
                yield name.as_posix()


def _why_not_kept(value: Any, name: str) -> str | None:
    if isinstance(value, Unknown):
        return value.reason
    credential = credential_in(_encode(value).decode())
    return credential and f"{name} was not stored, because it holds {credential}"


def _is_credential(name: str, value: Any) -> bool:
    return is_credential(name, value) or credential_in(_encode(value).decode()) is not None


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
