"""Reads a JSON file that a person saved, in any of the usual encodings."""

import json
from collections.abc import Callable, Mapping
from decimal import Decimal
from math import isfinite
from pathlib import Path
from typing import Any

import msgspec

from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.model import Truth
from tracelens.jsondata import decode, encode, shared
from tracelens.trace.limits import MAX_DEPTH, too_deep


def read_truth_file(path: Path) -> Truth:
    """A file does not say when its truth was taken."""
    return Truth(read_json(path), None, "file")


def truth_from(data: Mapping[str, object]) -> Truth:
    """What a file with this data would give. A date becomes its ISO text, and a Decimal a number."""
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, default=_as_json)
        if too_deep([value := decode(text.encode())]):
            raise RecursionError
    except RecursionError:
        raise TracelensError(f"truth: nested deeper than the limit of {MAX_DEPTH}") from None
    except (TypeError, ValueError) as error:
        raise TracelensError(f"truth: it cannot be turned into JSON: {error}") from None
    return Truth(value, None, "file")


def _as_json(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return dict(value) if isinstance(value, Mapping) else msgspec.to_builtins(value)


def read_json(path: Path, parse_float: Callable[[str], Any] | None = None) -> Any:
    """Takes UTF-8, UTF-16 and UTF-32, with or without a byte-order mark, as json.loads does."""
    try:
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size or limits.FILE_BYTES, limits.FILE_BYTES) + 1)
        if len(data) > limits.FILE_BYTES:
            raise ValueError(f"larger than the limit of {limits.FILE_BYTES // 2**20} MB")
        if not data.strip():
            raise ValueError("the file is empty")
        value = json.loads(data, object_pairs_hook=_once, parse_float=parse_float or _finite, parse_constant=_finite)
        if too_deep([value]):
            raise RecursionError
        encode(value)  # refuses half of a surrogate pair, which could be neither shown nor stored
        return value
    except OSError as error:
        raise TracelensError(f"{path}: {error.strerror}") from None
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
