"""The short summary of a `check`, for a CI job's page or a pull request."""

from collections import Counter

from tracelens.render.document import Block, Cell, Document, Section, Table, Text
from tracelens.render.parts import listed, simulated_warning
from tracelens.render.story import SYMBOLS
from tracelens.render.tally import MOST_RUNS_KEPT, BatchTally
from tracelens.text import clip, plural, some

_MOST_ROOTS = 15


def check_document(tally: BatchTally, unchecked: list[str]) -> Document:
    verdict = "fail" if unchecked else tally.verdict
    outcome = ", ".join([*tally.verdict_counts(), *["some could not be checked"] * bool(unchecked)])
    opening: list[Block] = [*simulated_warning(tally.simulated, tally.runs)]
    opening.append(Text(f"{SYMBOLS[verdict]} {outcome}", verdict if verdict in ("pass", "fail") else "undecided"))
    opening += [Text(f"{remark}.") for remark in tally.remarks()]
    roots: list[list[Cell]] = [
        [pattern, f"{runs:,}", Text(clip(tally.examples[pattern][1], 240), detail=tally.examples[pattern][0])]
        for pattern, runs in tally.roots.most_common(_MOST_ROOTS)
    ]
    runs: list[list[Cell]] = [
        [run.run, *(f"{SYMBOLS[status]} {status}" for status in run.layers.values()), some(list(run.roots))]
        for run in tally.not_passed
    ]
    sections = [
        *listed("Not checked", unchecked),
        Section("Likely roots", _table(["check", "runs", "for example"], roots, len(tally.roots))),
        Section("Undecided", _table(["cause", "runs"], _causes(tally.causes), len(tally.causes))),
        Section(
            "Runs that did not pass",
            _table(
                ["run", "outcome", "state", "trajectory", "likely roots"], runs, tally.runs - tally.verdicts["pass"]
            ),
        ),
    ]
    return Document("Process check", plural(tally.runs, "run"), opening, sections)


def _causes(causes: Counter[str]) -> list[list[Cell]]:
    return [[clip(cause, 240), f"{runs:,}"] for cause, runs in causes.most_common(MOST_RUNS_KEPT)]


def _table(head: list[str], rows: list[list[Cell]], total: int) -> list[Block]:
    rest = [Text(f"… and {total - len(rows):,} more.", "muted")] if total > len(rows) else []
    return [Table(head, rows), *rest] if rows else []
