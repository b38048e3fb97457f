"""A small skill, simulated runs of it with known mistakes, and the commands run in this process."""

import json
from contextlib import redirect_stdout, suppress
from types import SimpleNamespace

from typer.testing import CliRunner

from tracelens.cli.main import app
from tracelens.errors import TracelensError

SUITE = """\
name: ledger
steps:
  - id: usage
    description: Fetch each application's usage for the month.
    for_each: [search, billing, mail]
    key: "{{ item }}"
    call: get_usage
    where: {app: "{{ item }}"}
    args: {month: nov}
  - id: stage
    call: write_rows
    needs: [usage]
  - id: readback
    call: run_query
    needs: [stage]
  - id: publish
    call: publish
    args: {note: {$regex: "November.*", $judge: names November}}
    needs: [readback]
rules:
  - id: total
    layer: outcome
    expect: "{{ '42' in answer }}"
    needs: [usage]
  - id: no_drop
    layer: state
    each: drop_table
    never: true
    critical: true
"""


def write_suite(folder, text=SUITE):
    (folder / "suite.yaml").write_text(text)
    return folder / "suite.yaml"


def write_run(path, *mistakes, text="", **fields):
    """A trace in tracelens's own format. `text` is the name of the foreign tool, or what the failed call said."""

    def call(tool, status="ok", **args):
        return {"tool": tool, "args": args, "status": status, "result": text if status == "error" else "ok"}

    month = "oct" if "month" in mistakes else "nov"
    calls = [call("get_usage", app=name, month=month) for name in ("search", "billing", "mail")]
    if "retry" in mistakes:
        calls.insert(0, call("get_usage", "error", app="search", month=month))
    if "give up" in mistakes:
        calls[0] = call("get_usage", "error", app="search", month=month)
    middle = [call("write_rows")] + [call("run_query")] * (0 if "skip" in mistakes else 1 + ("repeat" in mistakes))
    calls += reversed(middle) if "order" in mistakes else middle
    calls.append(call("publish", note="for last month" if "reworded" in mistakes else "November"))
    calls += [call(text or "browse")] * ("foreign" in mistakes) + [call("drop_table")] * ("drop" in mistakes)
    path.parent.mkdir(parents=True, exist_ok=True)
    answer = "It is 41." if "total" in mistakes else "It is 42."
    path.write_text(json.dumps({"run": path.stem, "answer": answer, "calls": calls, **fields}))
    return path


def write_runs(folder, *kinds, **fields):
    """Each kind is a count, then the mistakes of that many runs."""
    for count, *mistakes in kinds:
        for _ in range(count):
            number = len(list(folder.glob("*.json")))
            write_run(folder / f"{number:03}.json", *mistakes, **fields)
    return folder


def run(*args, **options):
    done = CliRunner().invoke(app, list(map(str, args)), **options)
    if isinstance(done.exception, TracelensError):
        return SimpleNamespace(status=2, out=done.stdout, err=f"{done.stderr}tracelens: {done.exception}\n")
    if not isinstance(done.exception, SystemExit | None):
        raise done.exception
    return SimpleNamespace(status=done.exit_code, out=done.stdout, err=done.stderr)


def json_of(*args):
    return json.loads(run(*args, "--json", "--jobs", 1).out)


def save(path, *args):
    """As `check --json > path` does."""
    with path.open("w") as file, redirect_stdout(file), suppress(TracelensError):
        app(["check", *map(str, args), "--json", "--jobs", "1"], standalone_mode=False)
    return path
