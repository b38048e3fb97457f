"""Tags as JSON Lines and CSV, to hand on and to merge."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import asdict, replace
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from tracelens.errors import TracelensError, refuse_newer, suggest
from tracelens.files import read_text
from tracelens.jsondata import decode, encode, json_lines
from tracelens.masking import mask
from tracelens.results.check import Place
from tracelens.results.flags import Cascade, Flag, FlagKind
from tracelens.review.exports.spreadsheet import as_sheet, sheet_rows
from tracelens.store.tags import LABELS, Label, Tag, timestamp
from tracelens.text import plural

VERSION = 1
_PLACE = re.compile(r"(call|message) *(\d+)")


def _place(value: Any) -> Place | None:
    """JSON has {"call": 3}, and a spreadsheet has "call 3"."""
    text = " ".join(f"{name} {index}" for name, index in value.items()) if isinstance(value, dict) else str(value or "")
    if found := _PLACE.fullmatch(text.lower()):
        return Place(**{found[1]: int(found[2])})
    if text:
        raise ValueError(f"'{text}' is not a place, such as 'call 3' or 'message 5'")
    return None


_FromCell = BeforeValidator(lambda value: decode(value) if isinstance(value, str) else value)
"""In CSV, a list is a cell that holds JSON."""


class TagLine(BaseModel):
    """A line or a row of an export. Its fields are in the order of the columns."""

    model_config = ConfigDict(extra="allow", arbitrary_types_allowed=True, coerce_numbers_to_str=True)

    run: str = ""
    check: str
    tag: Label | None
    """None, or an empty cell, for a tag that was taken off."""
    reviewer: str
    comment: str = ""
    at: str
    settles: bool = False
    suite: str
    pattern: str
    message: str = ""
    instead: Annotated[tuple[str, ...], _FromCell]
    """It has no default, since a tag that had lost it would make a wider waiver than was reviewed."""
    cascades: Annotated[tuple[Cascade, ...], _FromCell] = ()
    run_key: str
    evidence: str
    tracelens_tags: int = VERSION
    # The first release wrote none of the fields below.
    kind: FlagKind = "failure"
    place: Annotated[Place | None, BeforeValidator(_place)] = None
    moved_to: Annotated[Place | None, BeforeValidator(_place)] = None
    course: str = Field("", pattern=r"^$|^[a-z2-7]*\.\d+\.\w+(_[a-z2-7]*\.\d+\.\w+){2}(~\w+)?$")
    details: str = ""
    revision: int = Field(0, ge=0, le=1_000_000)
    checksum: str = ""
    """Of the tag as it was exported, so that an edit can be told from the original in any store."""

    @field_validator("tag", mode="before")
    @classmethod
    def _label(cls, given: Any) -> str | None:
        word = str(given or "").strip().lower()
        if word and word not in LABELS:
            raise ValueError(f"'{given}' is not a tag{suggest(word, LABELS)}")
        return word or None

    @field_validator("reviewer")
    @classmethod
    def _named(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("the reviewer is empty")
        return name.strip()

    @field_validator("at")
    @classmethod
    def _time(cls, text: str) -> str:
        try:
            at = datetime.fromisoformat(text)
            return timestamp(at if at.tzinfo else at.replace(tzinfo=UTC))
        except (ValueError, OverflowError):
            raise ValueError(f"'{text}' is not a time in ISO 8601, such as 2026-11-30T09:00:00Z") from None

    def as_tag(self) -> Tag:
        """A line with no checksum may or may not have been edited, so it ranks between an original and an edit."""
        flag = Flag(**{name: getattr(self, name) for name in Flag.__struct_fields__})
        tag = Tag(flag=flag, label=self.tag, **{name: getattr(self, name) for name in _OF_THE_TAG})
        if not self.checksum:
            return replace(tag, revision=max(tag.revision, 1))
        return tag if self.checksum == tag.act else replace(tag, revision=max(tag.revision, 1) + 1)


COLUMNS = tuple(TagLine.model_fields)
_FIRST_COLUMNS = COLUMNS[: COLUMNS.index("kind")]
_OF_THE_TAG = ("reviewer", "comment", "at", "settles", "moved_to", "revision")


def as_exported(tag: Tag) -> Tag:
    """Without credentials. Evidence is a digest of the unmasked values, so this makes no tag stale."""
    flag = tag.flag
    flag = replace(flag, run=mask(flag.run), check=mask(flag.check), message=mask(flag.message))
    return replace(tag, flag=flag, comment=mask(tag.comment))


def _record(tag: Tag) -> dict[str, Any]:
    tag = as_exported(tag)
    values = asdict(tag) | asdict(tag.flag) | {"tag": tag.label, "tracelens_tags": VERSION, "checksum": tag.act}
    return {name: values[name] for name in COLUMNS}


def as_jsonl(tags: Iterable[Tag]) -> str:
    return "".join(encode(_record(tag)) + "\n" for tag in tags)


def as_csv(tags: Iterable[Tag]) -> str:
    return as_sheet(COLUMNS, (_record(tag).values() for tag in tags))


def read_tags(path: Path) -> list[Tag]:
    """Either format, told by content. One bad line refuses the whole file, so that an import is never half done."""
    return [line.as_tag() for line in _lines(path)]


def is_replaceable(path: Path, history: Iterable[Tag]) -> bool:
    """An export may replace only an earlier one that the store could make again, with nothing added to it."""
    try:
        lines = _lines(path)
    except TracelensError:
        return False
    if added := sorted({name for line in lines for name in line.model_extra or ()}):
        raise TracelensError(
            f"{path}: someone has added {', '.join(added)} to it, so it will not be written over; name another file"
        )
    known = {act for tag in history for act in (tag.act, as_exported(tag).act)}
    if lacking := {line.as_tag().act for line in lines} - known:
        held = plural(len(lacking), "tag")
        raise TracelensError(f"{path}: it holds {held} that the store does not; import it first, or name another file")
    return True


def _lines(path: Path) -> list[TagLine]:
    text = read_text(path, newline="")
    if not text.strip():
        return []
    lines = []
    for number, record in json_lines(text, path) if text.lstrip().startswith("{") else _csv_records(path, text):
        refuse_newer(record, "tracelens_tags", VERSION, f"{path}:{number}")
        try:
            lines.append(TagLine.model_validate(record))
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["ctx"]["error"] if first["type"] == "value_error" else first["msg"].lower()
            field = f"{first['loc'][0]}: " if first["loc"] else ""
            raise TracelensError(f"{path}:{number}: {field}{cause}") from None
    return lines


def _csv_records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """An empty cell takes its column's default. A column that is not ours is kept, even if it is empty."""
    rows = sheet_rows(text, having=("reviewer", "check"))
    number, header = next(rows, (0, []))
    if not header:
        raise TracelensError(f"{path}: not tags in JSON Lines or CSV; make it with `tracelens tags export`")
    needed = COLUMNS if {"course", "moved_to", "checksum"} & set(header) else _FIRST_COLUMNS
    if missing := [name for name in needed if name not in header]:
        raise TracelensError(f"{path}:{number}: the header lacks {', '.join(missing)}")
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise TracelensError(f"{path}:{number}: the header has {', '.join(twice)} twice")
    for number, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise TracelensError(f"{path}:{number}: this row has more cells than the header")
        record = {name: "" for name in header if name and name not in COLUMNS} | {"tag": ""}
        for name, cell in zip(header, row, strict=False):
            if cell.strip():
                record[name or "a column with no name"] = cell if name == "comment" else cell.strip()
        yield number, record
