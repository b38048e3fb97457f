"""Text that stays text in a spreadsheet."""

import re

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_FORMULA = r"[\t\r\n]|\s*[=+\-@＝＋－＠]"
_CONVERTED = rf"(?:true|false|(?=\D*\d)(?:[\d\s.,:/%$€£()e+\-]|[ap]m|{_MONTH}){{1,40}})\s*\Z"
_AT_RISK = re.compile(rf"'|{_FORMULA}|{_CONVERTED}", re.IGNORECASE)


def guard(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run as a formula, or turn into a number or a date.

    Text that starts with an apostrophe gets one too, since some spreadsheets take the first one off.
    """
    return f"'{text}" if _AT_RISK.match(text) else text


def unguard(cell: str) -> str:
    """Right whether or not the spreadsheet has taken the apostrophe off already."""
    return cell[1:] if cell.startswith("'") and _AT_RISK.match(cell, 1) else cell
