"""Waivers: failures that were reviewed and found benign. A waiver covers only what the reviewer was shown."""

from collections.abc import Sequence
from pathlib import Path

from tracelens.engine.waivers.file import Waiver, has_local_waivers, read_waivers, waivers_path, write_waivers
from tracelens.evidence.stand_ins import holds_stand_in
from tracelens.groups import grouped
from tracelens.jsondata import digest
from tracelens.masking import mask
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.suite.compare import written
from tracelens.suite.model import Suite
from tracelens.text import one_line, printable

__all__ = ["Waiver", "Waivers", "has_local_waivers", "read_waivers", "waivers_path", "write_waivers"]


class Waivers:
    def __init__(self, waivers: Sequence[Waiver], local_file: Path | None = None) -> None:
        self._caveat = f" on this machine only, in {local_file}," if local_file else ""
        self._by_failure = grouped(waivers, lambda waiver: waiver.failure_key)
        self._names = {name for waiver in waivers for name, *_ in (waiver.failure_key, *waiver.cascades)}

    @classmethod
    def of(cls, suite: Suite) -> "Waivers":
        path = waivers_path(suite)
        return cls(read_waivers(path), path if has_local_waivers(suite) else None)

    def digest(self) -> str:
        return digest(self._caveat, [waiver.model_dump() for same in self._by_failure.values() for waiver in same])

    def __bool__(self) -> bool:
        return bool(self._by_failure)

    def apply(self, result: RunResult) -> None:
        """Called before failures are folded, so a cascade that nobody reviewed still fails, under a root of its own."""
        flags = [check for check in result.checks if check.is_flag and check.kind != "completion"]
        keys = {check: _keys(result, check) for check in flags if not check.restates_missing_call}
        covered: dict[tuple[str, ...], Waiver] = {}
        for key in dict.fromkeys(key for of_check in keys.values() for key in of_check):
            for waiver in self._by_failure.get(key, ()):
                if all(call in result.spare_calls for call in waiver.instead):
                    covered.update(dict.fromkeys([key, *waiver.cascades], waiver))
        # A waiver that was made with a credential's value cannot be matched against a run folder's stand-in for it.
        named = {check for check, of_check in keys.items() if any(name in self._names for name, *_ in of_check)}
        is_in_doubt = any(_shows_stand_in(check) and covered.keys().isdisjoint(keys[check]) for check in named)
        covering, might_cover = None, False
        for check in flags:
            if check in keys:  # the others restate the missing call just before them, and share its waiver
                covering = next(filter(None, map(covered.get, keys[check])), None)
                might_cover = is_in_doubt and check in named
            if covering:
                self._waive(check, covering)
                result.waived_locally = bool(self._caveat)
            elif check.status == "fail" and might_cover:
                check.status = "undecided"
                check.message += "; a waiver may cover this, but only a digest of a credential was captured"

    def _waive(self, check: Check, waiver: Waiver) -> None:
        by = f" by {', '.join(waiver.by)}" if waiver.by else ""
        reason = f": {one_line(waiver.reason, 200)}" if waiver.reason else ""
        check.status, check.roots = "waived", []
        check.message += printable(f" (waived{self._caveat}{by}".removesuffix(",") + f"{reason})")


def _shows_stand_in(check: Check) -> bool:
    return holds_stand_in(written([check.expected, [found.actual for found in check.differences]]))


def _keys(result: RunResult, check: Check) -> list[tuple[str, ...]]:
    """The ways in which a file can name this failure. Version 1 wrote no details, and masked no credential in an id."""
    name, evidence = check.parts.lasting, result.evidence_digest(check)
    shown = mask(result.masked_id(name))
    return [(shown, evidence, check.details), (mask(name), evidence), (name, evidence)]
