"""One run's result, told in the order a reader wants it: verdicts, likely roots, then what else is worth knowing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple, TypeVar

from tracelens.analysis.figures import is_simulated
from tracelens.engine.checks.wording import brief, ending
from tracelens.evidence.timing import truth_age
from tracelens.groups import grouped
from tracelens.render.styled import STATUS, Line, indented, plain, spaced, to_text
from tracelens.results.check import Check
from tracelens.results.result import RootGroup, RunResult
from tracelens.text import and_more, one_line, plural, some

T = TypeVar("T")

_safe = partial(one_line, width=500)


class Limits(NamedTuple):
    """How many entries are listed before the rest are only counted. None lists all."""

    roots: int | None = 12
    others: int | None = 5


EVERYTHING = Limits(None, None)


def explain(evaluation: RunResult, *, everything: bool = False) -> str:
    """What `tracelens check` prints for a run, without colour."""
    return to_text(tell(evaluation, EVERYTHING if everything else Limits()))


def wrapped(lines: Iterable[Line], width: int) -> Iterator[Line]:
    """A long line's last piece goes on under the line's own text, so that the outline stays clear."""
    for line in lines:
        start = plain(line[:-1])
        if not line or len(start) + len(line[-1][0]) <= width:
            yield line
            continue
        stem = "│ " if "├" in start or "│" in start else "  "
        (text, role), margin = line[-1], " " * (len(start) - len(start.lstrip())) + stem
        if role == "muted" and len(margin) + len(text) <= width and start.strip():  # an aside reads better whole
            yield line[:-1]
            yield [(margin, "muted"), (text.strip(), role)]
            continue
        # The stand-ins keep the place of the earlier pieces while the text is broken.
        first, *rest = wrap(
            "x" * len(start) + text, width, subsequent_indent=margin, break_on_hyphens=False, break_long_words=False
        )
        yield [*line[:-1], (first[len(start) :], role)]
        yield from ([(margin, "muted"), (piece[len(margin) :], role)] for piece in rest)


def tell(result: RunResult, limits: Limits) -> list[Line]:
    """Every piece of it is printable and on one line."""
    lines = list(_heading(result))
    if groups := result.groups:
        lines.append([])
        told = [[*tell_root(result, group, limits), []] for group in groups[: limits.roots]]
        lines += indented([line for one in told for line in one] + _rest(groups, limits.roots, "likely root"))
    lines += indented(_asides(result, limits))
    return lines if lines[-1] else lines[:-1]


def tell_root(result: RunResult, group: RootGroup, limits: Limits) -> list[Line]:
    first = group.roots[0]
    origin = first.origin
    head: Line = [("✗ ", "bad"), (_safe(group.label), "strong")]
    if first.place:
        head.append((f"  at {first.place}", "muted"))
    if origin.critical:
        head.append(("  critical", "bad"))
    if place := suite_place(result, first):
        head.append((f"  {place}", "muted"))
    if len(group.roots) == 1:
        body: list[Line] = [[(_safe(first.message), "text")]]
    else:
        shown = None if limits.others is None or len(group.roots) <= 3 else 2
        body = [[(f"{_safe(root.id)}  ", "muted"), (_safe(root.message), "text")] for root in group.roots[:shown]]
        body += _rest(group.roots, shown, "such root")
    if (rule := _safe(origin.description)) and rule not in first.message:
        body.append([(f"the rule: {rule}", "muted")])
    bundles = [[check] for check in group.cascades] if limits.others is None else _bundled(group.cascades)
    branches = [_branch(bundle, group) for bundle in bundles[: limits.others]]
    left_out = [check for bundle in bundles[len(branches) :] for check in bundle]
    branches += [[line] for line in _rest(left_out, 0, "cascade")]
    for branch in branches:
        fork, stem = ("└ ", "  ") if branch is branches[-1] else ("├ ", "│ ")
        body += [[(stem if n else fork, "muted"), *line] for n, line in enumerate(branch)]
    return [head, *indented(body)]


def _branch(cascades: list[Check], group: RootGroup) -> list[Line]:
    """What they say, and why they follow, unless they only repeat that their own step's call is missing."""
    first = cascades[0]
    lines = [[(_name(cascades), "text"), *_layer_mark(first), (f"  {one_line(first.message, 160)}", "muted")]]
    if first.because and not first.restates_missing_call:
        roots = group.label if len(group.roots) > 1 else some(first.roots, 2)
        lines.append([(_safe(f"follows from {roots} because {first.because}"), "muted")])
    return lines


def suite_place(result: RunResult, check: Check) -> str:
    """suite.yaml:12, or nothing for the checks that every suite has without writing them."""
    if check.kind in ("allowlist", "redundancy", "completion"):
        return ""
    path, here = Path(check.origin.file or result.suite.path).absolute(), Path.cwd()
    return _safe(f"{path.relative_to(here) if path.is_relative_to(here) else path}:{check.origin.line}")


