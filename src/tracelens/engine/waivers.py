"""Waivers: failures that were reviewed and found benign, in a file beside the suite."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct

from tracelens.errors import SuiteError, TracelensError
from tracelens.results.result import Check, Evaluation
from tracelens.suite import limits
from tracelens.suite.document import Document
from tracelens.suite.loading import BUNDLED
from tracelens.suite.model import Suite
from tracelens.text import one_line, printable

VERSION = 1
_HEADER = """\
# Failures that were reviewed and found benign. `tracelens tags waive` writes this file.
# A waiver holds only for the very failure that was reviewed: `evidence` is a digest of what was expected and what
# happened. A missing or failed call is waived only in runs that also make the calls under `instead`.
# `cascades` are the failures that followed from it when it was reviewed. Any other that follows from it still fails.
"""


class Waiver(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    check: str
    evidence: str
    instead: tuple[str, ...] = ()
    cascades: list[tuple[str, str]] = []
    """Each with its evidence."""
    failure: str = ""
    """This and the rest are for people, and change nothing."""
    reason: str = ""
    by: tuple[str, ...] = ()
    seen_in: str = ""


def waivers_path(suite: Suite) -> Path:
    """Beside the suite. Nobody can write beside a bundled suite, so its waivers are in a folder of the user's."""
    if not _is_bundled(suite):
        return suite.path.with_name("waivers.yaml" if suite.path.stem == "suite" else f"{suite.path.stem}.waivers.yaml")
    if folder := os.environ.get("TRACELENS_WAIVERS"):
        return Path(folder, f"{suite.name}.waivers.yaml").expanduser()
    from platformdirs import user_config_path

    return user_config_path("tracelens") / f"{suite.name}.waivers.yaml"


def _is_bundled(suite: Suite) -> bool:
    return suite.path.resolve().is_relative_to(BUNDLED.resolve())


def has_local_waivers(suite: Suite) -> bool:
    """Whether its waivers are this user's alone, so that the same command could give another verdict elsewhere."""
    return _is_bundled(suite) and not os.environ.get("TRACELENS_WAIVERS")


def read_waivers(path: Path) -> list[Waiver]:
    if not os.path.lexists(path):
        return []
    document = Document(path)
    data = document.data
    if data is None:
        return []
    if not isinstance(data, dict) or type(data.get("tracelens_waivers")) is not int:
        raise SuiteError(document.problem((), f"not a waivers file: it lacks `tracelens_waivers: {VERSION}`"))
    if data["tracelens_waivers"] > VERSION:
        raise TracelensError(f"{path}: written by a newer tracelens (version {data['tracelens_waivers']}); upgrade")
    entries = data.get("waivers") or []
    if not isinstance(entries, list) or data.keys() - {"tracelens_waivers", "waivers"}:
        raise SuiteError(document.problem((), "expected only `tracelens_waivers` and a list under `waivers`"))
    waivers = []
    for number, entry in enumerate(entries):
        try:
            waivers.append(msgspec.convert(entry, Waiver))
        except msgspec.ValidationError as error:
            raise SuiteError(document.problem(("waivers", number), f"not a waiver: {error}")) from None
    return waivers


class _Quoted(str):
    """Written in quotes, or a digest such as 12e34 would be read back as a number."""


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, _Quoted):
            return self.represent_scalar("tag:yaml.org,2002:str", str(data), style='"')
        if isinstance(data, tuple):
            return self.represent_sequence("tag:yaml.org,2002:seq", [*map(_Quoted, data)], flow_style=True)
        return super().represent_data(data)


def write_waivers(path: Path, waivers: Iterable[Waiver]) -> None:
    """Sorted, so that the file diffs well, and all at once, so that no `check` reads half of it."""
    entries = [
        {name: _Quoted(value) if type(value) is str else value for name, value in msgspec.to_builtins(one).items()}
        for one in sorted(waivers, key=lambda one: (one.check, one.evidence, one.instead))
    ]
    data = {"tracelens_waivers": VERSION, "waivers": entries}
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 20)
    if len(text.encode()) + len(_HEADER) > limits.FILE_BYTES:
        raise TracelensError(f"{path}: these waivers pass the limit of {limits.FILE_BYTES >> 20} MB; change the suite")
    target = path.resolve()
    draft = target.with_name(f".{path.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(_HEADER + text, encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise TracelensError(f"{path}: {error.strerror}") from None


class Waivers:
    def __init__(self, waivers: Iterable[Waiver], local_file: Path | None = None) -> None:
        self._caveat = f" on this machine only, in {local_file}," if local_file else ""
        self._by_failure: dict[tuple[str, str], list[Waiver]] = defaultdict(list)
        for waiver in waivers:
            self._by_failure[waiver.check, waiver.evidence].append(waiver)

    @classmethod
    def of(cls, suite: Suite) -> "Waivers":
        path = waivers_path(suite)
        return cls(read_waivers(path), path if has_local_waivers(suite) else None)

    def __bool__(self) -> bool:
        return bool(self._by_failure)

    def apply(self, evaluation: Evaluation) -> None:
        """Called before failures are folded, so a cascade that nobody reviewed still fails, under a root of its own."""
        failed = [check for check in evaluation.checks if check.is_flag]
        failures = {c: (c.parts.lasting, evaluation.evidence_digest(c)) for c in failed}
        covered: dict[tuple[str, str], Waiver] = {}
        for failure in dict.fromkeys(failures.values()):
            for waiver in self._by_failure.get(failure, ()):
                if all(call in evaluation.spare_calls for call in waiver.instead):
                    covered.update(dict.fromkeys([failure, *waiver.cascades], waiver))
        missing = {check.parts.copy: covered.get(failures[check]) for check in failed if check.kind == "presence"}
        for check in failed:
            if found := missing.get(check.parts.copy) if check.restates_missing_call else covered.get(failures[check]):
                self._waive(check, found)
                evaluation.waived_locally = bool(self._caveat)

    def _waive(self, check: Check, waiver: Waiver) -> None:
        by = f" by {', '.join(waiver.by)}" if waiver.by else ""
        reason = f": {one_line(waiver.reason, 200)}" if waiver.reason else ""
        check.status, check.roots = "waived", []
        check.message += printable(f" (waived{self._caveat}{by}".removesuffix(",") + f"{reason})")
