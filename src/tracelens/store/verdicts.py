"""Judged cases in the store: the verdicts, where each was used, and what reviewers decided."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tracelens.groups import grouped
from tracelens.jsondata import digest, encode
from tracelens.results.judging import Answer, Question, Verdict, judge_title
from tracelens.results.result import RunResult
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.store.tags import timestamp


class JudgeId(NamedTuple):
    model: str
    prompt: str

    def __str__(self) -> str:
        return f"{judge_title(self.model)} ({self.prompt})"


class Case(Struct, kw_only=True):
    """A distinct question, with one judge's verdict on it."""

    id: str
    question: Question
    verdict: Verdict
    reason: str
    check: str
    """Its suite and pattern. Where several checks asked the same, the first by name."""
    runs: int
    example_run: str


class Decision(Struct, frozen=True):
    case: str
    verdict: Verdict
    reviewer: str
    at: str
    comment: str = ""


def case_id(question: Question) -> str:
    return digest(question.criterion, question.expected, question.actual)


class Verdicts:
    """One judge's verdicts."""

    def __init__(self, store: Store, judge: JudgeId) -> None:
        self._store, self.judge, self._whose = store, judge, judge._asdict()

    def find(self, cases: Collection[str]) -> dict[str, Answer]:
        rows = self._store.rows(tables.verdicts, case=cases, **self._whose)
        return {row.case: Answer(row.verdict, row.reason, judge_title(row.model), row.case) for row in rows}

    def keep(self, judged: Mapping[str, tuple[Question, Verdict, str]]) -> dict[str, Answer]:
        """Takes each case's question as it was sent, its verdict and the reason, and stores them in one transaction.

        Gives the stored answers, which are another process's where that was first.
        """
        common = {**self._whose, "at": timestamp()}
        rows = [
            common | {"case": case, "question": encode(question), "verdict": verdict, "reason": reason}
            for case, (question, verdict, reason) in sorted(judged.items())  # so that two writers cannot deadlock
        ]
        self._store.append(tables.verdicts, rows, "did not save the judge's verdict")
        return self.find(judged)

    def note_use(self, result: RunResult) -> None:
        """Records which checks relied on which cases. That is the population that an audit samples."""
        trace, suite = result.trace, result.suite.name
        common = {**self._whose, "run_key": trace.key, "run": trace.run, "suite": suite}
        rows = [
            common | {"case": case, "pattern": check.pattern, "place": digest(trace.key, suite, check.pattern)}
            for check in result.checks
            for ruling in check.rulings
            if (case := ruling.answer.case)
        ]
        self._store.append(tables.sightings, rows)

    def population(self, run_keys: Collection[str] | None = None) -> list[Case]:
        seen = grouped(self._store.rows(tables.sightings, run_key=run_keys, **self._whose), lambda row: row.case)
        return [
            Case(
                id=row.case,
                question=self._store.decode(row.question, Question),
                verdict=row.verdict,
                reason=row.reason,
                check=min(f"{use.suite}/{use.pattern}" for use in seen[row.case]),
                runs=len({use.run_key for use in seen[row.case]}),
                example_run=min(use.run for use in seen[row.case]),
            )
            for row in self._store.rows(tables.verdicts, case=seen, **self._whose)
        ]


def judges_used(store: Store) -> list[JudgeId]:
    return sorted({JudgeId(row.model, row.prompt) for row in store.rows(tables.sightings)})


def decide(store: Store, case: str, verdict: Verdict, reviewer: str, comment: str = "") -> Decision:
    decision = Decision(case, verdict, reviewer, timestamp(), comment)
    store.append(tables.decisions, [msgspec.structs.asdict(decision)], "did not save the decision")
    return decision


def decisions(store: Store, cases: Collection[str]) -> dict[str, list[Decision]]:
    """Each case's, oldest first. A decision is about the content, whichever judge was asked."""
    rows = store.rows(tables.decisions, case=cases)
    made = (Decision(row.case, row.verdict, row.reviewer, row.at, row.comment) for row in rows)
    return dict(grouped(made, lambda decision: decision.case))


def overriding(history: list[Decision]) -> Answer:
    """What a case's decisions put in place of the judge's answer. Reviewers who disagree leave it unsure."""
    current = list({decision.reviewer: decision for decision in history}.values())
    by, last = f"reviewer {' and '.join(decision.reviewer for decision in current)}", history[-1]
    if len({decision.verdict for decision in current}) > 1:
        return Answer("unsure", ", ".join(f"{one.reviewer} says {one.verdict}" for one in current), by, last.case)
    return Answer(last.verdict, last.comment or "decided in an audit", by, last.case)
