"""Giving each step that works through only some of a list's items the condition that picks them."""

from collections import Counter

from tracelens.authoring.draft import results
from tracelens.authoring.draft.conditions import Condition, Conditions
from tracelens.authoring.draft.decisions import Decision, decide
from tracelens.authoring.draft.model import DraftStep
from tracelens.authoring.draft.selectors import Selectors
from tracelens.authoring.draft.spelling import is_field_name, placeholder
from tracelens.authoring.subjects import is_cautious
from tracelens.groups import grouped

_SOURCES = 12
_NO_RULE = "No rule was found for which items get this call, so a wrong choice passes. Write your rule as `when`."


def add_conditions(steps: list[DraftStep], selectors: Selectors) -> list[DraftStep]:
    """Gives the steps that turn out not to go by their list, since the agent just picked an entry from it."""
    over_lists = [step for step in steps if step.table and not step.is_page]
    partial = [step for step in over_lists if step.table and len(_items(step)) < len(step.table.cases)]
    _add_look_ups(over_lists, partial)
    refused = []
    for own in grouped(partial, lambda step: step.table).values():
        # The actions are decided together, so that every item of a later run gets one branch and no more.
        actions = [step for step in own if step.may_write]
        for together in filter(None, [*([step] for step in own if not step.may_write), actions]):
            if not _Choice(together).settle(steps, selectors, _leads_to_action(together[0], actions)):
                refused += together
    return refused


def _items(*steps: DraftStep) -> set[object]:
    return {(sample.run, sample.item) for step in steps for sample in step.samples}


def _leads_to_action(step: DraftStep, actions: list[DraftStep]) -> bool:
    """Whether the step is an action, or a look-up that was made for just the items that were acted on."""
    return step.may_write or _items(step) in (_items(*actions), *map(_items, actions))


def _add_look_ups(over_lists: list[DraftStep], partial: list[DraftStep]) -> None:
    reads = [step for step in over_lists if not step.may_write and step.tool != "shell"]
    for table in dict.fromkeys(step.table for step in over_lists if step.table and step.may_write):
        for step in (step for step in reads[:_SOURCES] if step.table is not table or step in partial):
            table.look_ups += results.looked_up(step, table)


class _Choice:
    def __init__(self, steps: list[DraftStep]) -> None:
        assert steps[0].table
        self._table, self._steps = steps[0].table, steps
        self._branches = [frozenset(step for step in steps if step.calls_for(case)) for case in self._table.cases]
        """The steps that each item gets. An item that needs nothing gets none."""
        self._counts = Counter(self._branches)
        # An item unlike any that was seen is left alone, or else sent down the branch that does least harm.
        self._default = min(
            self._counts,
            key=lambda branch: (
                bool(branch),
                not any(is_cautious(f"{step.tool} {step.label}") for step in branch),
                self._counts[branch],
            ),
        )

    def settle(self, all_steps: list[DraftStep], selectors: Selectors, leads_to_action: bool) -> bool:
        """Says which items each step is for. False if the agent did not go by the list after all."""
        table, steps = self._table, self._steps
        samples = [sample for step in steps for sample in step.samples]
        if table.source.step and all(sample.run.flow.is_told(str(sample.item)) for sample in samples):
            return False
        # In a conversation it may be the user who picks an item, but an agent on its own acts by some rule.
        is_alone = not any(case.run.is_a_conversation for case in table.cases)
        has_branches = bool(self._default) or (is_alone and len(self._counts) > 2)
        is_due = has_branches or (is_alone and leads_to_action)
        is_repeated = any(len(copies) > 1 for step in steps for copies in step.copies.values())
        if not (is_due or is_repeated or (is_alone and len(steps[0].copies) > 1)):
            return False
        others = [step for step in all_steps if step not in steps and not step.is_page]
        earlier = [step for step in others if results.can_feed(step, samples)][-_SOURCES:]
        # What the agent knew about an item when it chose.
        known = [*table.columns, *selectors.inputs.for_argument("", whole=True)]
        for step in earlier:
            known += results.references(step, next(filter(step.calls_for, samples), samples[0]), table.columns)
        conditions = Conditions(known + (table.look_ups if steps[0].may_write else []), table.cases, selectors.secrets)
        if decision := decide(self._branches, conditions, self._default, is_due=is_due):
            self._apply(decision, decision.note)
            for step in steps:
                step.note_uses(step.when, earlier)
        elif not has_branches and not any(map(_is_chosen_anew, steps)):
            return False
        elif len(steps) > 1 and (decision := self._as_the_agent_chose()):
            self._apply(decision, _NO_RULE)
        else:
            for step in steps:
                step.least, step.count_note = 0, _NO_RULE
        return True

    def _apply(self, decision: Decision, note: str) -> None:
        for step in self._steps:
            step.when = decision.when(step)
            step.when_note = note if step is self._steps[0] else f"See {self._steps[0].id}."

    def _as_the_agent_chose(self) -> Decision | None:
        """Each item is held to the branch that the run began for it. That still fails both branches, or neither."""
        rules = []
        for branch in (branch for branch in self._counts if branch != self._default):
            others = {step for other in self._counts if other != branch for step in other}
            named = (
                (step, name, column)
                for step in self._steps
                if step in branch - others and not any(step.tool == other.tool for other in others)
                for column in self._table.columns
                for name, raw in step.where.items()
                if raw == placeholder(column.code) and is_field_name(name) and len(step.where) == 1
            )
            if (found := next(named, None)) is None:
                return None
            step, name, column = found
            calls, chosen = results.calls_to(step), f"{step.id}_chosen"
            step.lets[chosen] = placeholder(f"{calls.code} | map(attribute='args.{name}', default=none) | list")
            codes = f"{column.code} in {chosen}", f"{column.code} not in {chosen}"
            rules.append((Condition(*codes, 0, 0, 0), branch))
        return Decision(tuple(rules), self._default)


def _is_chosen_anew(step: DraftStep) -> bool:
    """Whether the runs made the call for different items, and for more than one."""
    chosen = {frozenset(copies) for copies in step.copies.values()}
    return len(chosen) > 1 and max(map(len, chosen)) > 1
