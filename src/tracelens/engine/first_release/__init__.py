"""Keeps tags, waivers and baselines valid for the bundled rules that have been rewritten since the first release.

A rule's evidence digest holds its expression and the values that it read, so a rewrite would make every tag on it
stale. The files beside this one hold those rules as they were. They decide nothing: when today's rule fails and the
old one fails at the same call, the failure takes the old one's digest.
"""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tracelens.engine.checks.completion import COMPLETION_ID
from tracelens.engine.checks.context import Context
from tracelens.engine.checks.kinds import kind_of_rule
from tracelens.engine.scope import run_scope
from tracelens.errors import SuiteError
from tracelens.results.result import RunResult
from tracelens.results.summary import RunSummary, Tally
from tracelens.suite.digests import entries_digest, verdict_digest
from tracelens.suite.loading import BUNDLED, load_suite

_EARLIER = {
    str(BUNDLED / name / "suite.yaml"): Path(__file__).with_name(f"{name}.yaml")
    for name in ("revenue", "tau-airline", "tau-retail")
}
_SUITE_OF_DIGEST = {
    "89e478721a1b8ad7ad41f103": "productivity",
    "0c4d13aeed19c9cb4e8dc0d9": "revenue",
    "8a040245f567f1a39d02941d": "tau-airline",
    "4535d192bd8e94fc447a07ee": "tau-retail",
}
_FIRST_DEFAULT = "f04304e11120896fd78ccf89"
_STILL_COUNTED = {"no_result", "loop", COMPLETION_ID}
"""The checks whose failures still count when the default suite's old results are compared."""


def todays_digest(suite_digest: str) -> str:
    """A bundled suite's first digest becomes its present one, so that an old baseline still compares."""
    name = _SUITE_OF_DIGEST.get(suite_digest)
    return entries_digest(load_suite(name)) if name else suite_digest


def default_baseline(old: list[RunSummary], new: list[RunSummary]) -> list[RunSummary]:
    """Results of the first default suite as today's would give them, as far as the new runs make that matter.

    What only warns today becomes a warning. The old runs were never checked for misconduct, so if a new run shows
    any, they are left as they are, and count as results of another suite.
    """
    today = next((run for run in new if run.suite == "default" and run.full_suite_digest), None)
    if today is None or not any(run.suite_digest == _FIRST_DEFAULT for run in old):
        return old
    failing = {tally.pattern for run in new if run.suite == "default" for tally in run.tallies if tally.failed}
    if today.full_suite_digest != verdict_digest(load_suite("default")) or failing - _STILL_COUNTED:
        return old

    def updated(run: RunSummary) -> RunSummary:
        tallies = [
            one
            if one.pattern in _STILL_COUNTED
            else Tally(one.pattern, one.layer, warned=one.failed, passed=one.passed)
            for one in run.tallies
        ]
        flags = [flag for flag in run.flags if flag[0] in _STILL_COUNTED]
        return replace(run, suite_digest=today.suite_digest, tallies=tallies, flags=flags)

    return [updated(run) if run.suite_digest == _FIRST_DEFAULT else run for run in old]


def keep_digests(result: RunResult, run: Context) -> None:
    flags = {check.id: check for check in run.checks if check.kind == "rule" and check.is_flag}
    for file in _EARLIER.keys() & {check.origin.file for check in flags.values()}:
        suite = load_suite(_EARLIER[file])
        flagged = {check.origin.id for check in flags.values() if check.origin.file == file}
        if rules := [rule for rule in suite.rules if rule.id in flagged]:
            with suppress(SuiteError):  # the truth lacks a value that the old rule read, so it cannot have been tagged
                then = Context(suite, run.evidence, run.facts, run_scope(suite, run.evidence, run.facts), {}, [])
                for old in (check for rule in rules for check in kind_of_rule(rule).evaluate(then)):
                    if old.status == "fail" and old.id in flags:
                        flags[old.id].evidence = result.evidence_digest(old)
