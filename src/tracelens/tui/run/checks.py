"""The checks, by layer and step: failures first, and passes folded with their count."""

from collections import Counter
from functools import partial

from tracelens.groups import grouped
from tracelens.render.styled import Line, joined
from tracelens.results.check import LAYERS, Check
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.symbols import CASCADE, ROOT, STATUS, STATUS_WORDS, spaced
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.filters import make_filter
from tracelens.tui.frame.outline import NARROW, Outline
from tracelens.tui.run.view import RunView, Section, is_judged

_ORDER = ("fail", "warn", "undecided", "waived", "pass", "n/a")
_QUIET = _ORDER.index("pass")  # from here on, a section starts folded
_FEW = 3


def check_line(check: Check, *, in_tree: bool = False, terse: bool = False) -> Line:
    failed = check.status == "fail"
    symbol = (ROOT if check.is_root else CASCADE) if failed and (in_tree or check.is_root) else STATUS[check.status]
    name = check.id, "strong" if check.is_root else "text" if failed else "muted"
    return [spaced(symbol), name, ("" if terse else f"  {check.message}", "muted" if failed else "faint")]


def counts_line(checks: list[Check], *, words: bool) -> Line:
    counts = Counter(check.status for check in checks)
    present = [(status, counts[status]) for status in _ORDER if counts[status]]  # type: ignore[index]
    if words:
        return joined([(f"{n:,} {STATUS_WORDS[status]}", STATUS[status][1])] for status, n in present)
    return joined(([spaced(STATUS[status], f"{n:,}")] for status, n in present if status != "n/a"), "  ")


def _filtered(view: RunView, query: str) -> list[Check]:
    if not query:
        return view.evaluation.checks
    matches = make_filter(query)
    return [
        check
        for check in view.evaluation.checks
        if matches(
            {
                "id": check.id,
                "status": f"{check.status} {STATUS_WORDS[check.status]}",
                "kind": f"{check.kind} root" if check.is_root else check.kind,
                "layer": check.layer,
                "message": check.message,
            }
        )
    ]


def checks_tree(view: RunView, query: str) -> Tree:
    """What a filter lets through is unfolded."""
    checks, unfold = _filtered(view, query), bool(query)
    steps = grouped(checks, lambda check: (check.origin.layer, check.origin.id))
    layers = []
    for layer in LAYERS:
        own = {step: checks for (of, step), checks in steps.items() if of == layer}
        if own:
            ranked = sorted((_step(step, checks, unfold) for step, checks in own.items()), key=lambda one: one[0])
            section = Section(layer, [check for checks in own.values() for check in checks])
            rank, children = ranked[0][0], [node for _, node in ranked]
            line = [(f"{layer}  ", "strong"), *counts_line(section.checks, words=False)]
            layers.append(
                (rank, Node(line, section, children, unfold or rank < _QUIET or not view.failed, ("layer", layer)))
            )
    return Tree(node for _, node in sorted(layers, key=lambda one: one[0]))


def _leaves(checks: list[Check]) -> list[Node]:
    return [Node((), check, None, False, check.id) for check in checks]


def _step(step: str, checks: list[Check], unfold: bool) -> tuple[int, Node]:
    """Gives its rank too. What only the judge passed is worth a look, so it ranks as undecided and is not folded."""
    by_status: dict[str, list[Check]] = grouped(checks, lambda check: "judged" if is_judged(check) else check.status)
    judged = by_status.pop("judged", [])
    rank = min([*map(_ORDER.index, by_status), *([_ORDER.index("undecided")] if judged else [])])
    if len(checks) == 1:
        return rank, Node(subject=checks[0], key=checks[0].id)
    line = [(f"{step}  ", "text" if rank < _QUIET else "muted"), *counts_line(checks, words=False)]
    if rank >= _QUIET:
        return rank, Node(line, Section(step, checks), partial(_leaves, checks), unfold, ("step", step))
    children = _leaves(by_status.pop("fail", []) + judged)
    for status in (status for status in _ORDER if status in by_status):
        alike = by_status[status]
        if unfold or (status in ("undecided", "waived") and len(alike) <= _FEW):
            children += _leaves(alike)
        else:
            title = f"{len(alike):,} {STATUS_WORDS[status]}"
            fold = [spaced(STATUS[status]), (title, "muted")]
            children.append(Node(fold, Section(f"{step}: {title}", alike), partial(_leaves, alike), key=(status, step)))
    return rank, Node(line, Section(step, checks), children, unfold or rank < _QUIET, ("step", step))


class Checks(Outline):
    def __init__(self) -> None:
        super().__init__("Checks", id="checks", empty="Evaluating…")

    def indent(self, node: Node) -> Line:
        return [(" " * node.depth + (("▾ " if node.open else "▸ ") if node.folds else " " * bool(node.depth)), "faint")]

    def row(self, node: Node) -> Row:
        if not isinstance(check := node.subject, Check):
            return super().row(node)
        note = "judged" if check.rulings else "recovered" if check.recovered else ""
        return Row(
            [*self.indent(node), *check_line(check, terse=self.room < NARROW)], [(note, "accent")] if note else ()
        )
