"""tracelens capture"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from tracelens.cli import options
from tracelens.cli.output import complain, print_answer
from tracelens.errors import TracelensError
from tracelens.evidence.timing import truth_age
from tracelens.runs.checker import CheckOptions
from tracelens.runs.folder.capture import Capture, Captured
from tracelens.suite.inputs import parse_pairs
from tracelens.suite.loading import load_suite
from tracelens.text import plural, printable


def command(
    context: Context,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The run folder to make.")],
    asked: Annotated[CheckOptions, options.checking("suite", "inputs", "truth", "database")],
    words: Annotated[
        list[str] | None, Argument(metavar="LOG | -- COMMAND…", help="A log, or after --, a command that prints one.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option("--label", "-l", metavar="K=V", help="A label to group runs by in reports, such as variant=short."),
    ] = None,
    otlp: Annotated[
        bool, Option("--otlp", help="Take the log from the command's OpenTelemetry exporter, on loopback.")
    ] = False,
    as_json: options.AsJson = False,
) -> int:
    """Save a log in a run folder, with its inputs, the ground truth and the database's rows, to check offline later.

    With `-- COMMAND`, run a harness and capture what it prints, or with `--otlp` the spans that it exports. Its log is
    kept however it ends.

    Exit status: 0 captured; 1 the harness failed or gave no log; 2 nothing was captured; 3 some truth or state
    could not be taken; 130 interrupted.
    """
    typed = context.meta.get("arguments", sys.argv)
    harness = typed[typed.index("--") + 1 :] if "--" in typed else []
    if len(words or []) != (len(harness) or 1):
        raise TracelensError("capture takes one log, or else a command after --")
    if otlp and not harness:
        raise TracelensError("--otlp receives the spans of a command, so it needs one after --")
    capture = Capture(out, load_suite(asked.suite or "default"), asked.evidence, parse_pairs(labels or [], "--label"))
    captured = capture.of_command(harness, otlp=otlp) if harness else capture.of_log(Path(*words or []))

    ended = captured.manifest.harness
    if captured.interrupted:
        complain("interrupted; the log so far is kept")
    elif ended and ended.status:
        complain(f"{ended.program} exited with status {ended.status}; its log is kept")
    for problem in captured.lacking + captured.notes:
        complain(problem)
    print_answer(_as_json(out, captured), [f"{out}: {_summary(captured)}"], as_json=as_json)
    failed = not captured.traces or (ended and ended.status)
    return 130 if captured.interrupted else 1 if failed else 3 if captured.lacking else 0


def _calls(captured: Captured) -> int:
    return sum(len(trace.calls) for trace in captured.traces)


def _summary(captured: Captured) -> str:
    state = captured.manifest.state
    queries = sum(query.error is None for query in state.queries) if state else 0
    parts = [
        plural(len(captured.traces), "run") if len(captured.traces) > 1 else "",
        plural(_calls(captured), "call") if captured.traces else "no trace",
        truth_age(captured.evidence),
        plural(queries, "state result") if queries else "",
    ]
    return f"captured {', '.join(filter(None, parts))}"


def _as_json(out: Path, captured: Captured) -> dict[str, object]:
    return {
        "tracelens_capture": 1,
        "run": printable(str(out)),
        "runs": len(captured.traces),
        "calls": _calls(captured) if captured.traces else None,
        "lacking": captured.lacking,
        "manifest": captured.manifest,
    }
