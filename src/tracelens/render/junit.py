"""JUnit XML: a test suite for each run, with its likely roots as failures and their cascades in the text."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tracelens.render.story import Limits, tell_root
from tracelens.render.styled import to_text
from tracelens.results.check import Check
from tracelens.results.result import RunResult
from tracelens.text import printable

VERSION = 1
_TOTALS = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
_CASCADES_LISTED = 200


class JUnitSuite(NamedTuple):
    xml: str
    totals: dict[str, int]


def run_suite(result: RunResult) -> JUnitSuite:
    """Checks that did not fail are listed by pattern, whose name stays the same from one build to the next."""
    run = result.trace.run
    suite = Element("testsuite", name=printable(run))
    properties = SubElement(suite, "properties")
    about: dict[str, str] = {"suite": result.suite.name, **result.layers, **result.labels}  # type: ignore[dict-item]
    for name, value in about.items():
        _add(properties, "property", name=name, value=value)
    for group in result.groups:
        first = group.roots[0]
        limits = Limits(None, None if len(group.roots) + len(group.cascades) <= _CASCADES_LISTED else 20)
        case = _add(suite, "testcase", classname=run, name=group.label)
        _add(case, "failure", message=first.message, type=first.kind).text = to_text(tell_root(result, group, limits))
    failing = {check.pattern for check in result.checks if check.status == "fail"}
    others: dict[str, Check] = {}
    for check in result.checks:
        if check.status in ("undecided", "warn"):
            others[check.pattern] = check
        elif check.status in ("pass", "waived") and check.pattern not in failing:
            others.setdefault(check.pattern, check)
    for pattern, check in others.items():
        case = _add(suite, "testcase", classname=run, name=pattern)
        if check.status == "undecided":
            _add(case, "skipped", message=f"undecided: {check.message}")
        elif check.status == "warn":
            _add(case, "system-out").text = printable(f"warning: {check.message}")
    return _finished(suite)


class JUnitFile:
    """The totals come first in the file, so the suites wait on disk until they are known."""

    def __init__(self) -> None:
        self._suites = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self._totals = Counter(dict.fromkeys(_TOTALS, 0))

    def add(self, suite: JUnitSuite) -> None:
        self._suites.write(suite.xml)
        self._totals.update(suite.totals)

    def lines(self, unchecked: list[str]) -> Iterator[str]:
        if unchecked:
            suite = Element("testsuite", name="not checked")
            for problem in unchecked:
                _add(_add(suite, "testcase", classname="not checked", name=problem[:200]), "error", message=problem)
            self.add(_finished(suite))
        totals = " ".join(f'{name}="{count}"' for name, count in self._totals.items())
        yield f'<?xml version="1.0" encoding="UTF-8"?>\n<!-- tracelens JUnit, version {VERSION} -->\n'
        yield f'<testsuites name="tracelens" {totals}>\n'
        with self._suites:
            self._suites.seek(0)
            yield from self._suites
        yield "</testsuites>\n"


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    """XML has no way to write a control character, even escaped."""
    return SubElement(parent, tag, {name: printable(value) for name, value in attributes.items()})


def _finished(suite: Element) -> JUnitSuite:
    totals = {name: len(suite.findall(path)) for name, path in _TOTALS.items()}
    suite.attrib.update({name: str(count) for name, count in totals.items()})
    indent(suite, level=1)
    return JUnitSuite(f"  {tostring(suite, encoding='unicode')}\n", totals)
