"""A small skill, and simulated runs of it with known mistakes."""

import json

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
