"""A mutation report, for people and as JSON."""

import textwrap
from collections.abc import Iterator
from typing import Any

from tracelens.authoring.mutate.changes import FAULTS, HARMLESS, STRUCTURAL, Kind
from tracelens.authoring.mutate.trial import CAVEAT, Outcome, Report, Trial
from tracelens.groups import grouped
from tracelens.render.tables import table
from tracelens.results.check import CheckId
from tracelens.text import and_more, one_line, plural, some

VERSION = 1

_KINDS: dict[Kind, tuple[str, str]] = {
    "drop": ("drop a call", "give the call a step, or raise its step's count"),
    "repeat": ("repeat a call", "give the step's count a max"),
    "move": ("move a call too early", "link the two steps with needs or after"),
    "retarget": ("aim at another entity", "name the argument in the step's where or args"),
    "branch": ("take the wrong branch", "say with `when` which items each of the two steps is for"),
    "fail": ("make a call fail", "give the call a step of its own"),
    "foreign": ("add a foreign tool", "list the tools in tools.allow, with no glob that takes in every tool"),
    "argument": ("change an argument", "name the argument in the step's args, or tighten its matcher"),
    "reorder": ("reorder independent calls", "remove the link if the order does not matter"),
    "retry": ("fail once, then retry", "give the rule `status: ok`, or the step `failed: ignore`"),
    "housekeeping": ("add housekeeping", "check housekeeping only where it matters"),
}
"""Each kind's name, and what to try if the suite gets it wrong."""
_SECTIONS: dict[Outcome, str] = {
    "missed": "Missed",
    "wrong_root": "Caught, but not under the one right root",
    "flagged": "Harmless, but flagged",
    "undecided": "Undecided: neither passed nor failed",
}
_SHOWN = 15


def report_json(report: Report) -> dict[str, Any]:
    def summary(kinds: tuple[Kind, ...]) -> dict[str, int]:
        (caught, planted), tally = report.caught(kinds), report.tally(kinds)
        return {"planted": planted, "caught": caught} | {name: tally[name] for name in _SECTIONS if name != "flagged"}

    harmless = report.tally(HARMLESS)
    return {
        "tracelens_mutation": VERSION,
        "run": report.run,
        "suite": report.suite,
        "seed": report.seed,
        "possible": report.possible,
        "faults": summary(FAULTS),
        "structural": summary(STRUCTURAL),
        "harmless": {"made": harmless.total(), "flagged": harmless["flagged"]},
        "not_faults": report.no_faults,
        "caveat": CAVEAT,
        "changes": report.trials,
    }


def report_lines(report: Report) -> Iterator[str]:
    tried = f"{len(report.trials):,} of " if len(report.trials) < report.possible else ""
    yield f"{report.run} against {report.suite}: {tried}{plural(report.possible, 'change')}, seed {report.seed}"
    yield ""
    faults: list[tuple[object, ...]] = [("Fault", "planted", "caught", "wrong root", "undecided", "missed")]
    for kind in FAULTS:
        tally, (caught, planted) = report.tally([kind]), report.caught([kind])
        faults.append((_KINDS[kind][0], planted, caught, tally["wrong_root"], tally["undecided"], tally["missed"]))
    harmless = [(_KINDS[kind][0], report.tally([kind]).total(), report.tally([kind])["flagged"]) for kind in HARMLESS]
    yield from table(faults, range(1, 6))
    yield ""
    yield from table([("Harmless change", "made", "flagged"), *harmless], (1, 2))
    for outcome, title in _SECTIONS.items():
        yield from _findings(report, outcome, "", title)
    if report.no_faults:
        yield from ("", "Not planted, since they would be no fault")
        yield from (f"  {count:,} × {reason}" for reason, count in sorted(report.no_faults.items()))
    yield ""
    structural, arguments = _share(*report.caught()), _share(*report.caught(["argument"]))
    yield f"Caught {structural} structural faults and {arguments} changed arguments."
    yield from textwrap.wrap(CAVEAT, 100)


def summary_lines(report: Report) -> Iterator[str]:
    """What a draft's author most needs to know: how many planted faults it caught, and which it passed."""
    (caught, planted), run = report.caught(FAULTS), one_line(report.run, 200)
    sample = f" They are a sample of {report.possible:,} possible faults." if planted < report.possible else ""
    yield f"It catches {caught:,} of the {plural(planted, 'fault')} that were planted in {run}.{sample}"
    yield from _findings(report, "missed", "It misses these:")
    yield from _findings(report, "undecided", "It leaves these undecided:")


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({100 * part // whole}%)" if whole else "")


def _subject(trial: Trial) -> object:
    """The same finding in many copies of a step, or in many calls to a tool that has no step, is one entry."""
    subject = CheckId.parse(trial.step).entry if trial.step else trial.change.partition(", ")[2].partition("(")[0]
    return trial.kind, trial.kind != "foreign" and subject, trial.argument


def _findings(report: Report, outcome: Outcome, *heading: str) -> Iterator[str]:
    alike = grouped((trial for trial in report.trials if trial.outcome == outcome), _subject)
    yield from heading if alike else ()
    for first, *rest in list(alike.values())[:_SHOWN]:
        step = f"{first.step}: " if first.step and first.kind != "foreign" else ""
        yield f"  {step}{one_line(first.change, 240)}" + (f" (and {len(rest):,} like it)" if rest else "")
        if first.message:
            yield f"    {some(first.roots) or 'undecided'}: {one_line(first.message, 200)}"
        if outcome in ("missed", "flagged"):
            yield f"    try: {_KINDS[first.kind][1]}"
    yield from (f"  {line}" for line in and_more(len(alike) - _SHOWN, option="mutate --json"))
