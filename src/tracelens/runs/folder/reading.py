"""Reading a run folder, which may come from a stranger: no link in it is followed, and no path in it is trusted."""

import os
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tracelens.errors import TracelensError, refuse_newer
from tracelens.evidence.jsonfile import read_json
from tracelens.evidence.model import QueryResult, Rows, Snapshot, Truth, When
from tracelens.evidence.state.cells import parse_fraction
from tracelens.files import no_link, plain_file
from tracelens.runs.folder.layout import LOG_FOLDER, MANIFEST, STATE, TRUTH
from tracelens.runs.folder.manifest import VERSION, Manifest
from tracelens.suite.expressions import Unknown
from tracelens.suite.loading import bundled_suites
from tracelens.text import one_line

Shape = TypeVar("Shape")


class RunFolder:
    """A run folder on disk. Its truth and state are read only on request, since listing runs needs neither."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not os.path.lexists(path / MANIFEST):
            raise TracelensError(f"{path}: this run folder is incomplete: it has no {MANIFEST}")
        self.manifest = read_stored(path / MANIFEST, Manifest, "tracelens_run", VERSION)
        name = self.manifest.log
        if name in ("", "..") or "\0" in name or Path(name).name != name:
            raise TracelensError(f"{path / MANIFEST}: its log must be the name of a file in {LOG_FOLDER}/")
        self.log = plain_file(no_link(path / LOG_FOLDER) / name)

    def bundled_suite(self) -> str:
        """The suite that it was captured with. Any other name could be the path of a suite with a script."""
        if self.manifest.bundled and self.manifest.suite in bundled_suites():
            return self.manifest.suite
        name, cure = one_line(self.manifest.suite, 60), "pass --suite with that suite's file or folder"
        # It leaves the run unnamed, so that a batch says this once for all of its runs.
        raise TracelensError(f"the run was captured with the suite '{name}', which is not bundled; {cure}")

    def truth(self, when: When = "after") -> Truth | None:
        if (entry := self.manifest.truth if when == "after" else self.manifest.truth_before) is None:
            return None
        if entry.error is not None:
            return Truth(Unknown(f"when this run was captured, {entry.error}"))
        taken_at = entry.taken_at.timestamp() if entry.taken_at else None
        return Truth(read_json(plain_file(self.path / TRUTH[when])), taken_at, entry.source, frozen=True)

    def state(self, when: When = "after") -> Snapshot | None:
        if (entry := self.manifest.state if when == "after" else self.manifest.state_before) is None:
            return None
        file = plain_file(self.path / STATE[when])
        frozen = _converted(read_json(file, parse_fraction), dict[str, Rows], file)
        results = []
        for query in entry.queries:
            if query.error is None and query.id not in frozen:
                raise TracelensError(f"{file}: the rows of '{query.id}' are missing")
            rows = frozen[query.id] if query.error is None else Unknown(f"when this run was captured, {query.error}")
            results.append(QueryResult(query.id, query.query, query.digest, rows))
        return Snapshot(results, entry.taken_at.timestamp(), entry.database)


def read_stored(file: Path, shape: type[Shape], version_field: str, known_version: int) -> Shape:
    """A run folder's manifest, or a study's record."""
    data = read_json(plain_file(file))
    refuse_newer(data, version_field, known_version, file)
    return _converted(data, shape, file)


def _converted(data: Any, shape: type[Shape], file: Path) -> Shape:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise TracelensError(f"{file}: damaged: {error}") from None
