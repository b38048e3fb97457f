"""Reads a JSON file that a person saved, in any of the usual encodings."""

import json
from collections.abc import Callable, Mapping
from math import isfinite
from pathlib import Path
from typing import Any

from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.model import Truth
from tracelens.evidence.truth.encoding import json_text
from tracelens.files import read_bytes
from tracelens.jsondata import decode, encode, shared
from tracelens.trace.limits import MAX_DEPTH, too_deep


def read_truth_file(path: Path) -> Truth:
    """A file does not say when its truth was taken."""
    return Truth(read_json(path), None, "file")


def truth_from(data: Mapping[str, object]) -> Truth:
    """The truth that a script would give if it returned this data."""
    try:
        value = decode(json_text(data))
        if not too_deep([value]):
            return Truth(value, None, "file")
    except (TypeError, ValueError) as error:
        raise TracelensError(f"truth: it cannot be turned into JSON: {error}") from None
    except RecursionError:
        pass
    raise TracelensError(f"truth: nested deeper than the limit of {MAX_DEPTH}")


def read_json(path: Path, parse_float: Callable[[str], Any] | None = None) -> Any:
    """Takes UTF-8, UTF-16 and UTF-32, with or without a byte-order mark, as json.loads does."""
    data = read_bytes(path, limits.FILE_BYTES)
    try:
        if not data.strip():
            raise ValueError("the file is empty")
        value = json.loads(data, object_pairs_hook=_once, parse_float=parse_float or _finite, parse_constant=_finite)
        if too_deep([value]):
            raise RecursionError
        encode(value)  # refuses half of a surrogate pair, which could be neither shown nor stored
        return value
    except json.JSONDecodeError as error:
        raise TracelensError(f"{path}:{error.lineno}: not JSON: {error.msg} (column {error.colno})") from None
    except UnicodeError:
        raise TracelensError(f"{path}: not Unicode text; save it as UTF-8") from None
    except RecursionError:
        raise TracelensError(f"{path}: nested deeper than the limit of {MAX_DEPTH}") from None
    except ValueError as error:
        raise TracelensError(f"{path}: {error}") from None


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {name: shared(value) if type(value) is str else value for name, value in pairs}
    if len(fields) < len(pairs) and (twice := [name for name, value in pairs if fields[name] != value]):
        raise ValueError(f"the key '{twice[0]}' is given twice, with different values")
    return fields


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(f"{text} is not a number that JSON can hold; write null for an unknown value")
    return number
