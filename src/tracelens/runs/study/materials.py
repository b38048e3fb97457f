"""What a study's trials are made from: suites, files and skills, and digests that tell when any has changed."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from tracelens.errors import TracelensError
from tracelens.jsondata import digest
from tracelens.runs.folder.layout import STUDY_RECORD
from tracelens.runs.study.plan import Study, Trial
from tracelens.suite.digests import verdict_digest
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.loading import find_suite, load_suite
from tracelens.suite.model import Suite
from tracelens.suite.schema import listed
from tracelens.text import some

_NEVER_COPIED = (".git", "__pycache__", ".DS_Store")
_MAY_CHANGE = {"trials", "jobs", "max_cost"}  # they say how much to run, and not what a trial is


class Copy(NamedTuple):
    """A file or folder as it was when the study started, and its place in a trial's folder."""

    source: Path
    place: Path


class Materials:
    """A study's suites and files.

    They are copied to `scratch` first, so that an edit during the study changes no trial.
    """

    def __init__(self, study: Study, scratch: Path) -> None:
        self._study, self._scratch = study, scratch
        self._suites: dict[str, Suite] = {}
        self._copies: dict[str, Copy] = {}
        design = study.spec.model_dump(exclude=_MAY_CHANGE | {"tasks", "matrix"}, exclude_defaults=True)
        self.digests = {"study": digest(design, study.matrix, study.tasks)}
        for trial in study.trials(rounds=1):
            self.inputs(trial)
            self.files(trial)
            self.skill(trial)
            self.mcp_file(trial)

    def suite(self, trial: Trial) -> Suite:
        if (name := self._study.setting("suite", trial)) not in self._suites:
            try:
                path = find_suite(name, self._study.path.parent)
            except TracelensError as error:
                raise self._study.top.at("suite").error(str(error)) from None
            self._suites[name] = suite = load_suite(path)
            self.digests[f"suite {name}"] = verdict_digest(suite)
        return self._suites[name]

    @property
    def suites(self) -> list[Suite]:
        return list(self._suites.values())

    def inputs(self, trial: Trial) -> dict[str, Any]:
        """As the types that the suite declares."""
        suite = self.suite(trial)
        if missing := min(suite.inputs.keys() - trial.inputs.keys(), default=None):
            whose = f"the task '{trial.labels['task']}' lacks" if self._study.tasks else "add `tasks` that give"
            has = f"; it has {some(list(trial.inputs), 6)}" if trial.inputs else ""
            raise self._study.top.at("tasks").error(f"{whose} the input '{missing}', which the suite needs{has}")
        typed = {name: value for name, value in trial.inputs.items() if isinstance(value, str)}
        try:
            return resolve_inputs(
                suite, typed, {name: trial.inputs[name] for name in trial.inputs.keys() - typed.keys()}
            )
        except TracelensError as error:
            cause = str(error).removeprefix(f"{suite.path}: ")
            raise self._study.top.at("tasks").error(f"the task '{trial.labels['task']}': {cause}") from None

    def files(self, trial: Trial) -> list[Copy]:
        return [self._copied("files", name) for name in listed(self._study.setting("files", trial))]

    def skill(self, trial: Trial) -> Path | None:
        name = self._study.setting("skill", trial)
        return self._copied("skill", name).source if name else None

    def mcp_file(self, trial: Trial) -> Path | None:
        name = self._study.setting("mcp", trial)
        return self._copied("mcp", name).source if isinstance(name, str) else None

    def _copied(self, key: str, name: str) -> Copy:
        if (label := f"{key.removesuffix('s')} {name}") not in self._copies:
            source, place = self._study.beside(name), Path(os.path.normpath(name))
            if place.is_absolute() or place.parts[:1] in (("..",), ("~",)):
                place = Path(source.resolve().name)
            if key == "skill" and source.name == "SKILL.md":
                source = source.parent
            copy = self._scratch / f"material-{len(self._copies)}" / source.resolve().name
            try:
                copy_tree(source, copy)
                self.digests[label] = _digest_of(copy)
            except OSError as error:
                raise self._study.top.at(key).error(f"{error.filename or source}: {error.strerror or error}") from None
            self._copies[label] = Copy(copy, place)
        return self._copies[label]


def copy_tree(source: Path, target: Path) -> None:
    """Links are followed and copies can be written to, so that no trial shares a file with another."""
    if not source.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        target.chmod(source.stat().st_mode | 0o600)
        if (journal := source.with_name(f"{source.name}-wal")).exists():  # it holds a SQLite file's latest changes
            copy_tree(journal, target.with_name(f"{target.name}-wal"))
    elif not (source / STUDY_RECORD).exists():
        for path in source.iterdir():
            if path.name not in _NEVER_COPIED:
                copy_tree(path, target / path.name)
        target.mkdir(parents=True, exist_ok=True)


def _digest_of(copy: Path) -> str:
    contents = {}
    for path in filter(Path.is_file, copy.parent.rglob("*")):
        with path.open("rb") as file:
            name = path.relative_to(copy.parent).as_posix().removeprefix(copy.name)
            contents[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(contents)