def _heading(result: RunResult) -> Iterator[Line]:
    trace, verdict, counts = result.trace, result.verdict, result.counts
    source = result.source
    elsewhere = "" if source.partition("#")[0] in trace.run else source  # some logs name their own runs
    facts = [elsewhere, f"suite {result.suite.name}", trace.harness, trace.model, plural(len(trace.calls), "call")]
    yield [
        spaced(STATUS[verdict], f"{verdict.upper()}  "),
        (_safe(trace.run), "strong"),
        ("  simulated" if is_simulated(result.labels) else "", "waived"),
        ("  " + _safe(" · ".join(fact for fact in facts if fact)), "muted"),
    ]
    line: Line = [("  ", "text")]
    for layer, status in result.layers.items():
        line += [(f"{layer} ", "text"), spaced(STATUS[status], f"{status}   ")]
    tally = [f"{counts['pass']:,} passed"]
    if counts["fail"]:
        tally.append(f"{counts['fail']:,} failed from {plural(len(result.groups), 'likely root')}")
    if counts["warn"]:
        tally.append(plural(counts["warn"], "warning"))
    tally += [f"{counts[status]:,} {status}" for status in ("undecided", "waived") if counts[status]]
    yield [*line, (", ".join(tally), "muted")]


def _asides(result: RunResult, limits: Limits) -> Iterator[Line]:
    def listing(role: str, title: str, items: Sequence[T], text: Callable[[T], str], noun: str) -> Iterator[Line]:
        yield from ([(f"{title}  ", role), (_safe(text(item)), "text")] for item in items[: limits.others])
        yield from indented(_rest(items, limits.others, noun))

    def because(item: tuple[str, list[Check]]) -> str:
        cause, checks = item
        return f"{one_line(cause, 300)} ({plural(len(checks), 'check')}: {_name(checks)})"

    trace, checks = result.trace, result.checks
    yield from listing("warn", "! warning", _bundled(result.warnings), _with_message, "warning")
    causes = grouped((check for check in checks if check.status == "undecided"), lambda check: check.message)
    yield from listing("warn", "? undecided", list(causes.items()), because, "cause")
    gaps = [gap.reason for gap in trace.gaps if not any(gap.reason in cause for cause in causes)]
    yield from listing("warn", "! incomplete log", gaps, str, "gap")
    waived = _bundled(check for check in checks if check.status == "waived")
    yield from listing("waived", "~ waived", waived, _with_message, "check")
    judged = _bundled(check for check in checks if check.rulings and check.status == "pass")
    yield from listing("waived", "≈ passed by the judge", judged, _with_message, "check")
    recovered = [trace.calls[index] for index in result.recovered_calls]
    yield from listing("muted", "↻ recovered", recovered, lambda call: f"{brief(call)} {ending(call)}", "error")
    yield from listing("muted", "· note", trace.notes, str, "note")
    if age := truth_age(result.evidence):
        yield [(f"· {age}", "muted")]


def _bundled(checks: Iterable[Check]) -> list[list[Check]]:
    """Those that one message can stand for: the copies of a check, and other checks that say the same.

    Checks on the final state come first: they are what the mistake cost.
    """
    bundles: dict[object, list[Check]] = defaultdict(list)
    for copies in grouped(checks, lambda check: check.pattern).values():
        bundles[copies[0].layer, copies[0].message] += copies
    return sorted(bundles.values(), key=lambda bundle: bundle[0].layer == "trajectory")


def _name(checks: list[Check]) -> str:
    return some([_name_within_step(own) for own in grouped(checks, lambda check: check.origin.id).values()])


def _name_within_step(checks: list[Check]) -> str:
    """stage.arguments, or stage.{execution,order}, with a count in place of the keys of several copies."""
    first = checks[0]
    if len(checks) == 1:
        return _safe(first.id)
    if first.pattern == first.origin.id:
        return f"{first.origin.id}[×{len(checks):,}]"
    kinds = list(dict.fromkeys(check.kind for check in checks))
    copies = list(dict.fromkeys(check.parts.copy for check in checks if check.kind != "scope"))
    step = copies[0] if len(copies) == 1 else f"{first.origin.id}[×{len(copies):,}]"
    return f"{_safe(step)}.{kinds[0] if len(kinds) == 1 else '{' + ','.join(kinds) + '}'}"


def _with_message(bundle: list[Check]) -> str:
    return f"{_name(bundle)}: {bundle[0].message}"


def _layer_mark(check: Check) -> Line:
    return [] if check.layer == "trajectory" else [(f" ({check.layer})", "bad")]


def _rest(items: Sequence[object], shown: int | None, noun: str) -> list[Line]:
    return [[(line, "muted")] for line in and_more(len(items) - len(items[:shown]), noun, "--all")]
