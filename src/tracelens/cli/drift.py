"""tracelens drift"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from tracelens.analysis.figures import is_simulated
from tracelens.cli import options
from tracelens.cli.output import complain, print_answer
from tracelens.errors import TracelensError
from tracelens.evidence.timing import seconds_after_run, truth_age
from tracelens.render.tables import table
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.drift import Drift, NoFreshTruth, Touch, drift_of
from tracelens.runs.sources import find_sources, load_runs
from tracelens.runs.unchecked import Unchecked, UncheckedByCause
from tracelens.suite.compare import ABSENT, describe
from tracelens.text import and_more, one_line, plural

_SHOWN = 20


def command(
    paths: Annotated[list[Path], Argument(metavar="PATH…", help="Run folders, or folders of them.")],
    asked: Annotated[CheckOptions, options.checking("suite", "inputs", "truth")],
    as_json: options.AsJson = False,
) -> int:
    """Run the truth script again for a captured run, and list the values that changed and the checks they affect.

    The run folder is not changed. Exit status: 0 nothing changed; 1 something did; 2 the two could not be compared.
    """
    checker = Checker(asked)
    checker.suite()
    statuses, causes, needs_stand_ins = [], UncheckedByCause(), False
    for source in find_sources(paths):
        try:
            for run in load_runs(source) if source.named or source.path.is_dir() else []:
                drift = drift_of(run, checker)
                statuses.append(1 if drift.moves else 0)
                print_answer(_as_json(run.trace.run, drift), _lines(run.trace.run, drift), as_json=as_json)
        except TracelensError as error:
            if causes.add(Unchecked(str(error).removeprefix(f"{source.path}: "), str(source.path))):
                complain(Unchecked(str(error), str(source.path)))
            statuses.append(2)
            needs_stand_ins |= isinstance(error, NoFreshTruth) and is_simulated(run.labels)
    if repeats := causes.repeats():
        complain(f"the same goes for {plural(repeats, 'more run folder')}")
    if needs_stand_ins:
        command = f"tracelens demo drift {shlex.join(map(str, paths))}"
        complain(f"a simulated run's truth comes from the demo's stand-in services; `{command}` starts them")
    if not statuses:
        raise TracelensError(f"{', '.join(map(str, paths))}: no run folder here; `tracelens capture` makes one")
    return max(statuses)


def _lines(run: str, drift: Drift) -> Iterator[str]:
    age = f" ({age})" if (age := truth_age(drift.frozen)) else ""
    if not drift.verdicts:
        yield f"{run}: nothing has moved{age}"
        return
    yield f"{run}: {plural(len(drift.moves), 'value')} moved, touching {plural(len(drift.touches), 'check')}{age}"
    yield from _table("Values", [(move.where, f"{describe(move.was)} → {describe(move.now)}") for move in drift.moves])
    yield from _table("Checks", [(touch.id, _change(touch)) for touch in drift.touches])
    was, now = drift.verdicts
    yield f"  Verdict: still {was}" if was == now else f"  Verdict: {was} as captured, {now} against today's truth"


def _table(title: str, rows: list[tuple[str, str]]) -> Iterator[str]:
    shown = [(one_line(name), change) for name, change in rows[:_SHOWN]]
    if shown:
        yield f"  {title}"
        yield from table(shown, indent="    ")
    yield from (f"    {line}" for line in and_more(len(rows) - _SHOWN, option="--json"))


def _change(touch: Touch) -> str:
    return f"still {touch.was}" if touch.was == touch.now else f"{touch.was or 'no check'} → {touch.now or 'no check'}"


def _as_json(run: str, drift: Drift) -> dict[str, Any]:
    def present(**fields: Any) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value is not ABSENT}

    return {
        "tracelens_drift": 1,
        "run": run,
        "seconds_after_run": {"was": seconds_after_run(drift.frozen), "now": seconds_after_run(drift.fresh)},
        "moved": [present(path=move.where, was=move.was, now=move.now) for move in drift.moves],
        "checks": drift.touches,
        "verdict": drift.verdicts and dict(zip(("was", "now"), drift.verdicts, strict=True)),
    }
