"""Reads runs from disk, drafts a suite from them, and writes it to a folder."""

import os
from collections.abc import Mapping
from pathlib import Path

from tracelens.authoring.draft.drafter import Drafted, GoodRun, draft_suite
from tracelens.authoring.editor_schema import FILE_NAME, schema_text
from tracelens.authoring.runs import runs_in
from tracelens.errors import TracelensError
from tracelens.files import write_file
from tracelens.runs.sources import Run
from tracelens.suite.loading import bundled_suites


def init_suite(paths: list[Path], target: Path, typed: Mapping[str, str]) -> tuple[Path, Drafted]:
    """`target` is a folder, or a YAML file. Nothing is written unless the draft fails none of the runs."""
    is_file = target.suffix in (".yaml", ".yml") and not target.is_dir()
    path = target if is_file else target / "suite.yaml"
    for taken in (path,) if is_file else (path, path.with_suffix(".yml")):
        if os.path.lexists(taken):
            raise TracelensError(f"{taken}: exists, and init never overwrites a suite; name another folder with -o")
    name = path.resolve().parent.name if path.stem == "suite" else path.stem
    # Tags are stored under a suite's name, and must not be mixed up with a bundled suite's.
    drafted = draft_suite(
        f"{name}-draft" if name in bundled_suites() else name, list(map(_good, runs_in(paths))), typed
    )
    write_file(path, [drafted.text])
    # A copy beside the suite lets its first line name the schema on any machine, and offline.
    if not (schema := path.with_name(FILE_NAME)).exists():
        write_file(schema, [schema_text()])
    return path, drafted


def _good(run: Run) -> GoodRun:
    logged = {name: value for name, value in run.trace.inputs.items() if value is not None}
    return GoodRun(run.trace, logged | (run.folder.manifest.inputs if run.folder else {}))
