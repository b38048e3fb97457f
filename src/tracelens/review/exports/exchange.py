"""Tags as JSON Lines and CSV, to hand on and to merge."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import decode, encode
from tracelens.review.exports.spreadsheet import guard, unguard
from tracelens.store.tags import LABELS, Cascade, Flag, Tag, latest, timestamp
from tracelens.text import plural

VERSION = 1


class TagLine(Struct, kw_only=True):
    run: str = ""
    check: str
    tag: str | None
    """None, or an empty cell, for a tag that was taken off."""
    reviewer: str
    comment: str = ""
    at: str
    settles: bool = False
    suite: str
    pattern: str
    message: str = ""
    instead: tuple[str, ...]
    """It has no default, since a tag that had lost it would make a wider waiver than was reviewed."""
    cascades: tuple[Cascade, ...] = ()
    run_key: str
    evidence: str
    tracelens_tags: int = VERSION


COLUMNS = TagLine.__struct_fields__
_LISTS = ("instead", "cascades")
"""In CSV, their cells hold JSON."""


def tag_line(tag: Tag) -> TagLine:
    flag = msgspec.structs.asdict(tag.flag)
    return TagLine(**flag, tag=tag.label, reviewer=tag.reviewer, comment=tag.comment, at=tag.at, settles=tag.settles)


def as_jsonl(tags: Iterable[Tag]) -> str:
    return "".join(encode(tag_line(tag)) + "\n" for tag in tags)


def as_csv(tags: Iterable[Tag]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(COLUMNS)
    for tag in tags:
        cells = msgspec.structs.asdict(tag_line(tag))
        cells["tag"] = tag.label or ""
        cells["settles"] = "yes" if tag.settles else "no"
        cells |= {name: encode(cells[name]) for name in _LISTS}
        writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in cells.values()])
    return out.getvalue()


def outdated(tags: Sequence[Tag], history: Sequence[Tag]) -> list[Tag]:
    """Those of an import's last words that the store has later ones for."""
    current = {tag.act for tag in latest(history)}
    return [tag for tag in latest(sorted(tags, key=attrgetter("at"))) if tag.act not in current]


def check_replaceable(path: Path, history: Iterable[Tag]) -> None:
    """An export may replace only an earlier one that the store could make again: not a log, nor a colleague's tags."""
    if not path.is_file():
        return
    try:
        acts = {tag.act for tag in read_tags(path)}
    except TracelensError:
        raise TracelensError(f"{path}: this is not an export of tags, and will not be written over") from None
    if lacking := acts.difference(tag.act for tag in history):
        held = plural(len(lacking), "tag")
        raise TracelensError(f"{path}: it holds {held} that the store does not; import it first, or name another file")


def read_tags(path: Path) -> list[Tag]:
    """Either format, told by content. One bad line refuses the whole file, so that an import is never half done."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise TracelensError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TracelensError(f"{path}: not text in UTF-8; from a spreadsheet, save it as CSV UTF-8") from None
    if not text.strip():
        return []
    is_json = text.lstrip().startswith("{")
    tags = []
    for number, record in _json_lines(text) if is_json else _csv_rows(path, text):
        try:
            tags.append(_tag(decode(record) if is_json else _from_cells(*record)))
        except (ValueError, OverflowError) as error:
            raise TracelensError(f"{path}:{number}: {error}") from None
    return tags


def _json_lines(text: str) -> Iterator[tuple[int, Any]]:
    return ((number, line) for number, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip())


def _csv_rows(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each row with the header. The header may be under a title, and its separator is the spreadsheet's choice."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip().lower().replace(" ", "_") for cell in row] for row in reader)
        if header := next((row for row in rows if "reviewer" in row and "check" in row), None):
            break
    else:
        raise TracelensError(f"{path}: not tags in JSON Lines or CSV; make it with `tracelens tags export`")
    if missing := [name for name in COLUMNS if name not in header]:
        raise TracelensError(f"{path}:{reader.line_num}: the header lacks {', '.join(missing)}")
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise TracelensError(f"{path}:{reader.line_num}: the header has {', '.join(twice)} twice")
    for row in reader:
        if any(cell.strip() for cell in row):
            yield reader.line_num, (header, row)


def _from_cells(header: list[str], row: list[str]) -> dict[str, Any]:
    if any(cell.strip() for cell in row[len(header) :]):
        raise ValueError("this row has more cells than the header")
    cells = {
        name: unguard(cell if name == "comment" else cell.strip()) for name, cell in zip(header, row, strict=False)
    }
    record: dict[str, Any] = {name: cell for name, cell in cells.items() if cell or name == "tag"}
    record |= {name: decode(record[name]) for name in _LISTS if name in record}
    if "settles" in record:
        record["settles"] = {"yes": True, "no": False}.get(record["settles"].lower(), record["settles"])
    return record


def _tag(record: Any) -> Tag:
    version = msgspec.convert(record, _Versioned, strict=False).tracelens_tags
    if version > VERSION:
        raise ValueError(f"written by a newer tracelens (version {version}); upgrade")
    line = msgspec.convert(record, TagLine, strict=False)
    word = (line.tag or "").strip().lower()
    label = next((label for label in LABELS if label == word), None)
    if word and not label:
        raise ValueError(f"'{line.tag}' is not a tag{suggest(word, LABELS)}")
    if not line.reviewer.strip():
        raise ValueError("the reviewer is empty")
    try:
        at = datetime.fromisoformat(line.at)
    except ValueError:
        raise ValueError(f"'{line.at}' is not a time in ISO 8601, such as 2026-11-30T09:00:00Z") from None
    return Tag(
        flag=Flag(**{name: getattr(line, name) for name in Flag.__struct_fields__}),
        label=label,
        reviewer=line.reviewer.strip(),
        comment=line.comment,
        at=timestamp(at if at.tzinfo else at.replace(tzinfo=UTC)),
        settles=line.settles,
    )


class _Versioned(Struct):
    tracelens_tags: int = VERSION
