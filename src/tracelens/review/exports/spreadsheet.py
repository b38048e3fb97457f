"""Text that stays text in a spreadsheet."""

import re

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_FORMULA = r"[\t\r\n]|\s*[=+\-@＝＋－＠]"
_CONVERTED = rf"(?:true|false|(?=\D*\d)(?:[\d\s.,:/%$€£()e+\-]|[ap]m|{_MONTH}){{1,40}})\s*\Z"
# Apostrophes before such text need one more, so that taking one off is always right.
_AT_RISK = re.compile(rf"'*(?:{_FORMULA}|{_CONVERTED})", re.IGNORECASE)


def guard(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run as a formula, or turn into a number or a date."""
    return f"'{text}" if _AT_RISK.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.match(cell) else cell
