"""What an audit shows of its judge, and of another judge on the same cases."""

from collections import Counter
from collections.abc import Collection, Mapping
from math import comb

from msgspec import Struct
from msgspec.structs import replace

from tracelens.groups import grouped
from tracelens.judge.asking import StoredJudge
from tracelens.judge.prompt import VERDICTS
from tracelens.results.judging import STAND_IN, Verdict
from tracelens.review.audit.estimates import Estimate, estimate, more_needed
from tracelens.review.audit.sample import stratum_of
from tracelens.store.audits import Audit
from tracelens.store.verdicts import Decision, JudgeId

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

    @property
    def agrees(self) -> bool:
        return self.judge == self.reviewer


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


def _audited(audit: Audit, decisions: Decisions) -> list[AuditedCase]:
    """The cases that a reviewer has decided. Each keeps its first decision, since only that one was made blind."""
    return [
        AuditedCase(case.id, case.check, case.verdict, case.reason, blind.verdict, blind.reviewer)
        for case in audit.cases
        for blind in decisions.get(case.id, [])[:1]
    ]


def _score(audit: Audit, judge: JudgeId, audited: list[AuditedCase]) -> Score:
    """From the audited cases with this judge's verdicts. Each stands for its share of the stratum that it came from."""
    sizes = {one.key: one.size for one in audit.strata}
    strata = {case.id: stratum_of(case) for case in audit.cases}
    counts = Counter(strata[one.case] for one in audited)
    weighted = [(sizes[strata[one.case]] / counts[strata[one.case]], one) for one in audited]
    rescued = [(weight, one.reviewer) for weight, one in weighted if one.judge == "equivalent"]

    def unseen(verdicts: Collection[str]) -> int:
        return sum(one.size for one in audit.strata if one.key not in counts and one.verdict in verdicts)

    return Score(
        **judge._asdict(),
        stand_in=judge.model == STAND_IN,
        coverage=estimate([(weight, one.judge in _DECIDED) for weight, one in weighted], unseen(VERDICTS)),
        agreement=estimate(
            [(weight, one.agrees) for weight, one in weighted if one.judge in _DECIDED],
            unseen(_DECIDED if judge == audit.judge else VERDICTS),
        ),
        false_rescues=estimate([(weight, truth == "different") for weight, truth in rescued], unseen(["equivalent"])),
        unconfirmed_rescues=sum(truth == "unsure" for _, truth in rescued),
    )


def audit_report(audit: Audit, decisions: Decisions, margin: float = 0.05) -> AuditReport:
    audited = _audited(audit, decisions)
    score = _score(audit, audit.judge, audited)
    # The audited judge's coverage needs no estimate, since every one of its verdicts was counted.
    cases = sum(one.size for one in audit.strata)
    decided = sum(one.size for one in audit.strata if one.verdict in _DECIDED)
    rate = decided / cases
    score.coverage = Estimate(count=decided, of=cases, rate=rate, low=rate, high=rate, effective=cases)
    sampled, seen = Counter(map(stratum_of, audit.cases)), grouped(audited, lambda one: (one.check, one.judge))
    strata = [
        StratumReport(*one.key, one.size, sampled[one.key], estimate([(1, case.agrees) for case in seen[one.key]]))
        for one in audit.strata
    ]
    current = {one.case: {made.reviewer: made.verdict for made in decisions[one.case]} for one in audited}
    return AuditReport(
        name=audit.name,
        seed=audit.seed,
        population=cases,
        sampled=len(audit.cases),
        audited=len(audited),
        revised=sum(current[one.case][one.by] != one.reviewer for one in audited),
        auditors=Counter(sorted(name for verdicts in current.values() for name in verdicts)),
        disputed=sum(len(set(verdicts.values())) > 1 for verdicts in current.values()),
        unaudited_strata=sum(not one.agreement.of for one in strata),
        judge=score,
        strata=strata,
        more_cases=Needed(margin, more_needed(score.agreement, margin), more_needed(score.false_rescues, margin)),
        cases=audited,
    )


def replay(audit: Audit, decisions: Decisions, other: StoredJudge) -> Replay:
    """Puts the audited cases to another judge. It is not told what the reviewers decided."""
    original = audit_report(audit, decisions)
    answers = other.own_answers({case.id: case.question for case in audit.cases if case.id in decisions})
    again = [replace(one, judge=answers[one.case].verdict, reason=answers[one.case].reason) for one in original.cases]
    pairs = list(zip(original.cases, again, strict=True))
    opposed = [(old, new) for old, new in pairs if {old.judge, new.judge} == set(_DECIDED)]
    lost, won = sum(old.agrees for old, _ in opposed), sum(new.agrees for _, new in opposed)
    return Replay(
        name=audit.name,
        original=original.judge,
        replayed=_score(audit, other.verdicts.judge, again),
        no_verdict=sum(one.judge is None for one in again),
        only_original_right=lost,
        only_replayed_right=won,
        p_value=min(1.0, 2 * sum(comb(lost + won, n) for n in range(min(lost, won) + 1)) / 2 ** (lost + won)),
        changed=[new for old, new in pairs if new.judge != old.judge],
    )
