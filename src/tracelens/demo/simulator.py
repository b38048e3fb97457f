"""One simulated run: the scripted agent works in the stand-in world, and the result is frozen as a run folder."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from tracelens.demo import ownership
from tracelens.demo.agent.mistakes import look_up
from tracelens.demo.agent.profiles import PROFILES
from tracelens.demo.agent.session import Committed, Session
from tracelens.demo.agent.skills import SKILLS, carry_out, prompt
from tracelens.demo.logs import claude_code, codex
from tracelens.demo.logs.transcript import Transcript, Turn
from tracelens.demo.specifications import Variant, specification
from tracelens.demo.tools.toolbox import Toolbox, fetch_with, service_client
from tracelens.demo.world.database import Database
from tracelens.demo.world.portfolio import DAY, midnight
from tracelens.demo.world.server import Services
from tracelens.errors import TracelensError
from tracelens.evidence.state.snapshot import take_snapshot
from tracelens.jsondata import digest, encode
from tracelens.runs.folder.writing import drafting
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.suite.expressions import Unknown
from tracelens.suite.inputs import resolve_inputs
from tracelens.suite.loading import load_suite

Harness = Literal["claude-code", "codex"]

_WRITERS = {"claude-code": claude_code.records, "codex": codex.records}
_SERVICE_BEHIND = {
    "list_applications": "inventory",
    "get_resource_ids": "inventory",
    "get_utilization": "prometheus",
    "get_cluster_costs": "kubecost",
    "get_cloud_costs": "cloudability",
}


class RunSpec(Struct, kw_only=True):
    """Describes one run to simulate. The same description always gives the same log, byte for byte."""

    skill: str = "revenue"
    variant: Variant = "full"
    harness: Harness = "claude-code"
    model: str = "simulated-steady"
    trial: int = 1
    seed: int = 0
    inputs: dict[str, Any] = field(
        default_factory=lambda: {"start": "2026-11-01", "end": "2026-11-30", "total": 1250000}
    )
    mistakes: tuple[str, ...] = ()
    """Names from agent.mistakes.catalogue."""

    @property
    def labels(self) -> dict[str, str]:
        cell = {"skill": self.skill, "variant": self.variant, "harness": self.harness, "model": self.model}
        return cell | {"trial": str(self.trial), "simulated": "true"}

    @property
    def name(self) -> str:
        profile = self.model.removeprefix("simulated-")
        return f"simulated-{self.skill}-{self.variant}-{self.harness}-{profile}-{self.trial:02}"


class Simulator:
    """Holds the stand-in world open, for any number of runs, one at a time."""

    def __enter__(self) -> "Simulator":
        self._suites = {skill: load_suite(skill) for skill in SKILLS}
        with ExitStack() as stack:
            self.services = stack.enter_context(Services())
            self._gatherer = Gatherer(EvidenceOptions(script_env=self.services.script_env))
            scripts = filter(None, (suite.truth_script for suite in self._suites.values()))
            self._scripts = [stack.enter_context(self._gatherer.script(path)) for path in scripts]
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="tracelens-demo-")))
            self.database = stack.enter_context(closing(Database(scratch / "finance.db", patience=0)))
            fetch = fetch_with(stack.enter_context(service_client(self.services.url)))
            # A service that is up always gives the same answer, and asking again would be most of a run's cost.
            recall = lru_cache(maxsize=4096)(fetch)
            self._toolbox = Toolbox(lambda *asked: (fetch if self.services.failures else recall)(*asked), self.database)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def warm_up(self) -> None:
        """Starts every skill's truth script now, so that they load side by side."""
        for script in self._scripts:
            script.start()

    def perform(self, spec: RunSpec) -> tuple[Transcript, list[Committed]]:
        """Runs the agent on an empty database, and leaves there what it wrote."""
        mistakes, profile = look_up(spec.skill, spec.mistakes), PROFILES[spec.model]
        inputs = resolve_inputs(self._suites[spec.skill], {}, spec.inputs)
        self.database.empty()
        agent = Session(self._toolbox, self._disrupt, inputs, mistakes, f"{spec.seed} {spec.name}", profile.batch)
        answer = carry_out(spec.skill, agent)
        chance = Random(digest(spec))
        run = Transcript(
            skill=spec.skill,
            model=spec.model,
            prompt=prompt(spec.skill, agent),
            turns=[*agent.turns, Turn(answer)],
            # In office hours, two days after the period.
            started_at=midnight(date.fromisoformat(inputs["end"])) + 2 * DAY + chance.randrange(9 * 3600, 17 * 3600),
            chance=chance,
        )
        instructions = specification(spec.skill, spec.variant)
        run.meter(instructions, profile.thinking, profile.tokens_a_second, profile.dollars_a_million)
        return run, agent.committed

    def write(self, spec: RunSpec, folder: Path) -> list[Committed]:
        """Gives the mistakes that were made: one may keep the agent from reaching another."""
        held = ownership.content_of(folder)
        run, committed = self.perform(spec)
        suite = self._suites[spec.skill]
        inputs = resolve_inputs(suite, {}, spec.inputs)
        log = "".join(encode(record) + "\n" for record in _WRITERS[spec.harness](run))
        truth = self._gatherer.live_truth(suite, inputs)
        assert truth
        if isinstance(truth.value, Unknown):
            raise TracelensError(f"{spec.name}: {truth.value.reason}")
        state = take_snapshot(self.database.url, suite.state, inputs)
        if (content := digest(log, truth.value, state.results)) != held:
            # Evidence is stamped by the run's own invented clock.
            truth = replace(truth, taken_at=run.ended_at + 2)
            state = replace(state, taken_at=run.ended_at + 3, database="the stand-in database")
            if held:
                ownership.discard(folder)
            with drafting(folder) as draft:
                draft.log_file("simulated.jsonl").write_bytes(log.encode())
                draft.freeze(suite, inputs, spec.labels, truth, state)
                ownership.mark(draft.path, content, spec.seed, [one.mistake.name for one in committed])
        return committed

    @contextmanager
    def _disrupt(self, tool: str, for_good: bool) -> Iterator[None]:
        status = HTTPStatus.SERVICE_UNAVAILABLE if for_good else HTTPStatus.TOO_MANY_REQUESTS
        with (
            self.services.failing(_SERVICE_BEHIND[tool], status) if tool in _SERVICE_BEHIND else self.database.locked()
        ):
            yield
