"""An evaluation as the JSON that `tracelens check --json` prints."""

from typing import Any

from tracelens.evaluate.result import Check, Evaluation

VERSION = 1


def check_json(check: Check) -> dict[str, Any]:
    line: dict[str, Any] = {
        "id": check.id,
        "kind": check.kind,
        "layer": check.origin.layer,
        "status": check.status,
        "message": check.message,
        "calls": check.calls,
        "roots": check.roots,
    }
    if check.origin.critical:
        line["critical"] = True
    if check.recovered:
        line["recovered"] = True
    if check.rulings:
        line["judged"] = [ruling.answer for ruling in check.rulings]
    return line


def evaluation_json(evaluation: Evaluation) -> dict[str, Any]:
    trace = evaluation.trace
    return {
        "tracelens_result": VERSION,
        "run": trace.run,
        "key": trace.key,
        "suite": evaluation.suite.name,
        "labels": evaluation.labels,
        "verdict": evaluation.verdict,
        "layers": evaluation.layers,
        "roots": [root.id for root in evaluation.roots],
        "incomplete": [gap.reason for gap in trace.gaps],
        "usage": trace.usage,
        "duration": trace.duration,
        "checks": [check_json(check) for check in evaluation.checks],
    }
