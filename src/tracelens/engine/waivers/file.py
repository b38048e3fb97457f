"""The waivers file beside a suite: where it is, and reading and writing it."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, Strict

from tracelens.errors import TracelensError, refuse_newer
from tracelens.files import write_file
from tracelens.masking import mask, masked
from tracelens.suite import limits
from tracelens.suite.document import Document, Location
from tracelens.suite.loading import bundled_name
from tracelens.suite.model import Suite
from tracelens.suite.validation import Written, validated

VERSION = 2
_HEADER = """\
# Failures that were reviewed and found benign. `tracelens tags waive` writes this file.
# A waiver holds only for the very failure that was reviewed: `evidence` is a digest of what was expected and what
# happened. A missing or failed call is waived only in runs that also make the calls under `instead`.
# `cascades` are the failures that followed from it when it was reviewed. Any other that follows from it still fails.
# `details` is a digest of what else the reviewer saw. A waiver without it holds whatever that is.
"""
_Texts = Annotated[tuple[str, ...], Strict(False)]


class Waiver(Written):
    check: str
    evidence: str
    details: str = ""
    instead: _Texts = ()
    cascades: list[Annotated[_Texts, Field(min_length=2, max_length=3)]] = Field(default=[])
    """Each as its check, its evidence and any details."""
    failure: str = ""
    """This and the rest are for people, and change nothing."""
    reason: str = ""
    """The reviewers' comments."""
    by: _Texts = ()
    seen_in: str = ""

    @property
    def failure_key(self) -> tuple[str, ...]:
        return failure_key(self.check, self.evidence, self.details)


def failure_key(check: str, evidence: str, details: str) -> tuple[str, ...]:
    """What names a failure in any run, as the file holds it."""
    return (mask(check), evidence, details) if details else (mask(check), evidence)


class _File(Written):
    tracelens_waivers: int
    waivers: list[Waiver] = Field(default=[])


def waivers_path(suite: Suite) -> Path:
    """Beside the suite. Nobody can write beside a bundled suite, so its waivers are in a folder of the user's."""
    if not bundled_name(suite):
        return suite.path.with_name("waivers.yaml" if suite.path.stem == "suite" else f"{suite.path.stem}.waivers.yaml")
    if folder := os.environ.get("TRACELENS_WAIVERS"):
        return Path(folder, f"{suite.name}.waivers.yaml").expanduser()
    from platformdirs import user_config_path

    return user_config_path("tracelens") / f"{suite.name}.waivers.yaml"


def has_local_waivers(suite: Suite) -> bool:
    """Whether its waivers are this user's alone, so that the same command could give another verdict elsewhere."""
    return bool(bundled_name(suite)) and not os.environ.get("TRACELENS_WAIVERS")


def read_waivers(path: Path) -> list[Waiver]:
    if not os.path.lexists(path) or (document := Document(path)).data is None:
        return []
    refuse_newer(document.data, "tracelens_waivers", VERSION, path)
    return validated(Location(document), _File).waivers


def write_waivers(path: Path, waivers: Iterable[Waiver]) -> None:
    """Sorted, so that the file diffs well. The comments that people wrote in it stay with their waivers."""
    comments = _comments_in(path)
    parts = [_HEADER, *comments[None], f"tracelens_waivers: {VERSION}\nwaivers:\n"]
    for waiver in sorted(waivers, key=lambda one: (one.failure_key, one.instead)):
        # Only what people read can hold a credential. The masker could take a digest for one.
        fields = waiver.model_dump(exclude_defaults=True)
        fields |= masked({name: fields[name] for name in ("check", "failure", "reason", "seen_in") if name in fields})
        parts += [*comments.pop((waiver.failure_key, waiver.instead), []), _entry(fields)]
    if sum(len(part.encode(errors="replace")) for part in parts) > limits.FILE_BYTES:
        raise TracelensError(f"{path}: these waivers pass the limit of {limits.FILE_BYTES >> 20} MB; change the suite")
    write_file(path, parts, replaceable=lambda _: True)  # _comments_in has read it as a waivers file


def _entry(fields: dict[str, Any]) -> str:
    """Every value is in quotes, or a digest such as 12e34 would be read back as a number."""
    line = partial(yaml.safe_dump, default_style='"', default_flow_style=True, allow_unicode=True, width=inf)
    lines = [
        f"{name}:\n" + "".join(f"  - {line(one)}" for one in value) if name == "cascades" else f"{name}: {line(value)}"
        for name, value in fields.items()
    ]
    return "- " + "  ".join(lines)


def _comments_in(path: Path) -> dict[object, list[str]]:
    """The lines of comment in or above each waiver. Those at the top of the file are under None."""
    comments: dict[object, list[str]] = defaultdict(list)
    if waivers := read_waivers(path):
        document = Document(path)
        top, text = Location(document), document.text
        starts = [top.at("waivers", n).line for n in range(len(waivers))]
        owners = [None, *((waiver.failure_key, waiver.instead) for waiver in waivers)]
        tokens: Iterable[Any] = yaml.scan(text)
        for before, after in pairwise(tokens):
            for n, piece in enumerate(text[before.end_mark.index : after.start_mark.index].split("\n")):
                if piece.strip().startswith("#") and f"{piece.strip()}\n" not in _HEADER:
                    # A comment at the end of a line is about that line, and any other is about what follows it.
                    about = after.start_mark if n else before.end_mark
                    comments[owners[bisect_right(starts, about.line + 1)]].append(f"{piece.strip()}\n")
    return comments
