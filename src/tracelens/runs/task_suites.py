"""Choosing a suite for a log that supplies its own task. The default suite would pass a run that failed that task."""

from tracelens.errors import TracelensError
from tracelens.text import one_line
from tracelens.trace.model import Trace

# tau-bench's domains, each with words that only its own tools have in their names.
_DOMAINS = {"airline": ("reservation", "flight"), "retail": ("order", "product", "find_user_id")}


def suite_for(trace: Trace) -> str:
    """The name of the bundled suite that checks this run when the user has named none."""
    if not ({"actions", "outputs"} <= trace.inputs.keys() and "task" in trace.labels):
        return "default"
    domain = trace.labels.get("domain", "").lower() or _domain_by_tools(trace)
    if domain in _DOMAINS:
        return f"tau-{domain}"
    if not (trace.inputs["actions"] or trace.inputs["outputs"]):
        return "default"
    raise TracelensError(
        f"{trace.run}: no bundled suite checks a task of the domain '{one_line(domain or 'unknown', 40)}'; "
        "name your own with --suite, or pass --suite default to leave the task unchecked"
    )


def _domain_by_tools(trace: Trace) -> str:
    """A run that ended before its first message does not name its domain."""
    actions = trace.inputs["actions"]
    tools = [str(one.get("tool")) for one in actions if isinstance(one, dict)] if isinstance(actions, list) else []
    names = " ".join([*tools, *(call.tool for call in trace.calls)])
    return next((domain for domain, words in _DOMAINS.items() if any(word in names for word in words)), "")
