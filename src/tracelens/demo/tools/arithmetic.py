"""The skills' sums. The truth scripts do theirs separately, so that a fault here cannot agree with itself."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

CENT = Decimal("0.01")
_WEIGHTS = {"cpu_core_hours": Decimal("0.6"), "memory_gib_hours": Decimal("0.4")}


def exact(number: object) -> Decimal:
    if not isinstance(number, int | float) or isinstance(number, bool) or not Decimal(number).is_finite():
        raise ValueError(f"expected a number, got {number!r}")
    return Decimal(str(number))


def divide(amount: Decimal, weights: Mapping[str, Decimal]) -> dict[str, float]:
    """Whole cents that add up to the amount. Those left over go to the largest remainders, then by name."""
    whole = sum(weights.values())
    if amount < 0 or whole <= 0 or min(weights.values()) < 0:
        raise ValueError("the amount and the weights cannot be negative, and some weight must be above zero")
    cents = amount.quantize(CENT) * 100
    parts = {name: divmod(cents * weight, whole) for name, weight in sorted(weights.items())}
    spare = int(cents - sum(share for share, _ in parts.values()))
    lucky = sorted(parts, key=lambda name: -parts[name][1])[:spare]
    return {name: float((share + (name in lucky)) / 100) for name, (share, _) in parts.items()}


def usage_weights(usage: list[dict[str, Any]], by: str) -> dict[str, Decimal]:
    """Each application's or host's part of all CPU and of all memory, blended."""
    weights: dict[str, Decimal] = defaultdict(Decimal)
    for measure, weight in _WEIGHTS.items():
        if (whole := sum(exact(row[measure]) for row in usage)) <= 0:
            raise ValueError(f"the usage holds no {measure}")
        for row in usage:
            weights[row[by]] += weight * exact(row[measure]) / whole
    return weights
