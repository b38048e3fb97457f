"""The blind audit: the reviewer decides a case, and only then sees what the judge said."""

from functools import partial

from tracelens.analysis.figures import percent, percent_range
from tracelens.render.styled import column
from tracelens.results.judging import Verdict, judge_title
from tracelens.review.audit.report import audit_report
from tracelens.store.audits import Audit
from tracelens.store.database import Store
from tracelens.store.verdicts import Case, Decision, decide, decisions
from tracelens.text import plural
from tracelens.tui.draw.blocks import Blocks, heading, labelled, paragraph
from tracelens.tui.draw.contrast import contrast
from tracelens.tui.draw.lines import Row, remark
from tracelens.tui.draw.values import in_full
from tracelens.tui.frame.actions import GENERAL, MOVING, Action, Topic
from tracelens.tui.frame.outline import Document
from tracelens.tui.frame.page import Page
from tracelens.tui.review.progress import progress

AUDIT = Topic(
    "Audit",
    (
        Action("decide('equivalent')", "e", "equivalent", "The criterion is met", footer=True),
        Action("decide('different')", "d", "different", "The criterion is not met", footer=True),
        Action("decide('unsure')", "u", "unsure", "It cannot be told from what is shown", footer=True),
        Action("next_open", "enter n", "next", "Go to the next undecided case", footer=True),
        Action("revise", "r", "revise", "Decide this case again; the figures keep the blind decision", footer=True),
        Action("comment", "c", "comment", "Give the reason for your decision", footer=True),
        Action("next_case", "]", "skip", "Go to the next case", footer=True),
        Action("next_case(-1)", "[", "back", "Go to the previous case", footer=True),
    ),
)
_ROLES = {"equivalent": "good", "different": "bad", "unsure": "warn"}


class AuditPage(Page):
    TOPICS = (AUDIT, MOVING.without("enter"), GENERAL)
    ABOUT = (
        "You see just what the judge saw. Decide with one key whether the agent met the criterion; the "
        "judge's answer is shown once your decision is saved. From then on, checks use your decision for this case."
    )

    def __init__(self, store: Store, audit: Audit, reviewer: str) -> None:
        self._text = Document("Case")
        super().__init__(self._text)
        self._store, self._audit, self._reviewer = store, audit, reviewer
        self._decisions = decisions(store, [case.id for case in audit.cases])
        self._at, self._revising, self._judge = 0, False, judge_title(audit.judge.model)

    @property
    def _case(self) -> Case:
        return self._audit.cases[self._at]

    def _mine(self, case: Case) -> Decision | None:
        return next((one for one in reversed(self._decisions.get(case.id, [])) if one.reviewer == self._reviewer), None)

    def _open_cases(self) -> list[int]:
        """Those that nobody has decided come first, so that a second auditor adds to the sample before repeating it."""
        mine = [(number, case) for number, case in enumerate(self._audit.cases) if self._mine(case) is None]
        return [number for number, case in sorted(mine, key=lambda one: one[1].id in self._decisions)]

    def on_mount(self) -> None:
        self._show(next(iter(self._open_cases()), 0))

    def _show(self, number: int) -> None:
        self._at, self._revising = number % len(self._audit.cases), False
        case, mine = self._case, self._mine(self._case)
        self._text.entitle(f"Case {self._at + 1:,}", note=case.check)
        # The answers go first, so that a long argument cannot push them off the screen.
        self._text.display_with(lambda width: (_answers(case, mine, self._judge) if mine else (), _question(case)))
        self.redraw()

    def headline(self) -> list[Row]:
        total = len(self._audit.cases)
        done = total - len(self._open_cases())
        return [progress(self._audit.name, self._reviewer, f"auditing {self._judge}", done, total, "decided")]

    def hint(self) -> Row:
        if self._deciding:
            return remark("Is the criterion met? e is yes, and d is no. The judge's answer follows.")
        if self._open_cases():
            return remark("Enter goes to the next case.")
        score = audit_report(self._audit, self._decisions).judge
        found, figures = score.agreement, f"Coverage {percent(score.coverage.rate or 0)}"
        if found.rate is not None:
            figures += f", agreement {percent(found.rate)} ({percent_range(found.low, found.high)})"
        return remark(f"All decided. {figures}; see `audit report`.", "good")

    @property
    def _deciding(self) -> bool:
        return self._revising or self._mine(self._case) is None

    def offers(self, action: str) -> bool:
        if action == "decide":
            return self._deciding
        if action in ("revise", "comment"):
            return not self._deciding
        return not self._deciding and bool(self._open_cases()) if action == "next_open" else super().offers(action)

    def action_decide(self, verdict: Verdict) -> None:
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

    def action_next_case(self, step: int = 1) -> None:
        self._show(self._at + step)


def _question(case: Case) -> Blocks:
    expected, actual = case.question.expected, case.question.actual
    if isinstance(expected, dict) and isinstance(expected.get("$sql"), str):
        expected = expected["$sql"]
    yield heading("Criterion"), paragraph(case.question.criterion, "strong")
    if expected is not None:
        yield heading("Expected", "the exact comparison did not pass"), in_full(expected)
    yield heading("From the run" if case.question.is_rule else "The agent's argument"), in_full(actual)
    is_a_matcher = isinstance(expected, dict) and "$" in str(list(expected))
    if expected is not None and type(expected) is type(actual) and not is_a_matcher:
        yield heading("What differs"), contrast(expected, actual, ("expected", "argument"))


def _answers(case: Case, mine: Decision, judge: str) -> Blocks:
    if mine.verdict == case.verdict:
        yield paragraph([("✓ You agree", "good"), (f" with {judge}.", "text")])
    else:
        yield paragraph([("✗ You disagree", "bad"), (f" with {judge}. Checks will use your decision.", "text")])
    for who, verdict, reason in (("you", mine.verdict, mine.comment), ("judge", case.verdict, case.reason)):
        yield labelled(column(who, 6, "muted"), [(verdict, _ROLES[verdict]), (f"  {reason}", "text")])
    yield labelled(column("seen", 6, "muted"), [(f"in {plural(case.runs, 'run')}: {case.example_run}", "faint")])
