"""Whether a text states a number, in any of the ways that people write one with digits."""

import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from tracelens.lazy_regex import lazy_regex
from tracelens.suite.compare import same
from tracelens.text import show

_SCALES = {"k": 3, "K": 3, "thousand": 3, "M": 6, "mn": 6, "million": 6, "B": 9, "bn": 9, "billion": 9, "trillion": 12}
_NUMBER = lazy_regex(
    r"""
    (?<![^\W_]) (?<![#]) (?<![^\W_][-_./]) (?<!\d[:,'’])     # not the end of an id, a date, a time or a version
    (?P<minus> [-−] (?=[A-Z]{0,3}[$€£¥₹]?[.\d]) )?
    (?: (?:[A-Z]{0,3}[$€£¥₹]|Rs\.?|USD|EUR|GBP|CHF|JPY|INR) \ ? (?P<minus_inside>[-−])? )?
    (?> (?P<grouped> [1-9]\d{0,2} (?:(?:,\d\d)*,\d{3})+ (?!\d) (?:\.\d+)? )
      | (?P<spaced> [1-9]\d{0,2} (?:[ \u00a0\u2009\u202f'’]\d{3})+ (?!\d) (?:[.,]\d+)? )
      | (?P<continental> [1-9]\d{0,2} (?: (?:\.\d{3})+,\d+ | (?:\.\d{3}){2,} (?!\d) ) | \d+,\d+ (?![.,]?\d) )
      | (?P<bare> (?:\d+(?:\.\d+)? | (?<![.\w])\.\d+) (?:[eE][-+]?\d{1,3}\b)? ) )
    (?! [-_./:,]\d | [^\W\d]+\d | (?:st|nd|rd|th)\b )        # nor the start of one, nor an ordinal
    (?: (?P<scale> [kKMB]\b | \ ?(?i:thousand|million|billion|trillion|mn|bn)\b )
      | (?P<percent> \ ?(?:%|per\ ?cent) ) )?
    """,
    re.VERBOSE,
)
_LIST_MARKER = lazy_regex(r"(?m)^[ \t]*\d{1,3}[.)][ \t]")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_DAY = r"(?<![\w.,$€£])(?:[0-2]?\d|3[01])(?![\w%]|[.,]\d)"
# In "in March 5 orders came" the number is no day, so one that follows the month must end its phrase.
_DATE = lazy_regex(rf"{_DAY} {_MONTH}(?:,? \d{{4}}\b)?|\b{_MONTH} {_DAY}(?:,? \d{{4}}\b|(?! \w))")
_TIGHT_LIST = lazy_regex(r"(?<=\[)(?!\d{1,3}(?:,\d{3})+(?:\.\d+)?\])[-\d.]+(?:,[-\d.]+)+(?=\])")  # as JSON has it
_CJK = lazy_regex(r"[\u3000-\u9fff\uac00-\ud7af]")  # these scripts put no space between a word and a number


def states(text: str, expected: Any, tolerance: Any = 0) -> bool:
    if type(tolerance) not in (int, float) or not tolerance >= 0:
        raise ValueError(f"a tolerance is a number that is not negative, and not {show(tolerance)}")
    try:
        wanted = expected if type(expected) in (int, float) else _exact(Decimal(str(expected)))
    except (InvalidOperation, ValueError, OverflowError):
        raise ValueError(f"stating takes a number, not {show(expected)}") from None
    return any(same(wanted, _exact(number), tolerance) for number in numbers_in(text))


def numbers_in(text: str) -> Iterator[Decimal]:
    """Each number that stands by itself. A percentage gives both 12 and 0.12."""
    unnumbered, markers = _LIST_MARKER.subn("", text)
    text = _DATE.sub("; ", _CJK.sub("; ", unnumbered if markers > 1 else text)).replace("{,}", ",")  # LaTeX's comma
    for found in _NUMBER.finditer(_TIGHT_LIST.sub(lambda items: items[0].replace(",", "; "), text)):
        if found["grouped"] or found["bare"]:
            digits = (found["grouped"] or found["bare"]).replace(",", "")
        elif found["spaced"]:
            digits = re.sub(r"[^\d.,]", "", found["spaced"]).replace(",", ".")
        else:
            digits = found["continental"].replace(".", "").replace(",", ".")
        number = Decimal(("-" if found["minus"] or found["minus_inside"] else "") + digits)
        if scale := (found["scale"] or "").strip():
            number = number.scaleb(_SCALES.get(scale) or _SCALES[scale.lower()])
        yield number
        if found["percent"]:
            yield number / 100


def _exact(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)
