"""Sorting the successful calls of all the runs into steps."""

import re
from collections import defaultdict
from itertools import chain, pairwise, zip_longest
from typing import Any

from tracelens.authoring.draft.branches import add_conditions
from tracelens.authoring.draft.folding import fold, is_over_changing_entities
from tracelens.authoring.draft.model import Concessions, DraftStep, Recording, Sample, by_run
from tracelens.authoring.draft.paging import page_steps
from tracelens.authoring.draft.selectors import LONGEST_TEXT, Selector, Selectors
from tracelens.authoring.draft.spelling import is_plain_name
from tracelens.authoring.draft.tables import Match, Tables
from tracelens.authoring.subjects import essence, names_a_thing, sql_tables
from tracelens.groups import grouped
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.trace.effects import words
from tracelens.trace.model import Call

_Groups = list[tuple[Selector, list[Sample]]]
_MOST_BY_POSITION = 6
_OTHER = " other"
_WITH_A_DIGIT = re.compile(r"(?<![\w.@+-])[\w.@+-]*\d[\w.@+-]*")
_MOST_ROUNDS = 3
_WORDS_OF_A_LABEL = 3


class Grouper:
    def __init__(self, runs: list[Recording], selectors: Selectors, concessions: Concessions) -> None:
        self._runs, self._selectors, self._concessions = runs, selectors, concessions
        servers = defaultdict(set)
        for run in runs:
            for call in run.trace.calls:
                servers[run, call.tool].add(call.server)
        # The bare name serves every harness, unless two servers in one run both have it.
        self._shared = {tool for (_, tool), names in servers.items() if len(names) > 1}
        self._shared -= {tool for (_, tool), names in servers.items() if None in names}

    def tool_of(self, call: Call) -> str:
        return "shell" if call.kind == "shell" else call.name if call.tool in self._shared else call.tool

    def steps(self) -> list[DraftStep]:
        """Starts again whenever some calls turn out not to work through the list that they seemed to."""
        while True:
            conceded = len(self._concessions)
            self._group()
            for step in add_conditions(self._steps, self._selectors):
                self._concessions.unlist(step.samples)
            if len(self._concessions) == conceded:
                return self._steps

    def _group(self) -> None:
        self._steps: list[DraftStep] = []
        self._taken = {ALLOWLIST_ID: 1, REDUNDANCY_ID: 1}
        self._tables = Tables(self._runs, self._selectors)
        by_tool = defaultdict(list)
        for run in self._runs:
            run.step_of.clear()
            for call in run.flow.calls:
                by_tool[self.tool_of(call)].append(Sample(run, call))
        for tool, samples in by_tool.items():
            if tool in self._concessions.loose_tools or not all(sample.call.args_known for sample in samples):
                self._add(DraftStep(tool, samples, {}, takes_the_rest=True))
            else:
                self._split_by_wording(tool, samples)

    def _split_by_wording(self, tool: str, samples: list[Sample]) -> None:
        """Commands and URLs that do different things to the rows of a list are told apart by their other words."""
        plain: list[Sample] = []
        wordings: dict[tuple[str, str], list[Sample]] = defaultdict(list)
        for sample in samples:
            found = None if self._concessions.is_unlisted(sample) else _wording(sample)
            (wordings[found] if found else plain).append(sample)
        name = next((name for name, _ in wordings), None)
        if name and (groups := self._groups(plain, name)):
            self._split_by(tool, plain, {}, "", name, groups)
        elif plain:
            self._split(tool, plain, {}, "")
        for (_, wording), own in wordings.items():
            if match := self._tables.match(own):
                self._add_over_rows(tool, match, {}, _label(Selector(None, wording), own[0].call))
            else:
                self._concessions.unlist(own)
                self._add(DraftStep(tool, own, {}, takes_the_rest=True))

    def _match(self, samples: list[Sample], where: dict[str, Any]) -> Match | None:
        # A call that was picked out by the very thing that it names is not going by a list.
        is_picked = len(samples) <= len(self._runs) and any(map(names_a_thing, where))
        if is_picked or "command" in where or any(map(self._concessions.is_unlisted, samples)):
            return None
        match = self._tables.match(samples)
        return match if match and where.keys().isdisjoint(match.where) else None

    def _add_over_rows(self, tool: str, match: Match, where: dict[str, Any], label: str) -> None:
        """A look at an item before it is changed and a look afterwards are two steps."""
        by_item = grouped(match.samples, lambda sample: (sample.run, sample.item))
        turns = [list(chain(*filter(None, turn))) for turn in zip_longest(*map(_rounds, by_item.values()))]
        step = None
        for samples in turns if len(turns) <= _MOST_ROUNDS else [match.samples]:
            name = label or (
                _label(Selector(None, _fixed_start(match.where)), samples[0].call) if tool == "shell" else ""
            )
            step = DraftStep(tool, samples, {**where, **match.where}, name, twin=step)
            step.work_through(match.table)
            self._add(step)

    def _split(self, tool: str, samples: list[Sample], where: dict[str, Any], label: str) -> None:
        runs = by_run(samples)
        is_listed = not any(map(self._concessions.is_unlisted, samples))
        if is_listed and (pages := page_steps(tool, samples, where, label)):
            for step in pages:
                self._add(step)
        elif match := self._match(samples, where):
            self._add_over_rows(tool, match, where, label)
        elif all(len({essence(sample.call) for sample in own}) == 1 for own in runs.values()):
            self._same_call(tool, samples, where, label)
        elif found := fold(samples, self._selectors):
            own = {found.argument: found.where}
            if tool == "shell":
                label = _label(Selector(None, _fixed_start(own)), samples[0].call)
            self._add(DraftStep(tool, found.samples, where | own, label, for_each=found.for_each))
        elif is_over_changing_entities(samples, self._selectors):
            self._add(DraftStep(tool, samples, where, label, takes_the_rest=True))
        elif best := self._best_argument(samples, where):
            self._split_by(tool, samples, where, label, *best)
        elif len({len(own) for own in runs.values()}) == 1 and len(samples) <= _MOST_BY_POSITION * len(runs):
            self._add_in_turn(tool, [list(alike) for alike in zip(*runs.values(), strict=True)], where, label)
        else:
            self._add(DraftStep(tool, samples, where, label, takes_the_rest=True))

    def _same_call(self, tool: str, samples: list[Sample], where: dict[str, Any], label: str) -> None:
        """The tests before an edit and the tests after it are two steps. A plain repeat is a count."""
        rounds = [_rounds(own) for own in by_run(samples).values()]
        if len(set(map(len, rounds))) > 1 or len(rounds[0]) > _MOST_ROUNDS:
            rounds = [[samples]]
        if tool == "shell" and not label and (command := self._selectors.of(samples[0], "command")):
            is_constant = all(self._selectors.of(sample, "command") == command for sample in samples)
            label = _label(command, samples[0].call) if is_constant else ""
        where = dict(where)
        for name in samples[0].call.args.keys() - where.keys():
            found = [self._selectors.of(sample, name) for sample in samples if sql_tables(sample.call.args.get(name))]
            if len(found) == len(samples) and found[0] and all(one == found[0] for one in found):
                where[name] = found[0].raw
        self._add_in_turn(tool, [list(chain(*alike)) for alike in zip(*rounds, strict=True)], where, label)

    def _add_in_turn(self, tool: str, turns: list[list[Sample]], where: dict[str, Any], label: str) -> None:
        step = None
        for samples in turns:
            self._add(step := DraftStep(tool, samples, where, label, twin=step))

    def _best_argument(self, samples: list[Sample], where: dict[str, Any]) -> tuple[str, _Groups] | None:
        """The argument whose values tell the calls apart and are the same from run to run."""
        best, best_score, runs = None, (0, False, False, False, False, 0), len(by_run(samples))
        for name in dict.fromkeys(name for sample in samples for name in sample.call.args if name not in where):
            groups = self._groups(samples, name)
            if len(groups) < 2 or not (stable := [own for _, own in groups if len(by_run(own)) == runs]):
                continue
            is_thing = names_a_thing(name) or bool(sql_tables(samples[0].call.args.get(name)))
            are_single = all(len(own) == runs for own in stable)
            largest = max(stable, key=len)
            folds = not are_single and len(largest) > 2 * runs and self._is_repeated(largest, where)
            score = sum(map(len, stable)), is_thing and are_single, folds, is_thing, are_single, -len(groups)
            if score > best_score:
                best, best_score = (name, groups), score
        return best

    def _is_repeated(self, samples: list[Sample], where: dict[str, Any]) -> bool:
        """Whether the calls are one call that is repeated over entities."""
        return bool(self._match(samples, where) or fold(samples, self._selectors))

    def _groups(self, samples: list[Sample], name: str) -> _Groups:
        groups: dict[bytes, tuple[Selector, list[Sample]]] = {}
        for sample in samples:
            if (selector := self._selectors.of(sample, name)) is None:
                return []
            groups.setdefault(selector.key, (selector, []))[1].append(sample)
        return list(groups.values())

    def _split_by(
        self, tool: str, samples: list[Sample], where: dict[str, Any], label: str, name: str, groups: _Groups
    ) -> None:
        runs, rest = len(by_run(samples)), list[Sample]()
        families: dict[tuple[str, int], list[Sample]] = defaultdict(list)
        for _, own in groups:
            families[_family(own[0].call, name)] += own
        folded: dict[object, bool] = {}
        for selector, own in groups:
            # Among other commands or queries, some may still be one that is repeated over entities.
            family = _family(own[0].call, name)
            if family not in folded:
                members = sorted(families[family], key=lambda s: (self._runs.index(s.run), s.call.index))
                folded[family] = len(own) < len(members) < len(samples) and self._is_repeated(members, where)
                if folded[family]:
                    self._split(tool, members, where, label)
            if folded[family]:
                continue
            seen_in = len(by_run(own))
            if seen_in == runs or 2 * seen_in > runs or (own[0].is_write and len(groups) <= _MOST_BY_POSITION):
                self._split(tool, own, {**where, name: selector.raw}, f"{label} {_label(selector, own[0].call)}")
            else:
                rest += own
        if rest:
            self._add(DraftStep(tool, rest, where, label + _OTHER, takes_the_rest=True))

    def _add(self, step: DraftStep) -> None:
        step.id = self._new_id(step)
        counts = [len(calls) for copies in step.copies.values() for calls in copies.values()]
        step.least = min(counts) if step.table or len(step.copies) == len(self._runs) else 0
        step.most = max(counts)
        if step.takes_the_rest and step.least < step.most:
            step.least, step.most = 0 if step.label.endswith(_OTHER) else min(step.least, 1), None
        for sample in step.samples:
            sample.run.step_of[sample.call.index] = step
        self._steps.append(step)

    def _new_id(self, step: DraftStep) -> str:
        own = [] if step.tool == "shell" and step.label not in ("", _OTHER) else words(step.tool)
        label = [word for word in words(step.label[:200]) if word not in own and word.isascii() and len(word) < 20]
        name = "_".join(word for word in [*own, *label[: 2 * _WORDS_OF_A_LABEL]] if word.isascii())[:48].strip("_")
        name = name if is_plain_name(name or "_") else f"call_{name}".strip("_")
        unique = name
        while unique in self._taken:
            self._taken[name] += 1
            unique = f"{name}_{self._taken[name]}"
        self._taken[unique] = 1
        return unique


