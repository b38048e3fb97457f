"""Real runs that left the right state, each changed in one write so that it would leave another."""

import re

import pytest
from msgspec.structs import replace

from tracelens.engine.engine import evaluate
from tracelens.evidence.model import Evidence
from tracelens.suite.loading import load_suite
from tracelens.trace.readers import read_traces

WRITES = re.compile("(cancel|modify|exchange|return|book|update|send)_")
RECORDS = ("order_id", "reservation_id", "user_id")
OTHER_TOOL = {
    "return_delivered_order_items": "exchange_delivered_order_items",
    "exchange_delivered_order_items": "return_delivered_order_items",
    "modify_pending_order_items": "cancel_pending_order",
    "update_reservation_flights": "cancel_reservation",
}
EVERY = 3  # of the runs, to keep the test quick


def altered(value):
    """The value with each of its leaves changed in turn, and each list shortened."""
    if isinstance(value, dict):
        stored = value.keys() & {"flight_number", "date"} or value.keys()
        yield from (value | {name: other} for name in sorted(stored) for other in altered(value[name]))
    elif isinstance(value, list) and value:
        yield value[1:]
        yield from ([*value[:n], other, *value[n + 1 :]] for n, item in enumerate(value) for other in altered(item))
    elif not isinstance(value, list):
        yield value + ("9" if isinstance(value, str) else 1)


def variations(write):
    """Each is a name and the calls that take the write's place."""
    record = next(name for name in RECORDS if name in write.args)
    elsewhere = replace(write, args=write.args | {record: "another"})
    yield "missing", []
    yield "refused", [replace(write, status="error", text="Error: not now")]
    yield "repeated", [write, write]
    yield "extra", [write, elsewhere]
    yield "wrong record", [elsewhere]
    if write.tool in OTHER_TOOL:
        yield "wrong tool", [replace(write, tool=OTHER_TOOL[write.tool])]
    unstored = {record, "payment_id"} if write.args.get("nonfree_baggages") == 0 else {record}
    for name in sorted(write.args.keys() - unstored):
        yield from (("altered", [replace(write, args=write.args | {name: one})]) for one in altered(write.args[name]))
    if len(set(new := write.args.get("new_item_ids", []))) > 1 and len(set(write.args["item_ids"])) == len(new):
        yield "crossed", [replace(write, args=write.args | {"new_item_ids": [*new[1:], new[0]]})]


def with_calls(trace, at, calls):
    calls = [*trace.calls[:at], *calls, *trace.calls[at + 1 :]]
    return replace(trace, calls=[replace(call, index=n) for n, call in enumerate(calls)])


@pytest.mark.parametrize("domain", ["retail", "airline"])
def test_a_changed_write_fails_the_state_with_one_root(outside_data, domain):
    suite, tried = load_suite(f"tau-{domain}"), set()
    traces = [trace for path in sorted(outside_data.glob(f"tau/tau[12]/{domain}-*")) for trace in read_traces(path)]
    for trace in [trace for trace in traces if trace.inputs["actions"]][::EVERY]:
        evidence = Evidence(inputs=trace.inputs)
        if evaluate(trace, suite, evidence).verdict != "pass" or any(call.status != "ok" for call in trace.calls):
            continue
        for write in (call for call in trace.calls if call.status == "ok" and WRITES.match(call.tool)):
            for name, calls in variations(write):
                evaluation = evaluate(with_calls(trace, write.index, calls), suite, evidence)
                found = (trace.run, write.tool, name, [root.id for root in evaluation.roots])
                assert evaluation.layers["state"] == "fail", found
                assert len(evaluation.roots) == 1, found
                tried.add(name)
    assert {"missing", "wrong record", "wrong tool", "altered"} <= tried
