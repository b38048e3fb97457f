"""The checks of tau-retail that a step's `args` or a short expression cannot say."""

from collections.abc import Iterator, Mapping
from typing import Any

from tracelens import Failure, Run

Arguments = Mapping[str, Any]


def item_changes(run: Run) -> Iterator[Failure]:
    return _replacements_differ(run, "modify_pending_order_items")


def exchanged_items_stay_paired(run: Run) -> Iterator[Failure]:
    return _replacements_differ(run, "exchange_delivered_order_items")


def last_item_change(run: Run) -> Iterator[Failure]:
    for call, wanted in _with_reference(run, "modify_pending_order_items"):
        listed, due = call.args["new_item_ids"], wanted["new_item_ids"]
        if _replacements(call.args) != _replacements(wanted) or listed == due:
            continue
        prices = [item["price"] for item in call.result.get("items", []) if item["item_id"] in listed]
        shows_the_fault = len(prices) > 1 and len(set(prices)) == 1
        if shows_the_fault and (len(listed), listed[-1]) != (len(due), due[-1]):
            yield Failure(
                f"new_item_ids: expected {', '.join(due)}, with the same one last; got {', '.join(listed)}", call
            )


def last_address_stands(run: Run) -> Iterator[Failure]:
    due = [action["args"] for action in run.inputs["actions"] if _sets_address(action["tool"])]
    done = [call.args for call in run.calls if call.status == "ok" and _sets_address(call.tool)]
    expected = _last_of_each(due)
    if len(expected) < len(due) and _last_of_each(done) != expected:
        yield Failure("the address that was set last is not the one that the task sets last")


def _with_reference(run: Run, tool: str) -> Iterator[tuple[Any, Arguments]]:
    """Each successful call to the tool, with the arguments of the reference's call for the same order."""
    reference = {one["args"]["order_id"]: one["args"] for one in run.inputs["actions"] if one["tool"] == tool}
    for call in run.calls:
        if call.tool == tool and call.status == "ok" and call.args["order_id"] in reference:
            yield call, reference[call.args["order_id"]]


def _replacements(args: Arguments) -> list[str]:
    """Each as "old → new", sorted. An item that replaces itself changes nothing, and is left out."""
    pairs = zip(args["item_ids"], args["new_item_ids"], strict=False)
    return sorted(f"{old} → {new}" for old, new in pairs if old != new)


def _replacements_differ(run: Run, tool: str) -> Iterator[Failure]:
    for call, wanted in _with_reference(run, tool):
        expected, made = _replacements(wanted), _replacements(call.args)
        if made != expected:
            lacking = [one for one in expected if one not in made] or expected
            wrong = [one for one in made if one not in expected] or made or ["no change"]
            yield Failure(f"item_ids → new_item_ids: expected {', '.join(lacking)}, got {', '.join(wrong)}", call)


def _sets_address(tool: str) -> bool:
    return tool.startswith("modify_") and tool.endswith("_address")


def _last_of_each(addresses: list[Arguments]) -> dict[str | None, Arguments]:
    """By order. The customer's own address has no order_id."""
    return {args.get("order_id"): args for args in addresses}
