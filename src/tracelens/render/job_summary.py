"""The short summary of a `check`, for a CI job's page or a pull request."""

from collections.abc import Sequence

from tracelens.render.document import Block, Cell, Document, Sections, Table, Text
from tracelens.render.parts import listed, simulated_warning
from tracelens.render.styled import STATUS
from tracelens.render.tally import MOST_RUNS_KEPT, BatchTally
from tracelens.results.check import LAYERS
from tracelens.text import and_more, clip, plural, some

_MOST_ROOTS = 15


def check_document(tally: BatchTally, unchecked: list[str]) -> Document:
    verdict = "fail" if unchecked else tally.verdict
    outcome = ", ".join([*tally.verdict_counts().values(), *["some could not be checked"] * bool(unchecked)])
    opening = simulated_warning(tally.simulated, tally.runs)
    opening.append(Text(f"{STATUS[verdict][0]} {outcome}", verdict if verdict in ("pass", "fail") else "undecided"))
    opening += [Text(f"{remark}.") for remark in tally.remarks()]
    roots = [
        (pattern, runs, Text(clip(tally.examples[pattern][1], 240), detail=tally.examples[pattern][0]))
        for pattern, runs in tally.roots.most_common(_MOST_ROOTS)
    ]
    causes = [(clip(cause, 240), runs) for cause, runs in tally.causes.most_common(MOST_RUNS_KEPT)]
    runs = [
        [run.run, *(f"{STATUS[status][0]} {status}" for status in run.layers.values()), some(list(run.roots))]
        for run in tally.not_passed
    ]
    sections: Sections = {
        "Not checked": listed(unchecked),
        "Likely roots": _table(["check", "runs", "for example"], roots, len(tally.roots)),
        "Undecided": _table(["cause", "runs"], causes, len(tally.causes)),
        "Runs that did not pass": _table(["run", *LAYERS, "likely roots"], runs, tally.runs - tally.verdicts["pass"]),
    }
    return Document("Process check", plural(tally.runs, "run"), opening, sections)


def _table(head: list[str], rows: Sequence[Sequence[Cell]], total: int) -> list[Block]:
    rest = [Text(line, "muted") for line in and_more(total - len(rows))]
    return [Table(head, rows), *rest] if rows else []
