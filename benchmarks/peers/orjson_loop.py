"""The least that any reader of a JSONL log must do: parse each line and keep it."""

import sys
from pathlib import Path

import orjson

with Path(sys.argv[1]).open("rb") as lines:
    records = [orjson.loads(line) for line in lines]
