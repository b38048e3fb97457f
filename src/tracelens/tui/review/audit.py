"""The blind audit: the reviewer decides a case, and only then sees what the judge said."""

from functools import partial
from typing import Any

from textual.app import ComposeResult

from tracelens.analysis.figures import percent, percent_range
from tracelens.render.styled import Line
from tracelens.results.judging import Verdict, judge_title
from tracelens.review.audit.report import audit_report
from tracelens.store.audits import Audit
from tracelens.store.database import Store
from tracelens.store.verdicts import Case, Decision, decide, decisions
from tracelens.text import plural
from tracelens.tui.draw.contrast import contrast
from tracelens.tui.draw.lines import Row
from tracelens.tui.draw.tree import Node
from tracelens.tui.draw.values import heading, labelled, paragraph, value_nodes
from tracelens.tui.frame.actions import GENERAL, MOVING, Action, Topic
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page
from tracelens.tui.review.progress import progress

AUDIT = Topic(
    "Audit",
    (
        Action("equivalent", "e", "equivalent", "The criterion is met", footer=True),
        Action("different", "d", "different", "The criterion is not met", footer=True),
        Action("unsure", "u", "unsure", "It cannot be told from what is shown", footer=True),
        Action("next_open", "enter n", "next", "Go to the next undecided case", footer=True),
        Action("revise", "r", "revise", "Decide this case again; the figures keep the blind decision", footer=True),
        Action("comment", "c", "comment", "Give the reason for your decision", footer=True),
        Action("next_case", "]", "skip", "Go to the next case", footer=True),
        Action("previous_case", "[", "back", "Go to the previous case", footer=True),
    ),
)
_SCROLLING = Topic(MOVING.title, tuple(action for action in MOVING.actions if action.name != "enter"))
_ROLES = {"equivalent": "good", "different": "bad", "unsure": "warn"}


class AuditPage(Page):
    TOPICS = (AUDIT, _SCROLLING, GENERAL)
    ABOUT = (
        "You see just what the judge saw. Decide with one key whether the agent met the criterion; the "
        "judge's answer is shown once your decision is saved. From then on, checks use your decision for this case."
    )

    def __init__(self, store: Store, audit: Audit, reviewer: str) -> None:
        super().__init__()
        self._store, self._audit, self._reviewer = store, audit, reviewer
        self._decisions = decisions(store, [case.id for case in audit.cases])
        self._at, self._revising = 0, False
        self._page = Document("Case")

    @property
    def _case(self) -> Case:
        return self._audit.cases[self._at]

    def _mine(self, case: Case) -> Decision | None:
        return next((one for one in reversed(self._decisions.get(case.id, [])) if one.reviewer == self._reviewer), None)

    def _open_cases(self) -> list[int]:
        """Those that nobody has decided come first, so that a second auditor adds to the sample before repeating it."""
        mine = [(number, case) for number, case in enumerate(self._audit.cases) if self._mine(case) is None]
        return [number for number, case in sorted(mine, key=lambda one: one[1].id in self._decisions)]

    def body(self) -> ComposeResult:
        yield self._page

    def on_mount(self) -> None:
        self._show(next(iter(self._open_cases()), 0))

    def _show(self, number: int) -> None:
        self._at, self._revising = number % len(self._audit.cases), False
        self._page.entitle(f"Case {self._at + 1:,}", self._case.check)
        self._page.display_with(partial(_case_nodes, self._case, self._mine(self._case), self._audit.judge.model))
        self.redraw()

    def headline(self) -> list[Row]:
        audit, total = self._audit, len(self._audit.cases)
        title = [(audit.name, "accent_strong"), (f" · {self._reviewer} · ", "muted")]
        title.append((f"auditing {judge_title(audit.judge.model)}", "text"))
        return [Row(title, progress(total - len(self._open_cases()), total, "decided"))]

    def hint(self) -> Row:
        if self._deciding:
            return Row([("Is the criterion met? e is yes, and d is no. The judge's answer follows.", "aside")])
        if self._open_cases():
            return Row([("Enter goes to the next case.", "aside")])
        score = audit_report(self._audit, self._decisions).judge
        found, figures = score.agreement, f"Coverage {percent(score.coverage.rate or 0)}"
        if found.rate is not None:
            figures += f", agreement {percent(found.rate)} ({percent_range(found.low, found.high)})"
        return Row([(f"All decided. {figures}; see `audit report`.", "good")])

    @property
    def _deciding(self) -> bool:
        return self._revising or self._mine(self._case) is None

    def offers(self, action: str) -> bool:
        if action in _ROLES:
            return self._deciding
        if action in ("revise", "comment"):
            return not self._deciding
        return not self._deciding and bool(self._open_cases()) if action == "next_open" else super().offers(action)

    def _decide(self, verdict: Verdict) -> None:
        # Someone who types ahead means the key for the next case, and must not overwrite this one with it.
        if self._deciding:
            self._save(verdict, "")
        else:
            self.say("This case is decided. Enter goes to the next; r revises it.", "warn")

    def _save(self, verdict: Verdict, comment: str) -> None:
        self.save(partial(decide, self._store, self._case.id, verdict, self._reviewer, comment), self._saved)

    def _saved(self, decision: Decision) -> None:
        self._decisions.setdefault(decision.case, []).append(decision)
        self._show(self._at)

    def action_equivalent(self) -> None:
        self._decide("equivalent")

    def action_different(self) -> None:
        self._decide("different")

    def action_unsure(self) -> None:
        self._decide("unsure")

    def action_revise(self) -> None:
        self._revising = True
        self.say("Press e, d or u." + (" The figures keep your first decision." if self._mine(self._case) else ""))

    def action_comment(self) -> None:
        if mine := self._mine(self._case):
            self.ask("Reason", partial(self._save, mine.verdict), mine.comment)
        else:
            self.say("Decide the case first.", "warn")

    def action_next_open(self) -> None:
        if left := self._open_cases():
            self._show(next((number for number in left if number > self._at), left[0]))

    def action_next_case(self) -> None:
        self._show(self._at + 1)

    def action_previous_case(self) -> None:
        self._show(self._at - 1)


