"""A queue as its lead sees it: a line or a row for each item, with the votes, the comments and the final label."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from tracelens.errors import TracelensError
from tracelens.files import read_text
from tracelens.jsondata import digest, encode, json_lines
from tracelens.masking import masked
from tracelens.review.exports.spreadsheet import as_sheet, sheet_rows
from tracelens.review.queues.standing import Reviewed
from tracelens.store.tags import Tag

_ABOUT_THE_ITEM = ("state", "final", "flag", "run", "message", "waiting_for", "settled_by", "settlement")


def overview_jsonl(reviewed: Sequence[Reviewed]) -> str:
    records = map(_record, reviewed)
    return "".join(encode(record | {"overview_checksum": digest(record)}) + "\n" for record in records)


def _record(one: Reviewed) -> dict[str, Any]:
    def vote(tag: Tag) -> dict[str, Any]:
        return {"reviewer": tag.reviewer, "tag": tag.label, "comment": tag.comment, "moved_to": tag.moved_to}

    flag = one.item.flag
    record = {"state": one.state, "final": one.label, "flag": one.item.title, "run": flag.run, "message": flag.message}
    more = {
        "kind": flag.kind,
        "place": flag.place,
        "checks": [flag.check for flag in one.item.flags],
        "votes": [vote(tag) for tag in one.tags.values()],
        "waiting_for": one.waiting_for,
        "settlement": one.settlement and vote(one.settlement),
    }
    return dict(masked(msgspec.to_builtins(record | more)))


def overview_csv(reviewed: Sequence[Reviewed]) -> str:
    """Each reviewer has a column for their tag and one for their comment."""
    names = sorted({name for one in reviewed for name in one.tags})
    header = [*_ABOUT_THE_ITEM, *(f"{name}: {part}" for name in names for part in ("tag", "comment"))]
    rows = []
    for one in reviewed:
        settled, flag = one.settlement, one.item.flag
        cells = [one.state, one.label or "", one.item.title, flag.run, flag.message, ", ".join(one.waiting_for)]
        cells += [settled.reviewer, comment_of(settled)] if settled else ["", ""]
        for tag in map(one.tags.get, names):
            cells += [tag.label or "", comment_of(tag)] if tag else ["", ""]
        cells = masked(cells)
        rows.append([*cells, _row_checksum(cells)])
    return as_sheet([*header, "overview_checksum"], rows)


def comment_of(tag: Tag) -> str:
    return f"(moved to {tag.moved_to}) {tag.comment}".strip() if tag.moved_to else tag.comment


def _row_checksum(cells: Sequence[str]) -> str:
    return digest([cell.split() for cell in cells])


def is_untouched_overview(path: Path) -> bool:
    """Nothing reads an overview back, so whatever someone typed into one would be lost with it."""
    try:
        text = read_text(path, newline="")
        if text.startswith("{"):
            records = [record for _, record in json_lines(text, path)]
            intact = [record.pop("overview_checksum") == digest(record) for record in records]
        else:
            header, *rows = (row for _, row in sheet_rows(text, having=("state", "overview_checksum")))
            intact = [header[-1] == "overview_checksum", *(row[-1] == _row_checksum(row[:-1]) for row in rows)]
    except (TracelensError, ValueError, LookupError, TypeError, AttributeError):
        return False
    if not all(intact):
        raise TracelensError(f"{path}: someone has edited it, so it will not be written over; name another file")
    return True
