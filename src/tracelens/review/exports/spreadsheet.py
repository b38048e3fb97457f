"""CSV that survives a spreadsheet: text stays text on the way out, and the usual changes are read on the way back."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator

from tracelens.jsondata import encode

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


def as_sheet(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in (header, *rows))
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return value
    return guard(encode(value) if isinstance(value, tuple) else "" if value is None else str(value))


def sheet_rows(text: str, having: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    """The header in lower case, then each row that is not blank, with its line. Nothing if there is no such header.

    The header is the first row `having` those names. It may be under a title, and have any of the usual separators.
    """
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        names = ([cell.strip().lower().replace(" ", "_") for cell in row] for row in reader)
        if header := next((row for row in names if set(having) <= set(row)), None):
            yield reader.line_num, header
            yield from ((reader.line_num, [unguard(cell) for cell in row]) for row in reader if "".join(row).strip())
            return
