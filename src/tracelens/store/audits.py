"""An audit's sample, and how it is kept in the store."""

from msgspec import Struct

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import encode
from tracelens.results.judging import Verdict
from tracelens.store import tables
from tracelens.store.database import Store
from tracelens.store.verdicts import Case, JudgeId

StratumKey = tuple[str, Verdict]


class Stratum(Struct, frozen=True):
    check: str
    verdict: Verdict
    size: int

    @property
    def key(self) -> StratumKey:
        return self.check, self.verdict


class Audit(Struct, kw_only=True):
    name: str
    judge: JudgeId
    seed: int
    strata: list[Stratum]
    """The population as it was when the sample was drawn."""
    cases: list[Case]
    """Shuffled, so that a case's place says nothing of its verdict."""


def save_audit(store: Store, audit: Audit) -> None:
    if not store.append(tables.audits, [{"name": audit.name, "audit": encode(audit)}]):
        raise TracelensError(f"there is already an audit '{audit.name}'")


def all_audits(store: Store) -> list[Audit]:
    return [store.decode(row.audit, Audit) for row in store.rows(tables.audits)]


def load_audit(store: Store, name: str) -> Audit:
    audits = {audit.name: audit for audit in all_audits(store)}
    if name not in audits:
        hint = suggest(name, audits) or "; make one with `tracelens audit create`"
        raise TracelensError(f"there is no audit '{name}'{hint}")
    return audits[name]
