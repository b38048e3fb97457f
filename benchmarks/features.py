"""Each feature of the suite language on a synthetic run, and on one ten times as long."""

import json
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from measure import TRACELENS, Bench, Table
from workloads import Made, as_chat

Messages = list[dict[str, Any]]

_PAID_ONCE = """
from tracelens import Failure

def paid_once(run):
    seen = set()
    for call in run.calls:
        if call.args["order"] in seen:
            yield Failure("paid twice", at=call)
        seen.add(call.args["order"])
"""


class Case(NamedTuple):
    suite: str
    messages: Messages
    items: list[Any] | None = None
    """What the suite sees as truth.items."""
    exit_status: int = 0


def _payments(size: int) -> list[Made]:
    calls = [("pay", {"order": f"#W{1_000_000 + n}", "amount": 10 + n}) for n in range(size)]
    return random.Random(2).sample(calls, size)


def _dialogue(size: int, said: Callable[[int], str] = lambda n: "It is paid.") -> Messages:
    """Each payment is asked for, proposed, agreed to, made and reported."""
    messages: Messages = []
    for n, (tool, args) in enumerate(_payments(size)):
        _, *call, _ = as_chat([(tool, args)], first_id=n)
        messages += [
            {"role": "user", "content": f"Please pay order {args['order']}."},
            {"role": "assistant", "content": f"I will pay ${args['amount']} for order {args['order']}. Shall I go on?"},
            {"role": "user", "content": "Yes."},
            *call,
            {"role": "assistant", "content": said(n)},
        ]
    return messages


def _copies(args: str, item: Callable[[int], Any], made: Callable[[int], dict[str, Any]]) -> Callable[[int], Case]:
    suite = f"steps: [{{id: step, for_each: '{{{{ truth.items }}}}', call: find, args: {args}}}]"

    def case(size: int) -> Case:
        calls = [("find", made(n)) for n in random.Random(3).sample(range(size), size)]
        return Case(suite, as_chat(calls), [item(n) for n in range(size)])

    return case


def _rule(rule: str) -> Callable[[int], Case]:
    suite = f"tools: {{allow: [pay]}}\nrules: [{{id: rule, {rule}}}]"
    return lambda size: Case(suite, _dialogue(size))


def _wrong_amounts(size: int) -> Case:
    suite = """steps:
      - {id: pay, for_each: "{{ truth.items }}", key: "{{ item.order }}", call: pay,
         where: {order: "{{ item.order }}"}, args: {amount: "{{ item.amount }}"}}"""
    items = [args | {"amount": args["amount"] + (n % 10 == 0)} for n, (_, args) in enumerate(_payments(size))]
    return Case(suite, _dialogue(size), items, 1)


def _credentials(size: int) -> Case:
    calls = [("pay", {"order": n, "access_token": f"tok{random.Random(n).getrandbits(96):x}"}) for n in range(size)]
    return Case(
        "rules: [{id: rule, each: pay, never: true, message: 'paid with {{ call.args }}'}]", as_chat(calls), None, 1
    )


def _coding(size: int) -> Case:
    """Reading, editing and testing in turn. Every other test run fails, and the last passes."""
    turns = (
        lambda n: ("bash", {"command": f"cd src && grep -n 'def f{n}' module_{n % 97}.py | head"}),
        lambda n: ("write_file", {"path": f"src/module_{n % 97}.py", "content": f"def f{n}():\n    return {n}\n"}),
        lambda n: ("bash", {"command": f"git diff --stat HEAD~{n}"}),
        lambda n: ("bash", {"command": f"python -m pytest -q tests/test_{n % 97}.py"}),
    )
    ran = {3: "1 failed, 7 passed in 0.31s", 7: "8 passed in 0.29s"}
    messages = as_chat([turns[n % 4](n) for n in range(size)], lambda n: ran.get(n % 8, f"line {n}"))
    return Case("extends: default", [*messages, {"role": "assistant", "content": "All tests pass."}])


CASES: dict[str, Callable[[int], Case]] = {
    "copies told apart by `$regex`": _copies(
        "{path: {$regex: '{{ item }}'}}",
        lambda n: rf"^reports/r{n}\.(csv|json)$",
        lambda n: {"path": f"reports/r{n}.csv"},
    ),
    "by `$contains`": _copies(
        "{text: {$contains: '{{ item }}'}}", lambda n: f"ticket {n};", lambda n: {"text": f"About ticket {n}; thanks."}
    ),
    "by booleans": _copies("'{{ item }}'", *[lambda n: {f"flag_{bit}": bool(n >> bit & 1) for bit in range(14)}] * 2),
    "by the names of their arguments": _copies(
        "'{{ item }}'", lambda n: {f"field_{n}": 1}, lambda n: {f"field_{n}": 1, "x": 0}
    ),
    "a rule on each message": _rule("each_message: agent, expect: \"{{ message.text is not matching('guarantee') }}\""),
    "a rule that reads `message.calls`": _rule(
        "each_message: agent, when: \"{{ message.text is matching('paid') }}\", "
        "expect: \"{{ message.calls | selectattr('tool', 'eq', 'pay') }}\""
    ),
    "`stating`, for each call": _rule("each: pay, expect: '{{ call.agent_text is stating(call.args.amount) }}'"),
    "a Python check": _rule("python: 'checks.py:paid_once'"),
    "a warning on every call": _rule("each: pay, never: true, severity: warn"),
    "places in a conversation, a tenth of its calls wrong": _wrong_amounts,
    "masking a credential in every flag": _credentials,
    "the default suite on a coding run": _coding,
}


def features(bench: Bench) -> Table:
    yield "`check --json`", "1,000 calls", "10,000 calls", "Time"
    for name, make in CASES.items():
        small, large = (bench.once(*_command(bench, make(size))) for size in (1_000, 10_000))
        yield name, small, large, f"×{large.seconds / small.seconds:.1f}"


def _command(bench: Bench, case: Case) -> tuple[list[Any], int]:
    files = {
        "feature.json": json.dumps(case.messages),
        "feature.yaml": case.suite,
        "items.json": json.dumps({"items": case.items}),
        "checks.py": _PAID_ONCE,
    }
    for name, text in files.items():
        (bench.scratch / name).write_text(text)
    truth = ["--truth", "items.json"] if case.items else []
    return [TRACELENS, "check", "feature.json", "-s", "feature.yaml", *truth, "--json"], case.exit_status
