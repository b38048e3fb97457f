"""A study that has been loaded: its trials, in the order in which they run, and the settings of each."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from tracelens.errors import suggest
from tracelens.jsondata import as_text, digest, map_members
from tracelens.runs.study.schema import StudySpec
from tracelens.runs.study.tasks import Task, read_tasks
from tracelens.suite.document import Document, Location
from tracelens.suite.expressions import Unavailable
from tracelens.suite.templates import Template
from tracelens.suite.validation import validated

MOST_TRIALS = 1_000_000
_NAMES = ("labels", "inputs", "trial", "workdir")
_SAME_IN_EVERY_TRIAL = ("suite", "files", "skill", "harness", "model", "allow")
_DIFFERS_BY_TRIAL = ("env", "setup", "db", "command", "log", "prompt", "mcp")
_OF_A_HARNESS = ("harness", "prompt", "model", "skill", "mcp", "allow")
_LONGEST_PART, _LONGEST_NAME = 40, 160


class Trial(NamedTuple):
    name: str
    """The name of its run folder."""
    labels: dict[str, str]
    inputs: dict[str, Any]
    number: int
    position: int
    """Its place in the order in which the trials start, from 0."""


class Study:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.top = Location(Document(path))
        self.spec = validated(self.top, StudySpec)
        self._check_kind()
        self.matrix = {name: self._axis(name, values) for name, values in self.spec.matrix.items()}
        self.tasks = self._tasks()
        self.planned = self.spec.trials * max(1, len(self.tasks)) * prod(map(len, self.matrix.values()))
        if self.planned > MOST_TRIALS:
            raise self.top.at("trials").error(f"{self.planned:,} trials are more than the limit of {MOST_TRIALS:,}")
        written = self.spec.model_dump(include={*_SAME_IN_EVERY_TRIAL, *_DIFFERS_BY_TRIAL}, exclude_none=True)
        self._settings = {key: _compiled(value, self.top.at(key)) for key, value in written.items()}

    def _check_kind(self) -> None:
        spec = self.spec
        if spec.command:
            if extra := next((key for key in _OF_A_HARNESS if key in spec.model_fields_set), None):
                raise self.top.at(extra).error(
                    f"'{extra}' belongs to a study with a harness, and this one has a command"
                )
        elif not spec.harness and "harness" not in spec.matrix:
            raise self.top.error("a study needs a `command`, or a `harness` with a `prompt`")
        elif not spec.prompt:
            raise self.top.at("harness").error("a study with a harness needs a `prompt`")
        elif "log" in spec.model_fields_set:
            raise self.top.at("log").error("'log' belongs to a study with a command; a harness's own log is kept")

    def _axis(self, name: str, values: Any) -> list[str]:
        at = self.top.at("matrix", name)
        if name == "trial" or (name == "task" and self.spec.tasks):
            raise at.error(f"the label '{name}' is set by tracelens; choose another name")
        if not isinstance(values, list):
            return [as_text(at.as_written(values))]
        return _distinct([as_text(at.at(n).as_written(value)) for n, value in enumerate(values)], at)

    def _tasks(self) -> list[Task]:
        at, given = self.top.at("tasks"), self.spec.tasks
        if isinstance(given, str):
            tasks = read_tasks(self.beside(given))
        else:
            tasks = [
                Task(
                    as_text(n + 1 if one.name is None else at.at(n, "name").as_written(one.name)),
                    {name: at.at(n, "inputs", name).as_written(value) for name, value in one.inputs.items()},
                )
                for n, one in enumerate(given or [])
            ]
        _distinct([task.name for task in tasks], at)
        return tasks

    def mix_tasks(self) -> None:
        """Puts them in a fixed order that is as good as random, so that the first trials stand for all."""
        self.tasks.sort(key=lambda task: digest(task.name))

    def beside(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def trials(self, rounds: int | None = None) -> Iterator[Trial]:
        """Every cell has its turn at a task before any has its next, and a different cell goes first each time.

        So a change in a live service falls on all cells alike.
        """
        axes = [[(name, *named) for named in _folder_names(values).items()] for name, values in self.matrix.items()]
        cells = list(product(*axes))
        task_names, turn = _folder_names([task.name for task in self.tasks]), 0
        positions = count()
        for number in range(1, (rounds or self.spec.trials) + 1):
            for task in self.tasks or [Task("", {})]:
                for cell in cells[turn:] + cells[:turn]:
                    parts = [("task", task.name, task_names[task.name]), *cell] if self.tasks else cell
                    name = "_".join(part for _, _, part in parts) or "trial"
                    name = name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}-{digest(name)[:8]}"
                    labels = {label: value for label, value, _ in parts} | {"trial": str(number)}
                    yield Trial(f"{name}_{number:03}", labels, task.inputs, number, next(positions))
                turn = (turn + 1) % len(cells)

    def setting(self, key: str, trial: Trial, workdir: Path = Path()) -> Any:
        """A key's value for one trial, with its expressions filled in. Every scalar in it is text."""
        if key not in self._settings:
            return trial.labels.get(key) if key in ("harness", "model") and not self.spec.command else None
        scope = {"labels": trial.labels, "inputs": trial.inputs, "trial": trial.number, "workdir": str(workdir)}
        return _bound(self._settings[key], scope, trial)


def _distinct(names: list[str], at: Location) -> list[str]:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise at.error(f"'{twice[0]}' is given twice")
    return names


def _folder_names(values: list[str]) -> dict[str, str]:
    """Each value as part of a folder's name, which is safe and unlike the others even where case is ignored."""
    alike, names = Counter(value.casefold() for value in values), {}
    for value in values:
        name = re.sub(r"[^A-Za-z0-9.-]+", "-", value)[:_LONGEST_PART].strip(".-")
        is_faithful = name and name == value and alike[value.casefold()] == 1
        names[value] = name if is_faithful else f"{name}-{digest(value)[:6]}".lstrip("-")
    return names


def _compiled(value: Any, at: Location) -> Any:
    if isinstance(value, dict):
        return {key: _compiled(item, at.at(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_compiled(item, at.at(n)) for n, item in enumerate(value)]
    template = Template(as_text(at.as_written(value)), at)
    names = _NAMES[:2] if at.keys[0] in _SAME_IN_EVERY_TRIAL else _NAMES
    for name in template.names.difference(names):
        if name in _NAMES:
            raise at.error(f"'{at.keys[0]}' must be the same in every trial of a cell, so it cannot use '{name}'")
        raise at.error(f"unknown name '{name}'{suggest(name, names)}")
    return template


def _bound(value: Any, scope: dict[str, Any], trial: Trial) -> Any:
    if not isinstance(value, Template):
        return map_members(value, lambda member: _bound(member, scope, trial))
    try:
        text = as_text(value.bind(scope))
    except Unavailable as missing:
        raise value.error(f"in the trial {trial.name}: {missing}") from None
    if "\0" in text:
        raise value.error(f"in the trial {trial.name}: this holds a NUL character, which no command can take")
    return text
