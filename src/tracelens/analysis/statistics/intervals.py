"""Confidence intervals for a proportion."""

from math import sqrt

Z_95 = 1.959963984540054


def wilson(count: float, total: float, z: float = Z_95) -> tuple[float, float]:
    """The Wilson score interval, as fractions. With no observations it is everything."""
    if not total:
        return 0.0, 1.0
    centre = (count + z * z / 2) / (total + z * z)
    margin = z * sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return 0.0 if count == 0 else centre - margin, 1.0 if count == total else centre + margin
