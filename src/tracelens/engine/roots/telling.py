"""Completes each root's message with what its cascades show, so that one line tells what went wrong."""

from collections import defaultdict

from tracelens.engine.checks.wording import did, in_words
from tracelens.engine.places.attempts import Attempts
from tracelens.results.check import Check
from tracelens.text import plural
from tracelens.trace.model import Trace


def complete_messages(checks: list[Check], trace: Trace) -> None:
    failed = [check for check in checks if check.status == "fail"]
    under, attempts = defaultdict(list), Attempts(trace.calls)
    for check in failed:
        if check.calls and check.fold in ("in_its_place", "same_call"):
            under[check.roots[0]].append(check)
    undone = [check.message for check in failed if check.kind == "presence" and check.fold == "cut_short"]
    for root in (check for check in failed if check.is_root):
        call = trace.calls[root.calls[0]] if root.calls else None
        is_wrong_call = root.kind == "arguments" or (root.kind == "rule" and root.layer == "state")
        if call and is_wrong_call and in_words(call.tool, call.args):
            root.message = f"{did(call)}, but got it wrong: {root.message}"
        if call and root.kind == "execution" and (write := attempts.write_that_blocked(call)):
            root.message += f". The agent itself had just {did(write)} (call {write.index})"
        if stray := next((check for check in under[root.id] if check.fold == "in_its_place"), None):
            root.message += f"; instead it {did(trace.calls[stray.calls[0]])} (call {stray.calls[0]})"
        if root.kind == "completion" and undone:
            others = f" (and {plural(len(undone) - 1, 'other call')})" if undone[1:] else ""
            root.message = f"{root.message.removesuffix('.')}. The agent {undone[0]}{others}"
        # Beside wrong arguments, a rule about the final state only says again that they are wrong.
        rules = (one for one in under[root.id] if one.kind == "rule" and not (is_wrong_call and one.layer == "state"))
        if rule := next(rules, None):
            root.message += f". That also breaks the rule {rule.origin.id}: {rule.message}"
