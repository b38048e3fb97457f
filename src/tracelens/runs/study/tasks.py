"""A study's tasks, from a CSV or JSON Lines file."""

import csv
import io
from pathlib import Path
from typing import Any, NamedTuple

from tracelens.errors import TracelensError
from tracelens.files import read_text
from tracelens.jsondata import json_lines


class Task(NamedTuple):
    name: str
    inputs: dict[str, Any]


def read_tasks(path: Path) -> list[Task]:
    """A row is a task. Its `name` names it, and its `inputs`, or else all of its other fields, are its inputs."""
    text = read_text(path)
    rows = _csv_rows(text, path) if path.suffix.lower() in (".csv", ".tsv") else _json_rows(text, path)
    if not rows:
        raise TracelensError(f"{path}: it holds no tasks")
    tasks = []
    for number, row in enumerate(rows, 1):
        name = "" if (given := row.pop("name", None)) is None else str(given).strip()
        inputs = row["inputs"] if row.keys() == {"inputs"} and isinstance(row["inputs"], dict) else row
        tasks.append(Task(name or str(number), inputs))
    return tasks


def _csv_rows(text: str, path: Path) -> list[dict[str, Any]]:
    heading = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=heading.count), skipinitialspace=True, strict=True)
    filled, rows = (cells for cells in reader if "".join(cells).strip()), []
    try:
        names = ["name" if name.strip().lower() == "name" else name.strip() for name in next(filled, [])]
        if twice := next((name for name in names if name and names.count(name) > 1), None):
            raise csv.Error(f"the column '{twice}' is given twice")
        for cells in filled:
            if len(cells) != len(names):
                raise csv.Error(f"the heading has {len(names)} columns, and this row has {len(cells)}")
            rows.append({name: cell for name, cell in zip(names, cells, strict=True) if name})
    except csv.Error as error:
        raise TracelensError(f"{path}:{reader.line_num}: {error}") from None
    return rows


def _json_rows(text: str, path: Path) -> list[dict[str, Any]]:
    rows = dict(json_lines(text, path))
    if number := next((number for number, row in rows.items() if not isinstance(row, dict)), None):
        raise TracelensError(f"{path}:{number}: each line must be one task, as a JSON object")
    return list(rows.values())
