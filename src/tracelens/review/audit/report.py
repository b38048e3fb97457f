"""What an audit shows of its judge, and of another judge on the same cases."""

from collections import Counter
from collections.abc import Mapping
from math import comb

from msgspec import Struct

from tracelens.judge.asking import StoredJudge
from tracelens.judge.prompt import VERDICTS
from tracelens.results.judging import STAND_IN, Verdict
from tracelens.review.audit.estimates import Estimate, estimate, more_needed
from tracelens.review.audit.sample import stratum_of
from tracelens.store.audits import Audit
from tracelens.store.verdicts import Case, Decision, JudgeId

VERSION = 1
_DECIDED = ("equivalent", "different")
Decisions = Mapping[str, list[Decision]]


class StratumReport(Struct):
    check: str
    verdict: Verdict
    size: int
    sampled: int
    agreement: Estimate
    """Where the judge was unsure, how often the reviewer was too."""


class Score(Struct, kw_only=True):
    model: str
    prompt: str
    stand_in: bool
    coverage: Estimate
    """The share of cases that the judge decided: it said equivalent or different."""
    agreement: Estimate
    """Among those cases. One that it left undecided neither passes nor fails a check."""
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
    auditors: dict[str, int]
    """How many cases each has decided."""
    disputed: int
    """Cases that auditors decided differently."""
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
    """They lower the replayed judge's coverage."""
    only_original_right: int
    """This and the next count only cases that both judges decided."""
    only_replayed_right: int
    p_value: float
    """McNemar's exact test on those two counts."""
    changed: list[AuditedCase]


class _Audited:
    """The cases that a reviewer has decided. Each keeps its first decision, since only that one was made blind."""

    def __init__(self, audit: Audit, decisions: Decisions) -> None:
        self.cases = [case for case in audit.cases if case.id in decisions]
        self.blind = {case.id: decisions[case.id][0] for case in self.cases}
        self._judge, self._strata = audit.judge, audit.strata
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
            coverage=estimate(
                [(weight, verdicts[case.id] in _DECIDED) for weight, case in weighted],
                sum(one.size for one in self.unseen),
            ),
            agreement=estimate(
                [(weight, self.agrees(c, verdicts[c.id])) for weight, c in weighted if verdicts[c.id] in _DECIDED],
                sum(one.size for one in self.unseen if judge != self._judge or one.verdict in _DECIDED),
            ),
            false_rescues=estimate(
                [(weight, truth == "different") for weight, truth in rescued],
                sum(one.size for one in self.unseen if one.verdict == "equivalent"),
            ),
            unconfirmed_rescues=sum(truth == "unsure" for _, truth in rescued),
        )

    def own_score(self) -> Score:
        """The audited judge's coverage needs no estimate, since every one of its verdicts was counted."""
        score = self.score(self._judge, {case.id: case.verdict for case in self.cases})
        decided, cases = (sum(one.size for one in self._strata if one.verdict in kept) for kept in (_DECIDED, VERDICTS))
        rate = decided / cases
        score.coverage = Estimate(count=decided, of=cases, rate=rate, low=rate, high=rate, effective=cases)
        return score

    def row(self, case: Case, verdict: Verdict | None, reason: str) -> AuditedCase:
        decision = self.blind[case.id]
        return AuditedCase(case.id, case.check, verdict, reason, decision.verdict, decision.reviewer)


def audit_report(audit: Audit, decisions: Decisions, margin: float = 0.05) -> AuditReport:
    audited = _Audited(audit, decisions)
    score = audited.own_score()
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
    current = {case: {one.reviewer: one.verdict for one in decisions[case]} for case in audited.blind}
    return AuditReport(
        name=audit.name,
        seed=audit.seed,
        population=sum(one.size for one in audit.strata),
        sampled=len(audit.cases),
        audited=len(audited.cases),
        revised=sum(current[case][first.reviewer] != first.verdict for case, first in audited.blind.items()),
        auditors=Counter(sorted(name for verdicts in current.values() for name in verdicts)),
        disputed=sum(len(set(verdicts.values())) > 1 for verdicts in current.values()),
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
    opposed = [case for case in changed if case.verdict in _DECIDED and verdicts[case.id] in _DECIDED]
    lost = sum(audited.agrees(case, case.verdict) for case in opposed)
    won = sum(audited.agrees(case, verdicts[case.id]) for case in opposed)
    return Replay(
        name=audit.name,
        original=audited.own_score(),
        replayed=audited.score(other.verdicts.judge, verdicts),
        no_verdict=sum(verdict is None for verdict in verdicts.values()),
        only_original_right=lost,
        only_replayed_right=won,
        p_value=min(1.0, 2 * sum(comb(lost + won, n) for n in range(min(lost, won) + 1)) / 2 ** (lost + won)),
        changed=[audited.row(case, verdicts[case.id], answers[case.id].reason) for case in changed],
    )
