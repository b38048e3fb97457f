"""What an audit shows of its judge, and of another judge on the same cases."""

from collections import Counter
from collections.abc import Mapping
from math import comb

from msgspec import Struct

from tracelens.judge import STAND_IN
from tracelens.judge.asking import StoredJudge
from tracelens.judge.cases import Case, Decision, JudgeId
from tracelens.results.judging import Verdict
from tracelens.review.audit.estimates import Estimate, estimate, more_needed
from tracelens.review.audit.sample import Audit, stratum_of

VERSION = 1
Decisions = Mapping[str, list[Decision]]


class StratumReport(Struct):
    check: str
    verdict: Verdict
    size: int
    sampled: int
    agreement: Estimate


class Score(Struct, kw_only=True):
    model: str
    prompt: str
    stand_in: bool
    agreement: Estimate
    false_rescues: Estimate
    """Of the cases that the judge passed, those that the reviewer found different."""
    unconfirmed_rescues: int
    """Cases that the judge passed and the reviewer was unsure of."""


class Needed(Struct):
    margin: float
    agreement: int
    false_rescues: int


class AuditedCase(Struct):
    case: str
    check: str
    judge: Verdict | None
    reason: str
    reviewer: Verdict
    by: str


class AuditReport(Struct, kw_only=True):
    tracelens_audit: int = VERSION
    name: str
    seed: int
    population: int
    sampled: int
    audited: int
    revised: int
    """Decisions that were changed after the judge's answer was shown. The figures use the first."""
    unaudited_strata: int
    judge: Score
    strata: list[StratumReport]
    more_cases: Needed
    cases: list[AuditedCase]


class Replay(Struct, kw_only=True):
    tracelens_audit: int = VERSION
    name: str
    original: Score
    replayed: Score
    no_verdict: int
    """They count against the replayed judge."""
    only_original_right: int
    only_replayed_right: int
    p_value: float
    """McNemar's exact test on those two counts."""
    changed: list[AuditedCase]


class _Audited:
    """The cases that have a decision, each with the first one: the only one that was made blind."""

    def __init__(self, audit: Audit, decisions: Decisions) -> None:
        self.cases = [case for case in audit.cases if case.id in decisions]
        self.blind = {case.id: decisions[case.id][0] for case in self.cases}
        counts = Counter(map(stratum_of, self.cases))
        self._weights = {one.key: one.size / counts[one.key] for one in audit.strata if one.key in counts}
        self.unseen = [one for one in audit.strata if one.key not in counts]

    def agrees(self, case: Case, verdict: Verdict | None) -> bool:
        return self.blind[case.id].verdict == verdict

    def score(self, judge: JudgeId, verdicts: Mapping[str, Verdict | None]) -> Score:
        weighted = [(self._weights[stratum_of(case)], case) for case in self.cases]
        rescued = [(weight, self.blind[c.id].verdict) for weight, c in weighted if verdicts[c.id] == "equivalent"]
        return Score(
            model=judge.model,
            prompt=judge.prompt,
            stand_in=judge.model == STAND_IN,
            agreement=estimate(
                [(weight, self.agrees(case, verdicts[case.id])) for weight, case in weighted],
                sum(one.size for one in self.unseen),
            ),
            false_rescues=estimate(
                [(weight, truth == "different") for weight, truth in rescued],
                sum(one.size for one in self.unseen if one.verdict == "equivalent"),
            ),
            unconfirmed_rescues=sum(truth == "unsure" for _, truth in rescued),
        )

    def row(self, case: Case, verdict: Verdict | None, reason: str) -> AuditedCase:
        decision = self.blind[case.id]
        return AuditedCase(case.id, case.check, verdict, reason, decision.verdict, decision.reviewer)


def audit_report(audit: Audit, decisions: Decisions, margin: float = 0.05) -> AuditReport:
    audited = _Audited(audit, decisions)
    score = audited.score(audit.judge, {case.id: case.verdict for case in audit.cases})
    sampled = Counter(map(stratum_of, audit.cases))
    strata = [
        StratumReport(
            one.check,
            one.verdict,
            one.size,
            sampled[one.key],
            estimate([(1, audited.agrees(c, c.verdict)) for c in audited.cases if stratum_of(c) == one.key]),
        )
        for one in audit.strata
    ]
    return AuditReport(
        name=audit.name,
        seed=audit.seed,
        population=sum(one.size for one in audit.strata),
        sampled=len(audit.cases),
        audited=len(audited.cases),
        revised=sum(decisions[case][-1].verdict != first.verdict for case, first in audited.blind.items()),
        unaudited_strata=len(audited.unseen),
        judge=score,
        strata=strata,
        more_cases=Needed(margin, more_needed(score.agreement, margin), more_needed(score.false_rescues, margin)),
        cases=[audited.row(case, case.verdict, case.reason) for case in audited.cases],
    )


def replay(audit: Audit, decisions: Decisions, other: StoredJudge) -> Replay:
    """Puts the audited cases to another judge. It is not told what the reviewers decided."""
    audited = _Audited(audit, decisions)
    answers = other.own_answers({case.id: case.question for case in audited.cases})
    verdicts = {case: answer.verdict for case, answer in answers.items()}
    changed = [case for case in audited.cases if verdicts[case.id] != case.verdict]
    lost = sum(audited.agrees(case, case.verdict) for case in changed)
    won = sum(audited.agrees(case, verdicts[case.id]) for case in changed)
    return Replay(
        name=audit.name,
        original=audited.score(audit.judge, {case.id: case.verdict for case in audit.cases}),
        replayed=audited.score(other.verdicts.judge, verdicts),
        no_verdict=sum(verdict is None for verdict in verdicts.values()),
        only_original_right=lost,
        only_replayed_right=won,
        p_value=min(1.0, 2 * sum(comb(lost + won, n) for n in range(min(lost, won) + 1)) / 2 ** (lost + won)),
        changed=[audited.row(case, verdicts[case.id], answers[case.id].reason) for case in changed],
    )
