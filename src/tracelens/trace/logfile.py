"""A log file as a sequence of JSON records."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from tracelens.jsondata import decode

Record = dict[str, Any]


class LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)

    @cached_property
    def head(self) -> list[Record]:
        """Enough records to tell the format by."""
        return list(islice(self.records(lambda reason, at_end: None), 50))

    def records(self, on_damage: Callable[[str, bool], None]) -> Iterator[Record]:
        """One for each line, or for each element of a document that is a list."""
        with self.path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    value = decode(line)
                except ValueError:
                    if number == 1 and line.strip() in (b"{", b"["):
                        value = decode(line + lines.read())
                    else:
                        cut = not line.endswith(b"\n")
                        on_damage(f"line {number} is {'cut short' if cut else 'damaged'}", cut)
                        continue
                yield from (record for record in (value if type(value) is list else [value]) if type(record) is dict)
