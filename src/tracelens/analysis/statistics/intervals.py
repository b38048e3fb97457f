"""The intervals and quantiles that the other statistics are built from."""

from math import sqrt

Z_95 = 1.959963984540054


def wilson(count: float, total: float) -> tuple[float, float]:
    """The Wilson score interval, as fractions. With no observations it is everything."""
    if not total:
        return 0.0, 1.0
    z = Z_95
    centre = (count + z * z / 2) / (total + z * z)
    margin = z * sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return 0.0 if count == 0 else centre - margin, 1.0 if count == total else centre + margin


def t_95(degrees: float) -> float:
    """Student's two-sided 95% point, from Fisher's series around the normal one. Under three degrees it is tabled."""
    if degrees < 3:
        return 12.706 if degrees < 2 else 4.303
    z = Z_95
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / degrees**power for power, term in enumerate(terms, 1))
