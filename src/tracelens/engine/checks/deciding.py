"""The ways in which a check is given its status and its message."""

from tracelens.engine.checks.wording import numbered
from tracelens.results.check import Check, Status
from tracelens.text import some
from tracelens.trace.model import Call


def settle(check: Check, status: Status, message: str) -> Check:
    check.status, check.message = status, message
    return check


def conclude(check: Check) -> None:
    """Goes by the check's differences. One certain difference outweighs any doubt."""
    certain = [difference for difference in check.differences if not difference.undecided]
    check.status = "fail" if certain else "undecided" if check.differences else "pass"
    if check.differences:
        check.message = some(certain or check.differences, separator="; ")


def blame(check: Check, calls: list[Call], about_first: str) -> None:
    more = f"; likewise {numbered(calls[1:])}" if calls[1:] else ""
    check.calls = [call.index for call in calls]
    settle(check, "fail", f"{about_first} (call {calls[0].index}{more})")


def hold_back(check: Check, doubt: str) -> None:
    """An incomplete log can prove that an extra call was made, but not that none was."""
    if check.status == "pass" and doubt:
        settle(check, "undecided", doubt)
