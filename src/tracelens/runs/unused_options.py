"""Refuses an option that would have no effect. Ignoring it could let a run pass on fewer checks than were asked for."""

from tracelens.engine.first_release import todays_digest
from tracelens.errors import TracelensError, suggest
from tracelens.evidence.state.queries import bound_names
from tracelens.results.result import RunResult
from tracelens.runs.gather import EvidenceOptions
from tracelens.suite.digests import entries_digest, verdict_digest
from tracelens.suite.model import Suite


def refuse_unused(given: EvidenceOptions, suite: Suite) -> None:
    if suite.truth_script or not given:  # there is no telling what a script reads
        return
    if given.database is not None and not suite.state:
        raise TracelensError(f"--db is of no use: the suite '{suite.name}' has no state checks; is --suite right?")
    is_default = suite.name == "default"  # its Python checks read neither inputs nor truth
    if any(rule.python for rule in suite.rules) and not is_default:
        return
    paths = suite.paths
    # A script may hand the same truth file to each of its suites. With the default suite, --suite was forgotten.
    if given.truth and is_default and not any(path[0] == "truth" for path in paths):
        raise TracelensError("--truth is of no use: the default suite never reads the truth; name yours with --suite")
    read = [path[1] if path[1:] else "get" for path in paths if path[0] == "inputs"]
    known = {*suite.inputs, *read, *(name for query in suite.state for name in bound_names(query.spec.query))}
    if (unread := given.inputs.keys() - known) and known.isdisjoint({"get", "items", "keys", "values"}):
        name = min(unread)
        raise TracelensError(f"--input {name}: the suite '{suite.name}' has no such input{suggest(name, known)}")


def refuse_unused_by_saved(saved: RunResult, given: EvidenceOptions, judge: str | None, suite: Suite | None) -> None:
    """A saved result is not checked again, so the only option that it takes is the suite that checked it."""
    digest_of = verdict_digest if saved.full_suite_digest else entries_digest
    saved_digest = saved.full_suite_digest or saved.suite_digest
    is_other = suite and todays_digest(digest_of(suite)) != todays_digest(saved_digest)
    options = {"input": given.inputs, "truth": given.truth, "db": given.database, "judge": judge, "suite": is_other}
    if name := next(filter(options.get, options), None):
        cure = "leave it out, or give the runs themselves"
        raise TracelensError(f"--{name} cannot apply to results that are already saved; {cure}")
