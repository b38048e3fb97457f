"""The checks, by layer and step: failures first, and passes folded with their count."""

from collections import Counter
from functools import partial
from operator import itemgetter

from tracelens.groups import grouped
from tracelens.render.styled import STATUS, STATUS_WORDS, Line, spaced
from tracelens.results.check import LAYERS, Check
from tracelens.tui.draw.blocks import Block, first_few, labelled, paragraph
from tracelens.tui.draw.lines import Row, counted, series
from tracelens.tui.draw.symbols import flag_symbol
from tracelens.tui.draw.tree import Node, Tree
from tracelens.tui.frame.filters import filtered
from tracelens.tui.frame.outline import NARROW, Outline
from tracelens.tui.run.view import RunView, Section, is_echo, is_judged

_ORDER = ("fail", "warn", "undecided", "waived", "pass", "n/a")
_QUIET = _ORDER.index("pass")  # from here on, a section starts folded
_FEW = 3
_rank = itemgetter(0)


def check_line(check: Check, *, in_tree: bool = False, terse: bool = False) -> Line:
    failed = check.status == "fail"
    symbol = flag_symbol(check) if in_tree or check.is_root else STATUS[check.status]
    name = check.id, "strong" if check.is_root else "text" if failed else "muted"
    return [spaced(symbol), name, ("" if terse else f"  {check.message}", "muted" if failed else "faint")]


def check_list(checks: list[Check], most: int = 8) -> Block:
    def one(check: Check) -> Block:
        symbol, *rest = check_line(check, in_tree=True, terse=is_echo(check))
        return labelled(symbol, rest, check)

    return first_few(checks, one, "check", most)


def counts_in_words(checks: list[Check]) -> Block:
    counts = Counter[str](check.status for check in checks)
    return paragraph(series(*(counted(counts[one], STATUS_WORDS[one], STATUS[one][1]) for one in _ORDER)))


def _counts_in_symbols(checks: list[Check]) -> Line:
    counts = Counter[str](check.status for check in checks if check.status != "n/a")
    return series(*(spaced(STATUS[one], f"{counts[one]:,}") for one in _ORDER if counts[one]), separator="  ")


def _fields(check: Check) -> dict[str, str]:
    return {
        "id": check.id,
        "status": f"{check.status} {STATUS_WORDS[check.status]}",
        "kind": f"{check.kind} root" if check.is_root else check.kind,
        "layer": check.layer,
        "message": check.message,
    }


def checks_tree(view: RunView, query: str) -> Tree:
    """What a filter lets through is unfolded."""
    listed, unfold, layers = filtered(view.result.checks, query, _fields), bool(query), []
    by_layer = grouped(listed, lambda check: check.origin.layer)
    for layer in (layer for layer in LAYERS if layer in by_layer):
        steps = grouped(by_layer[layer], lambda check: check.origin.id)
        ranks, children = zip(*sorted((_step(*step, unfold) for step in steps.items()), key=_rank), strict=True)
        section = Section(layer, [check for checks in steps.values() for check in checks])
        line = [(f"{layer}  ", "strong"), *_counts_in_symbols(section.checks)]
        is_open = unfold or ranks[0] < _QUIET or not view.failed
        layers.append((ranks[0], Node(line, section, children, is_open, ("layer", layer))))
    return Tree(node for _, node in sorted(layers, key=_rank))


def _leaves(checks: list[Check]) -> list[Node]:
    return [Node(subject=check, key=check.id) for check in checks]


def _step(step: str, checks: list[Check], unfold: bool) -> tuple[int, Node]:
    """Gives its rank too. What only the judge passed is worth a look, so it ranks as undecided and is not folded."""
    by_status: dict[str, list[Check]] = grouped(checks, lambda check: "judged" if is_judged(check) else check.status)
    judged = by_status.pop("judged", [])
    rank = min([*map(_ORDER.index, by_status), *([_ORDER.index("undecided")] if judged else [])])
    if len(checks) == 1:
        return rank, Node(subject=checks[0], key=checks[0].id)
    line = [(f"{step}  ", "text" if rank < _QUIET else "muted"), *_counts_in_symbols(checks)]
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
    return rank, Node(line, Section(step, checks), children, True, ("step", step))


class Checks(Outline):
    def indent(self, node: Node) -> Line:
        return [(" " * node.depth + (("▾ " if node.open else "▸ ") if node.folds else " " * bool(node.depth)), "faint")]

    def row(self, node: Node) -> Row:
        if not isinstance(check := node.subject, Check):
            return super().row(node)
        note = "judged" if check.rulings else "recovered" if check.recovered else ""
        return Row(
            [*self.indent(node), *check_line(check, terse=self.room < NARROW)], [(note, "accent")] if note else ()
        )
