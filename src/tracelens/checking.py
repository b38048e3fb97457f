"""Puts together the checker that a front end was asked for, with its judge if there is one."""

from tracelens.runs.checker import Checker, CheckOptions


def make_checker(options: CheckOptions) -> Checker:
    """Without a judge it touches no store, and imports neither the database library nor the SDK."""
    if not options.judge:
        return Checker(options)
    from tracelens.judge.checker import JudgingChecker

    return JudgingChecker(options)
