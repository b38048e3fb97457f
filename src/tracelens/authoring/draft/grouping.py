"""Sorting the successful calls of all the runs into steps."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, filterfalse, pairwise, zip_longest
from typing import Any

from tracelens.authoring.draft.branches import add_conditions
from tracelens.authoring.draft.folding import fold, is_over_changing_entities
from tracelens.authoring.draft.model import Concessions, DraftStep
from tracelens.authoring.draft.paging import page_steps
from tracelens.authoring.draft.recordings import Recording, Sample, by_run
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.draft.spelling import is_plain_name
from tracelens.authoring.draft.tables import Tables
from tracelens.authoring.draft.texts import LONGEST_TEXT, WORD
from tracelens.authoring.subjects import essence, names_a_thing, sql_tables
from tracelens.groups import grouped
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT
from tracelens.suite.references import ALLOWLIST_ID, REDUNDANCY_ID
from tracelens.suite.schema import listed
from tracelens.trace.effects import words
from tracelens.trace.model import Call

_Groups = list[tuple[Any, list[Sample]]]
"""Calls under what `where` would say of one of their arguments."""
_MOST_BY_POSITION = 6
_OTHER = " other"
_WITH_A_DIGIT = re.compile(r"(?<![\w.@+-])[\w.@+-]*\d[\w.@+-]*")
_MOST_ROUNDS = 3
_WORDS_OF_A_LABEL = 3


class Grouper:
    def __init__(self, runs: list[Recording], selectors: Selectors, concessions: Concessions) -> None:
        self._runs, self._selectors, self._concessions = runs, selectors, concessions
        self._steps: list[DraftStep] = []
        self._taken = {ALLOWLIST_ID: 1, REDUNDANCY_ID: 1}
        self._tables = Tables(runs, selectors)

    def steps(self) -> list[DraftStep]:
        """They are of no use if it added to the concessions, since some calls then do not go by their list."""
        for run in self._runs:
            run.step_of.clear()
        calls = (Sample(run, call) for run in self._runs for call in run.flow.calls)
        for tool, samples in grouped(calls, lambda sample: self._selectors.tool_of(sample.call)).items():
            if tool in self._concessions.loose_tools or not all(sample.call.args_known for sample in samples):
                self._add(DraftStep(tool, samples, takes_the_rest=True))
            else:
                self._split_by_wording(tool, samples)
        for step in add_conditions(self._steps, self._selectors):
            self._concessions.unlist(step.samples)
        return self._steps

    def _split_by_wording(self, tool: str, samples: list[Sample]) -> None:
        """Commands and URLs that do different things to the rows of a list are told apart by their other words."""
        wordings = grouped(samples, lambda sample: None if self._concessions.is_unlisted(sample) else _wording(sample))
        plain = DraftStep(tool, wordings.pop(None, []))
        name = next((name for name, _ in filter(None, wordings)), None)
        if name and (groups := self._groups(plain.samples, name)):
            self._split_by(plain, name, groups)
        elif plain.samples:
            self._split(plain)
        for name, wording in filter(None, wordings):
            own = wordings[name, wording]
            if over_rows := self._tables.over_rows(DraftStep(tool, own, label=_label(wording, own[0].call))):
                self._add_in_rounds(over_rows)
            else:
                self._concessions.unlist(own)

    def _split(self, step: DraftStep) -> None:
        """Adds the calls as one step if they make one, and otherwise parts them further."""
        runs = by_run(step.samples).values()
        if self._may_be_listed(step) and (pages := page_steps(step)):
            for page in pages:
                self._add(page)
        elif over_rows := self._over_rows(step):
            self._add_in_rounds(over_rows)
        elif all(len({essence(sample.call) for sample in own}) == 1 for own in runs):
            self._add_in_rounds(self._as_one_call(step))
        elif folded := fold(step, self._selectors):
            self._add(folded)
        elif is_over_changing_entities(step.samples, self._selectors):
            self._add(replace(step, takes_the_rest=True))
        elif best := self._best_argument(step):
            self._split_by(step, *best)
        elif len(set(map(len, runs))) == 1 and len(step.samples) <= _MOST_BY_POSITION * len(runs):
            self._add_in_turn(step, zip(*runs, strict=True))
        else:
            self._add(replace(step, takes_the_rest=True))

    def _may_be_listed(self, step: DraftStep) -> bool:
        return not any(map(self._concessions.is_unlisted, step.samples))

    def _over_rows(self, step: DraftStep) -> DraftStep | None:
        # A call that was picked out by the very thing that it names is not going by a list.
        is_picked = len(step.samples) <= len(self._runs) and any(map(names_a_thing, step.where))
        if is_picked or "command" in step.where or not self._may_be_listed(step):
            return None
        return self._tables.over_rows(step)

    def _as_one_call(self, step: DraftStep) -> DraftStep:
        """A call that each run at most repeats is named by its command, and picked out by the tables of its SQL."""
        first, where, label = step.samples[0], dict(step.where), step.label
        if step.tool == "shell" and not label and len(groups := self._groups(step.samples, "command")) == 1:
            label = _label(groups[0][0], first.call)
        for name in (name for name in first.call.args if name not in step.where):
            is_sql = all(sql_tables(sample.call.args.get(name)) for sample in step.samples)
            if is_sql and len(groups := self._groups(step.samples, name)) == 1:
                where[name] = groups[0][0]
        return replace(step, where=where, label=label)

    def _add_in_rounds(self, step: DraftStep) -> None:
        """The tests before an edit and the tests after it are two steps. A plain repeat is a count."""
        rounds = [_rounds(own) for own in grouped(step.samples, lambda sample: (sample.run, sample.item)).values()]
        counts = set(map(len, rounds))
        if max(counts) > _MOST_ROUNDS or (len(counts) > 1 and not step.table):
            rounds = [[step.samples]]
        self._add_in_turn(step, (chain(*turn) for turn in zip_longest(*rounds, fillvalue=())))

    def _add_in_turn(self, step: DraftStep, turns: Iterable[Iterable[Sample]]) -> None:
        twin = None
        for samples in turns:
            self._add(twin := replace(step, samples=list(samples), twin=twin))

    def _best_argument(self, step: DraftStep) -> tuple[str, _Groups] | None:
        """The argument whose values tell the calls apart and are the same from run to run."""
        samples = step.samples
        best, best_score, runs = None, (0, False, False, False, False, 0), len(by_run(samples))
        for name in dict.fromkeys(name for sample in samples for name in sample.call.args if name not in step.where):
            groups = self._groups(samples, name)
            if len(groups) < 2 or not (stable := [own for _, own in groups if len(by_run(own)) == runs]):
                continue
            is_thing = names_a_thing(name) or bool(sql_tables(samples[0].call.args.get(name)))
            are_single = all(len(own) == runs for own in stable)
            largest = max(stable, key=len)
            folds = len(largest) > 2 * runs and self._is_repeated(replace(step, samples=largest))
            score = sum(map(len, stable)), is_thing and are_single, folds, is_thing, are_single, -len(groups)
            if score > best_score:
                best, best_score = (name, groups), score
        return best

    def _is_repeated(self, step: DraftStep) -> bool:
        """Whether the calls are one call that is repeated over entities."""
        return bool(self._over_rows(step) or fold(step, self._selectors))

    def _groups(self, samples: list[Sample], name: str) -> _Groups:
        groups: dict[bytes, tuple[Any, list[Sample]]] = {}
        for sample in samples:
            if (where := self._selectors.of(sample, name)) is ABSENT:
                return []
            groups.setdefault(fingerprint(where), (where, []))[1].append(sample)
        return list(groups.values())

    def _split_by(self, step: DraftStep, name: str, groups: _Groups) -> None:
        runs, rest = len(by_run(step.samples)), list[Sample]()
        families = grouped(groups, lambda group: _family(group[1][0].call, name))
        for where, own in groups:
            # Among other commands or queries, some may still be one that is repeated over entities.
            family = families[_family(own[0].call, name)]
            if 1 < len(family) < len(groups) and own is family[0][1]:
                members = [sample for _, alike in family for sample in alike]
                members.sort(key=lambda sample: (self._runs.index(sample.run), sample.call.index))
                if self._is_repeated(together := replace(step, samples=members)):
                    self._split(together)
            if own[0].call.index in own[0].run.step_of:  # its family has taken it
                continue
            if 2 * len(by_run(own)) > runs or (own[0].effect == "write" and len(groups) <= _MOST_BY_POSITION):
                label = f"{step.label} {_label(where, own[0].call, name)}"
                self._split(replace(step, samples=own, where=step.where | {name: where}, label=label))
            else:
                rest += own
        if rest:
            self._add(replace(step, samples=rest, label=step.label + _OTHER, takes_the_rest=True))

    def _add(self, step: DraftStep) -> None:
        if step.tool == "shell" and (step.recorded_items or (step.table and not step.label)):
            label = _label(step.where.get("command", ""), step.samples[0].call)
            step.label = " ".join(filterfalse(str.isdigit, label.split()))
        if step.table and step.table.source.step and not step.table.is_of_all_calls:
            step.uses.add(step.table.source.step)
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
            for token in WORD.findall(text[:LONGEST_TEXT]):
                source = run.flow.source_of(token) if token != text else None
                if (
                    source is not None
                    and source in run.flow.sources.get(call.index, ())
                    and type(run.outcome(run.trace.calls[source])["result"]) in (list, dict)
                ):
                    fixed = _WITH_A_DIGIT.sub("", text.replace(token, "0")).rstrip("/ ")
                    return name, f"{fixed} {call.args.get('method', '')}".rstrip()
    return None


def _family(call: Call, name: str) -> tuple[str, int]:
    """Texts that begin with the same word, and have as many, may be one command for different things."""
    parts = str(call.args.get(name)).split()
    return (parts[0], len(parts)) if parts[1:] else ("", 0)


def _label(where: Any, call: Call, name: str = "") -> str:
    """Words for a step's id, from what its `where` says of an argument: a command's first words, or a file's name."""
    if type(where) is dict:
        where = "" if "$absent" in where else " ".join(map(str, listed(*where.values())))
    text = re.sub(r"\{% \w*raw %\}", "", where) if type(where) is str else f"{name} {where}"
    text = re.sub(r"\{\{.*?\}\}", " ", text).strip() or text.removeprefix("{{ inputs")
    if call.kind == "shell":
        text = re.sub(r"^\s*cd\b[^&;]*(&&|;)|(?<!\S)(-\S*|\w+=\S*|\S*/)", " ", text)
    elif " " not in text.strip():
        text = text.rstrip("/ ").rpartition("/")[2]
    return " ".join(words(text[:200])[:_WORDS_OF_A_LABEL])
