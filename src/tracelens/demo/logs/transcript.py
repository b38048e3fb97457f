"""A run before it has a format, and the invented times and token counts that go with it."""

from datetime import UTC, datetime
from random import Random
from typing import Any
from uuid import UUID

from msgspec import Struct

from tracelens.jsondata import encode

NOTICE = "[Simulated run: a scripted agent and stand-in services.]"
FOLDER = "/home/simulated/finance"
_HARNESS_TOKENS = 14_500
_SLOW_TOOLS = {"get_utilization": 0.9, "get_cluster_costs": 2.4, "get_cloud_costs": 3.8, "list_applications": 0.4}


class Exchange(Struct):
    tool: str
    args: dict[str, Any]
    text: str
    failed: bool = False
    ended_at: float = 0


class Turn(Struct):
    """One response of the model. Its calls are issued together."""

    text: str
    exchanges: list[Exchange] = []
    at: float = 0
    """When the response was complete, and its calls began."""
    cached_tokens: int = 0
    new_tokens: int = 0
    output_tokens: int = 0


class Transcript(Struct, kw_only=True):
    skill: str
    model: str
    prompt: str
    turns: list[Turn]
    """The last holds the answer."""
    started_at: float
    chance: Random
    cost: float = 0

    @property
    def ended_at(self) -> float:
        return self.turns[-1].at

    def new_id(self) -> str:
        return str(UUID(int=self.chance.getrandbits(128), version=4))

    def meter(self, specification: str, thinking: int, tokens_a_second: float, dollars_a_million: float) -> None:
        """Fills in times, tokens and cost, from the length of what was said."""
        now, cached, new = self.started_at, 0, _HARNESS_TOKENS + _tokens(specification + self.prompt)
        for turn in self.turns:
            said = _tokens(turn.text) + sum(20 + _tokens(encode(one.args)) for one in turn.exchanges)
            turn.cached_tokens, turn.new_tokens = cached, new
            turn.output_tokens = said + int(thinking * self.chance.uniform(0.4, 1.6))
            turn.at = now + self.chance.uniform(0.5, 1.4) + turn.output_tokens / tokens_a_second
            for one in turn.exchanges:
                one.ended_at = turn.at + _SLOW_TOOLS.get(one.tool, 0.06) * self.chance.uniform(0.5, 1.7)
            now = max((one.ended_at for one in turn.exchanges), default=turn.at)
            self.cost += (cached / 10 + new * 1.25 + turn.output_tokens * 5) * dollars_a_million / 1e6
            cached, new = cached + new, said + sum(12 + _tokens(one.text) for one in turn.exchanges)


def _tokens(text: str) -> int:
    return len(text) * 2 // 7


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
