"""Putting to the judge the arguments and the rules that the suite marks for it."""

from typing import Any

from msgspec import to_builtins

from tracelens.engine.checks.rules import fail, settle
from tracelens.engine.checks.steps import conclude
from tracelens.results.check import Check
from tracelens.results.judging import Judge, Question, Ruling
from tracelens.suite.compare import Difference, written
from tracelens.suite.expressions import Unavailable
from tracelens.suite.model import Rule
from tracelens.text import show


def leave_to_judge(check: Check, rule: Rule, scope: dict[str, Any], subject: str = "") -> None:
    """If the rule has a `judge` and all else about it holds, the check is undecided until the judge has answered."""
    if rule.about is None or rule.spec.judge is None or check.status != "pass":
        return
    try:
        about = to_builtins(rule.about.bind(scope))
    except Unavailable as missing:
        settle(check, "undecided", str(missing))
        return
    except TypeError:
        raise rule.about.error(
            "about must give data, such as call.args or message.text, and not a whole call"
        ) from None
    criterion = rule.spec.judge.criterion
    fail(check, rule, scope, f"expected that {criterion.strip().rstrip('.')}{subject and ','}{subject}")
    needs = f"needs a judge for {show(criterion)}; pass --judge MODEL"
    check.differences = [Difference((), None, about, note=check.message, undecided=needs, criterion=criterion)]
    conclude(check)


def apply_judge(checks: list[Check], judge: Judge) -> None:
    """A check that has already failed on another argument is not asked about: no answer could change it."""
    asked = [
        (check, one, Question(one.criterion, written(one.expected), one.actual, check.kind == "rule"))
        for check in checks
        if check.status == "undecided"
        for one in check.differences
        if one.criterion
    ]
    if not asked:
        return
    for (check, difference, question), answer in zip(asked, judge([one[2] for one in asked]), strict=True):
        check.rulings = [*check.rulings, Ruling(question, answer)]
        if answer.verdict == "equivalent":
            check.differences = [other for other in check.differences if other is not difference]
            finding = "judged to hold" if check.kind == "rule" else f"{difference.where}: judged equivalent"
            check.message = f"{finding} by {answer.by}: {answer.reason}"
        elif answer.verdict == "different":
            finding = f"{difference.note}; judged not to hold" if check.kind == "rule" else "judged different"
            difference.undecided, difference.note = "", f"{finding} by {answer.by}: {answer.reason}"
        else:
            difference.undecided = (
                f"{answer.by} {'is unsure' if answer.verdict else 'gave no verdict'}: {answer.reason}"
            )
        conclude(check)
