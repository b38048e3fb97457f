"""The three simulated agents. Their habits are invented, and say nothing about any real model."""

from random import Random

from msgspec import Struct

from tracelens.demo.agent.mistakes import Mistake, catalogue


class Profile(Struct, frozen=True):
    name: str
    odds: tuple[float, float, float]
    """The chances of making no mistake, one mistake and two mistakes in a run."""
    batch: int
    """How many calls it issues together."""
    thinking: int
    """Tokens that it spends before each response."""
    tokens_a_second: float
    dollars_a_million: float
    """For input tokens."""


PROFILES = {
    profile.name: profile
    for profile in (
        Profile("simulated-careful", (0.55, 0.38, 0.07), 3, 210, 55, 4.0),
        Profile("simulated-steady", (0.3, 0.5, 0.2), 5, 90, 80, 2.0),
        Profile("simulated-hasty", (0.1, 0.48, 0.42), 9, 20, 150, 0.6),
    )
}
# What the full specification spells out and the condensed one leaves to the reader.
_UNSAID = ("early", "wrong_query", "wrong_table", "day_short", "zero_for_null", "irrelevant_tool")
_WORDINGS = ("reworded", "wrong_query", "vague_note")


def draw_mistakes(profile: Profile, skill: str, variant: str, chance: Random) -> tuple[str, ...]:
    """The names of one run's mistakes, harmless ones among them. No two are at the same step."""
    known = list(catalogue(skill).values())
    harmful = [mistake for mistake in known if not mistake.harmless]
    pools = [harmful] * chance.choices(range(3), profile.odds)[0]
    if variant == "condensed" and chance.random() < 0.25:
        pools.append([mistake for mistake in harmful if mistake.kind in _UNSAID])
    if chance.random() < 0.35:
        pools.append([mistake for mistake in known if mistake.harmless])
    drawn = [chance.choices(pool, [mistake.weight for mistake in pool])[0] for pool in pools]
    if any(not mistake.harmless and mistake.kind not in _WORDINGS for mistake in drawn):
        drawn += _own_wordings(known, chance)
    return tuple({mistake.step: mistake.name for mistake in reversed(drawn)}.values())


def _own_wordings(known: list[Mistake], chance: Random) -> list[Mistake]:
    """Cases for the judge. Only a run that fails anyway gets them, so that a clean one passes without a judge."""
    wordings = [mistake for mistake in known if mistake.kind in _WORDINGS]
    chance.shuffle(wordings)
    return [mistake for mistake in wordings if chance.random() < (0.6 if mistake.harmless else 0.2)]
