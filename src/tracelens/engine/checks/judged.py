"""Putting to the judge the arguments and the rules that the suite marks for it."""

from tracelens.engine.checks.deciding import conclude
from tracelens.results.check import Check
from tracelens.results.judging import Judge, Question, Ruling
from tracelens.suite.compare import written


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
            finding = "is unsure" if answer.verdict else "gave no verdict"
            difference.undecided = f"{answer.by} {finding}: {answer.reason}"
        conclude(check)
