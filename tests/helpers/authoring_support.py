"""Drafting from, and mutating, runs that are written inline."""

import tempfile
from pathlib import Path

import yaml
from support import call, check, write_log

from tracelens.authoring.draft.drafter import GoodRun, draft_suite
from tracelens.trace.readers import read_traces


def good(*turns, **inputs):
    with tempfile.TemporaryDirectory() as folder:
        (trace,) = read_traces(write_log(Path(folder, "run.jsonl"), *turns))
    return GoodRun(trace, inputs)


def draft(*runs, **typed):
    drafted = draft_suite("draft", list(runs), typed)
    assert {evaluation.verdict for evaluation in drafted.evaluations} == {"pass"}
    return drafted.text


def steps_of(text):
    return {step["id"]: step for step in yaml.safe_load(text).get("steps", [])}


def verdict(text, *turns, **inputs):
    return check(text, *turns, inputs=inputs).verdict


def pipeline(start="2026-11-01", apps=("web-1", "db-2", "queue-3"), load=1.25):
    """List, fetch each, stage, read back, publish."""
    rows = [{"app": app, "cpu": round(load * 101 * (n + 1), 3)} for n, app in enumerate(apps)]
    return [
        call("list_apps", _result={"apps": [{"id": app} for app in apps]}),
        *(call("get_usage", app=row["app"], start=start, _result=row) for row in rows),
        call("write_rows", table="staging", rows=rows),
        call("run_query", sql=f"select * from staging where period = '{start}'", _result=rows),
        call("write_rows", table="report", total=sum(row["cpu"] for row in rows)),
    ]