def _rounds(samples: list[Sample]) -> list[list[Sample]]:
    """Identical calls of one run, parted wherever something that bears on them came between."""
    rounds, flow = [[samples[0]]], samples[0].run.flow
    for earlier, later in pairwise(samples):
        before = {*flow.follows.get(later.call.index, ()), *flow.reads_back.get(later.call.index, ())}
        if any(index > earlier.call.index for index in before):
            rounds.append([])
        rounds[-1].append(later)
    return rounds


def _wording(sample: Sample) -> tuple[str, str] | None:
    """The argument that is a command or a URL about something from a structured result, and its words but for ids."""
    run, call, *_ = sample
    for name, text in call.args.items():
        if type(text) is str and (name == "command" or (" " not in text and "/" in text)):
            for token in re.findall(r"[\w.@+-]+", text[:LONGEST_TEXT]):
                source = run.flow.source_of(token) if token != text else None
                if (
                    source is not None
                    and source in run.flow.sources.get(call.index, ())
                    and type(run.result(run.trace.calls[source])) in (list, dict)
                ):
                    fixed = _WITH_A_DIGIT.sub("", text.replace(token, "0")).rstrip("/ ")
                    return name, f"{fixed} {call.args.get('method', '')}".rstrip()
    return None


def _fixed_start(where: dict[str, Any]) -> str:
    """The words of a command before the first placeholder."""
    command = where.get("command", "")
    return str(command if type(command) is str else command["$contains"][0]).partition("{")[0]


def _family(call: Call, name: str) -> tuple[str, int]:
    text = str(call.args.get(name))
    return (text.split()[0], len(text.split())) if len(text.split()) > 1 else ("", 0)


def _label(selector: Selector, call: Call) -> str:
    """A command by its first words, and a file by its name."""
    text = selector.label
    if call.kind == "shell":
        text = re.sub(r"^\s*cd\b[^&;]*(&&|;)|(?<!\S)(-\S*|\w+=\S*|\S*/)", " ", text)
    elif " " not in text.strip():
        text = text.rstrip("/ ").rpartition("/")[2]
    return " ".join(words(text[:200])[:_WORDS_OF_A_LABEL])
