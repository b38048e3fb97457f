"""The checker that every front end uses."""

from tracelens.evaluate.checker import Checker, CheckOptions


def make_checker(options: CheckOptions) -> Checker:
    return Checker(options)
