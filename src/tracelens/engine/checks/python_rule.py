"""A rule with `python`: a function of the suite's own, which yields a Failure for each mistake that it finds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_tb
from typing import Any

from tracelens.engine.checks.context import Context
from tracelens.engine.checks.deciding import settle
from tracelens.engine.checks.rules import RuleKind, calls_digest
from tracelens.groups import grouped
from tracelens.results.check import Check, Place
from tracelens.suite.expressions import Unavailable
from tracelens.suite.python_code import PythonFunction
from tracelens.suite.runview import Failure, MessageView, Run, Subject, Undecided
from tracelens.text import one_line, some

_Finding = Failure | Undecided


@dataclass(frozen=True)
class PythonRule(RuleKind):
    function: PythonFunction

    def decide(self, scope: dict[str, Any], run: Context) -> list[Check]:
        by_place = grouped(self._findings(run), lambda finding: _place(finding.at))
        if run.gap:  # the missing part may hold more mistakes
            by_place[None].append(Undecided(run.gap))
        return [self._check(place, found, run) for place, found in by_place.items()] or [self.new_check()]

    def _findings(self, run: Context) -> Iterator[_Finding]:
        """What it yielded before it crashed still stands."""
        try:
            given = self.function.resolve()(Run(run.facts, run.scope["inputs"], run.scope["truth"]))
            is_many = isinstance(given, Iterable) and not isinstance(given, str)
            for finding in given if is_many else [] if given is None else [given]:
                _require_finding(finding)
                yield finding
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, Unavailable) else f"{type(error).__name__}: {error}"
            yield Undecided(f"{self._line_of(error)}: {cause.removesuffix(': ')}", getattr(error, "at", None))

    def _line_of(self, error: BaseException) -> str:
        """The last line of the suite's own files that the error passed through."""
        lines = [(Path(frame.f_code.co_filename), line) for frame, line in walk_tb(error.__traceback__)]
        own = [f"{path.name}:{line}" for path, line in lines if path in self.function.modules.files]
        return own[-1] if own else f"{self.function.path.name}:{self.function.name}"

    def _check(self, place: Place | None, findings: list[_Finding], run: Context) -> Check:
        if place and place.call is not None:
            check = self.new_check(place.call, place.call)
        else:  # a call and a message may have the same index, so a message's key is marked
            check = self.new_check(place and f"m{place.message}")
        failures = [finding for finding in findings if isinstance(finding, Failure)]
        if not failures:
            return settle(check, "undecided", one_line(str(findings[0]), 400))
        messages = list(dict.fromkeys(one_line(failure.message, 400) for failure in failures))
        if _may_be_explained(place, run):
            return settle(check, "undecided", f"{messages[0]}; but {run.gap}")
        check.calls = list(dict.fromkeys([*check.calls, *(call.index for one in failures for call in one.evidence)]))
        check.place, check.expected["found"] = place, messages
        if place is None:
            check.expected["of run"] = [run.shared(calls_digest), run.trace.answer]
        elif place.message is not None:
            check.expected["said"] = run.trace.messages[place.message].text
        return settle(check, "fail", some(messages, separator="; "))


def _require_finding(finding: object) -> None:
    if not isinstance(finding, _Finding):
        raise TypeError(f"a check yields tracelens.Failure(message, at=…) for each mistake, and not {finding!r}")
    if isinstance(finding, Failure):
        if not isinstance(finding.message, str):
            raise TypeError(f"a Failure's message is text, and not {finding.message!r}")
        if any(not isinstance(call, Subject) or isinstance(call, MessageView) for call in finding.evidence):
            raise TypeError("a Failure's evidence is a list of calls from run.calls")
    if not isinstance(finding.at, Subject | None):
        raise TypeError(f"at takes one of run.calls or run.messages, and not {finding.at!r}")


def _place(subject: object) -> Place | None:
    if isinstance(subject, MessageView):
        return Place(message=subject.index)
    return Place(call=subject.index) if isinstance(subject, Subject) else None


def _may_be_explained(place: Place | None, run: Context) -> bool:
    """Whether the log lacks a part that came before the failure, and that might have shown it to be none."""
    if place is None:
        return bool(run.gap)
    return any(not gap.at_end and gap.tick < place.moment(run.trace)[0] for gap in run.trace.gaps)