def _case_nodes(case: Case, mine: Decision | None, model: str, width: int) -> list[Node]:
    question = case.question
    nodes = heading("Criterion")[1:] + paragraph(question.criterion, width, "strong")
    expected: Any = question.expected
    if isinstance(expected, dict) and isinstance(expected.get("$sql"), str):
        expected = expected["$sql"]
    if expected is not None:
        nodes += heading("Expected", "the exact comparison did not pass") + value_nodes(expected, width)
    nodes += heading("From the run" if question.is_rule else "The agent's argument") + value_nodes(
        question.actual, width
    )
    if (
        expected is not None
        and type(expected) is type(question.actual)
        and not (isinstance(expected, dict) and "$" in str(list(expected)))
    ):
        nodes += heading("What differs") + contrast(expected, question.actual, width, ("expected", "argument"))
    # The answers go first, so that a long argument cannot push them off the screen.
    return nodes if mine is None else [*_answers(case, mine, model, width), Node(), *nodes]


def _answers(case: Case, mine: Decision, model: str, width: int) -> list[Node]:
    def answer(who: str, verdict: Verdict, reason: str) -> list[Node]:
        line: Line = [(verdict, _ROLES[verdict]), (f"  {reason}", "text")]
        return labelled((f"{who:<7}", "muted"), line, width)

    agree = mine.verdict == case.verdict
    outcome = ("✓ You agree", "good") if agree else ("✗ You disagree", "bad")
    after = f" with {judge_title(model)}." + ("" if agree else " Checks will use your decision.")
    nodes = paragraph([outcome, (after, "text")], width)
    nodes += answer("you", mine.verdict, mine.comment) + answer("judge", case.verdict, case.reason)
    return nodes + labelled(
        (f"{'seen':<7}", "muted"), [(f"in {plural(case.runs, 'run')}: {case.example_run}", "faint")], width
    )
