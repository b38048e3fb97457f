"""Putting to the judge the arguments that the suite marks for it."""

from tracelens.engine.checks.steps import conclude
from tracelens.results.check import Check
from tracelens.results.judging import Judge, Question, Ruling
from tracelens.suite.compare import written


def apply_judge(checks: list[Check], judge: Judge) -> None:
    """A check that has already failed on another argument is not asked about: no answer could change it."""
    asked = [
        (check, difference, Question(difference.criterion, written(difference.expected), difference.actual))
        for check in checks
        if check.status == "undecided"
        for difference in check.differences
        if difference.criterion
    ]
    if not asked:
        return
    for (check, difference, question), answer in zip(asked, judge([one[2] for one in asked]), strict=True):
        check.rulings.append(Ruling(question, answer))
        if answer.verdict == "equivalent":
            check.differences = [other for other in check.differences if other is not difference]
            check.message = f"{difference.where}: judged equivalent by {answer.by}: {answer.reason}"
        elif answer.verdict == "different":
            difference.undecided, difference.note = "", f"judged different by {answer.by}: {answer.reason}"
        else:
            difference.undecided = (
                f"{answer.by} {'is unsure' if answer.verdict else 'gave no verdict'}: {answer.reason}"
            )
        conclude(check)
