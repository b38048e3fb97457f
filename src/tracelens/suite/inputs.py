"""A run's inputs, as people type them, turned into the types that the suite declares."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from math import isfinite
from typing import Any

from tracelens.errors import TracelensError
from tracelens.jsondata import decode
from tracelens.suite.expressions import Unknown
from tracelens.suite.model import Suite
from tracelens.text import show

_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_DATE_FRILLS = re.compile(r"(?i)(?<=\d)(st|nd|rd|th)\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def resolve_inputs(suite: Suite, typed: Mapping[str, str], recorded: Mapping[str, Any]) -> dict[str, Any]:
    """`typed` comes from the command line and `recorded`, which wins, from the run. Undeclared inputs stay as given."""
    inputs: dict[str, Any] = {**typed, **recorded}
    for name, kind in suite.inputs.items():
        if name not in inputs:
            unused = sorted(typed.keys() - suite.inputs.keys())
            typo = f" (it has no input '{unused[0]}')" if unused else ""
            raise TracelensError(f"{suite.path}: needs the input '{name}'; pass --input {name}={kind.upper()}{typo}")
        value = inputs[name]
        if isinstance(value, Unknown) or (kind == "json" and name in recorded):
            continue
        try:
            inputs[name] = READERS[kind](str(value))
        except ValueError as error:
            raise TracelensError(f"{suite.path}: input {name}={show(value)}: {error}") from None
    return inputs


def parse_pairs(pairs: list[str], option: str) -> dict[str, str]:
    """The values of an option that is given as NAME=VALUE."""
    values: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if (readable := pair.encode(errors="replace").decode()) != pair:
            raise TracelensError(f"{option} {readable}: not valid Unicode; is the terminal set to UTF-8?")
        if not equals or not name.strip():
            raise TracelensError(f"{option} {pair}: write it as NAME=VALUE")
        if values.setdefault(name.strip(), value) != value:
            raise TracelensError(f"{option} {name.strip()} is given twice, with different values")
    return values


def _trimmed(text: str) -> str:
    """A value read from a file by the shell can bring that file's byte-order mark and line end."""
    return text.removeprefix("\ufeff").strip()


def _date(text: str) -> str:
    text = _trimmed(text)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if moment.time() == datetime.min.time():
            return moment.date().isoformat()
    words = " ".join(re.split(r"[\s,./-]+", _DATE_FRILLS.sub("", text))).strip()
    readings = set()
    for spelling in _DATE_FORMATS:
        with suppress(ValueError):
            readings.add(datetime.strptime(words, spelling).date().isoformat())
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"could be {' or '.join(sorted(readings))}; write one of those")
    raise ValueError("not a date; write it as 2026-11-01")


def _number(text: str) -> float:
    text = _trimmed(text)
    # 1,234 is a thousand to some and a little over one to others. With a second separator there is no doubt.
    if re.fullmatch(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})", text):
        text = text.replace(",", "")
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if isfinite(number := float(text)):
            return number
    raise ValueError("not a plain number; write it as 1234.5, with no separators or units")


def _integer(text: str) -> int:
    if (number := _number(text)) != int(number):
        raise ValueError("not a whole number")
    return int(number)


def _boolean(text: str) -> bool:
    if (word := _trimmed(text).lower()) not in _BOOLEANS:
        raise ValueError("not a boolean; write true or false")
    return _BOOLEANS[word]


def _json(text: str) -> Any:
    try:
        return decode(_trimmed(text))
    except ValueError as error:
        raise ValueError(f"not JSON: {error}") from None


READERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "date": _date,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
    "json": _json,
}
