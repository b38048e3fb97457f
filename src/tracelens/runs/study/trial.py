"""One trial: a new folder, the setup, the evidence from before, the agent, and the evidence from after."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL
from typing import IO, Any, NamedTuple

from tracelens.errors import LogError, TracelensError
from tracelens.evidence.model import Taken
from tracelens.masking import Masker
from tracelens.runs.folder.harness import logging_to, program_of, start, wait_or_end
from tracelens.runs.folder.layout import EXPORTED_LOG, PRINTED_LOG, STDERR
from tracelens.runs.folder.manifest import HarnessExit
from tracelens.runs.folder.writing import Draft, drafting
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.runs.study.harnesses import Harness, harness_for
from tracelens.runs.study.materials import Materials, copy_tree
from tracelens.runs.study.plan import Study, Trial
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import Suite
from tracelens.text import one_line
from tracelens.trace.readers import read_traces

_GRACE_SECONDS = 2
_STDERR_BYTES = 2**20
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh", ".rb")
_SQLITE_URL = re.compile(r"(?i)sqlite[\w+]*:///([^?]*).*")


class Recipe(NamedTuple):
    """How one trial is run."""

    workdir: Path
    setup: list[str] | None
    command: list[str]
    env: dict[str, str]
    database: str | None
    log: str
    harness: Harness | None


class Performer:
    def __init__(self, study: Study, materials: Materials, scratch: Path) -> None:
        """It refuses what it can before any trial starts, since trials cost time and money."""
        self._study, self._materials, self._scratch = study, materials, scratch
        self.is_aborted = False
        """Once it is set, the commands that are under way are ended, and their trials leave nothing."""
        self._gatherer = Gatherer(EvidenceOptions())
        for trial in study.trials(rounds=1):
            self._vet(trial, self.recipe(trial))

    def recipe(self, trial: Trial, workdir: Path | None = None) -> Recipe:
        workdir = workdir or self._scratch / trial.name
        setup, command, env, log = (
            self._study.setting(key, trial, workdir) for key in ("setup", "command", "env", "log")
        )
        harness = None if command else harness_for(self._study, self._materials, trial, workdir)
        command = harness.command() if harness else command
        return Recipe(workdir, setup, command, env, self._database(trial, workdir), log, harness)

    def _database(self, trial: Trial, workdir: Path) -> str | None:
        if (given := self._study.setting("db", trial, workdir)) is None:
            return None
        file = found[1] if (found := _SQLITE_URL.fullmatch(given)) else given
        return given if "://" in file else str(workdir / Path(file).expanduser())

    def shared_database(self, trial: Trial) -> str | None:
        """Its database, if that is outside its own folder."""
        database = self._database(trial, workdir := self._scratch / trial.name)
        return None if database is None or Path(database).is_relative_to(workdir) else database

    def _vet(self, trial: Trial, recipe: Recipe) -> None:
        top, spec, workdir = self._study.top, self._study.spec, recipe.workdir
        if self._materials.suite(trial).state and recipe.database is None:
            raise top.at("suite").error("the suite has state checks, so the study needs a `db`")
        for key, name in (("db", recipe.database), ("log", str(workdir / recipe.log))):
            if name and (".." in Path(name).parts or (key == "log" and not Path(name).is_relative_to(workdir))):
                raise top.at(key).error(f"'{key}' must name a file in the trial's own folder")
        # A forgotten file would otherwise look like an agent that crashes in every trial.
        places = [copy.place for copy in self._materials.files(trial)]
        program, *arguments = recipe.command
        # A later argument may name the agent's output. A script is needed wherever it stands, as in `uv run agent.py`.
        needed = [*arguments[:1], *(word for word in arguments if word.endswith(_SCRIPTS)), spec.db or ""]
        for name in [] if spec.setup else [program if "/" in program else "", *needed]:
            is_copied = any(Path(name).is_relative_to(place) for place in places)
            if not is_copied and name[:1] not in "/~" and os.path.isfile(self._study.beside(name)):
                raise top.at("files").error(f"each trial runs in a new folder, so add {name} to `files`")

    def perform(self, trial: Trial, target: Path) -> list[str]:
        """Makes the run folder, and gives its notes. A TracelensError is a fault of the study, and leaves no folder."""
        recipe, suite, inputs = self.recipe(trial), self._materials.suite(trial), self._materials.inputs(trial)
        given = EvidenceOptions(inputs, database=recipe.database)  # all of a task's inputs reach the truth script
        with self._furnished(trial, recipe), drafting(target) as draft, tempfile.TemporaryFile() as errors:
            before = self._gatherer.take(suite, inputs, given)
            _require_truth(suite, before)
            ended = self._run_agent(recipe, draft, errors)
            after = self._gatherer.take(suite, inputs, given)
            if printed := _end_of(errors, recipe):
                (draft.path / STDERR).write_text(printed, encoding="utf-8")
            draft.freeze(suite, inputs, trial.labels, after.truth, after.state, ended, before)
        return draft.notes

    @contextmanager
    def _furnished(self, trial: Trial, recipe: Recipe) -> Iterator[None]:
        recipe.workdir.mkdir()
        try:
            for source, place in self._materials.files(trial):
                copy_tree(source, recipe.workdir / place)
            if recipe.harness:
                recipe.harness.install()
            if recipe.setup:
                with tempfile.TemporaryFile() as output:
                    if failure := self._run(recipe.setup, recipe, {}, output, output).failure:
                        raise TracelensError(f"the setup of {trial.name} failed: {failure}")
            yield
        finally:
            shutil.rmtree(recipe.workdir, ignore_errors=True)

    def _run_agent(self, recipe: Recipe, draft: Draft, errors: IO[bytes]) -> HarnessExit:
        log = draft.log_file(EXPORTED_LOG if recipe.log == "otlp" else PRINTED_LOG)
        with logging_to(log, otlp=recipe.log == "otlp") as (variables, output):
            ended = self._run(recipe.command, recipe, variables, output if recipe.log == "stdout" else errors, errors)
        if recipe.harness:
            env = {**os.environ, **recipe.env}
            fullest, ended.cost_usd = recipe.harness.aftermath(log, _end_of(errors, recipe), env)
        else:
            fullest = None if recipe.log in ("stdout", "otlp") else recipe.workdir / recipe.log
        if fullest and fullest.is_file():
            if not recipe.harness:
                log.unlink()
            draft.copy_log(fullest, _side_files(fullest))
        return ended

    def _run(
        self, command: list[str], recipe: Recipe, variables: dict[str, str], output: Any, errors: IO[bytes]
    ) -> HarnessExit:
        """Whatever the command started ends with it."""
        timeout, started = self._study.spec.timeout, time.monotonic()
        env = {**os.environ, "PWD": str(recipe.workdir), **recipe.env, **variables}
        child = start(command, apart=True, cwd=recipe.workdir, env=env, stdin=DEVNULL, stdout=output, stderr=errors)
        is_late = wait_or_end(child, lambda: self.is_aborted or time.monotonic() > started + timeout, _GRACE_SECONDS)
        seconds = round(time.monotonic() - started, 3)
        child.stop()
        status = child.wait()
        if self.is_aborted:
            raise CancelledError  # such a trial says nothing about the agent
        ended = HarnessExit(program_of(command), status, False, datetime.now(UTC), seconds)
        ended.timeout = timeout if is_late else None
        if status:
            ended.complaint = one_line(_end_of(errors, recipe).rstrip().rpartition("\n")[2], 200)
        return ended


def _side_files(log: Path) -> list[str]:
    try:
        return [name for trace in read_traces(log) for name in trace.side_files]
    except LogError:  # checking the run says why
        return []


def _require_truth(suite: Suite, before: Taken) -> None:
    if suite.truth_at != "after" and before.truth and isinstance(before.truth.value, Unknown):
        hint = "" if suite.truth_at else " (if it can only be taken after a trial, set `truth_at: after` in the suite)"
        raise TracelensError(f"the trial was not started, because {before.truth.value.reason}{hint}")


def _end_of(output: IO[bytes], recipe: Recipe) -> str:
    """With credentials masked. Of a flood, only the last whole lines."""
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - _STDERR_BYTES))
    if size > _STDERR_BYTES:
        output.readline(_STDERR_BYTES // 2)
    return Masker.knowing(recipe.env, recipe.command).text(output.read().decode(errors="replace")) if size else ""
