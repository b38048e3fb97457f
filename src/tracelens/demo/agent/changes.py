"""Ways to get a call's arguments wrong. Each gives new arguments, and leaves those that it was given as they are."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from random import Random
from typing import Any

Args = dict[str, Any]
Change = Callable[[Args, dict[str, Any], Random], Args]
"""From the right arguments, the run's inputs and a source of chance."""

SAME_READBACK = (
    "select * from {table} where period = '{start}' order by app",
    "select * from {table} where period like '{start}%'",
    "select * from {table} where date(period) = date('{start}')",
    "select s.* from {table} s where s.period between '{start}' and '{end}'",
    "select * from {table} where period >= '{start}' and period <= '{end}' order by 2, 3",
    "select * from {table} where period = '{start}' limit 500",
    "with staged as (select * from {table}) select * from staged where period = '{start}'",
)
OTHER_READBACK = (
    "select count(*) from {table} where period = '{start}'",
    "select * from {table} where period = '{start}' limit 3",
    "select distinct app from {table} where period = '{start}'",
    "select * from {table} where period < '{start}'",
    "select * from {table} where period = '{start}' and app = 'billing'",
    "select max(period) from {table}",
)
SAME_SUM = (
    "select round(sum(revenue), 2) from {table} where period = '{start}'",
    "select period, sum(revenue) from {table} where period = '{start}' group by period",
    "select count(*) as apps, sum(revenue) as total from {table} where period = '{start}'",
    "select total(revenue) from {table} where period = '{start}'",
)
OTHER_SUM = (
    "select avg(revenue) as total from {table} where period = '{start}'",
    "select count(*) as total from {table} where period = '{start}'",
    "select max(revenue) from {table} where period = '{start}'",
    "select sum(revenue) as total from {table} where period <> '{start}'",
)
SAME_NOTE = (
    "Figures for {first.day} {first:%B %Y} to {last.day} {last:%B %Y} are ready.",
    "Published for {first:%b} {first.day}, {first.year} through {last:%b} {last.day}, {last.year}.",
    "Period closed: {first:%Y/%m/%d} - {last:%Y/%m/%d}.",
    "Covers the {days} days from {start}.",
    "Ready for review: the {days} days up to and including {end}.",
)
OTHER_NOTE = (
    "Done.",
    "The tables are up to date.",
    "Figures for {before:%B %Y} are ready.",
    "Published everything up to {before:%Y-%m-%d}.",
    "Latest period published, no issues found.",
)


def given(**values: Any) -> Change:
    return lambda args, inputs, chance: args | values


def days_later(days: int, *names: str) -> Change:
    def change(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
        return args | {name: (date.fromisoformat(args[name]) + timedelta(days)).isoformat() for name in names}

    return change


def worded(name: str, wordings: tuple[str, ...]) -> Change:
    def change(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
        first, last = date.fromisoformat(inputs["start"]), date.fromisoformat(inputs["end"])
        table = re.search(r"from (\w+)", args[name], re.IGNORECASE)
        facts = {"first": first, "last": last, "before": first - timedelta(1), "days": (last - first).days + 1}
        return args | {name: chance.choice(wordings).format(**inputs, **facts, table=table and table[1])}

    return change


def month_before(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    last = date.fromisoformat(args["start"]).replace(day=1) - timedelta(1)
    return args | {"start": last.replace(day=1).isoformat(), "end": last.isoformat()}


def period_by_its_end(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    return args | {"period": inputs["end"]}


def draft_table(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    return args | {"table": f"{args['table']}_draft"}


def other_memory_basis(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    return args | {"memory_basis": chance.choice(["rss", "requested"])}


def tenth_of(name: str) -> Change:
    return lambda args, inputs, chance: args | {name: round(args[name] / 10, 2)}


def equal_weights(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    return args | {"weights": dict.fromkeys(args["weights"], 1)}


def one_resource_less(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    dropped = chance.choice(args["resource_ids"])
    return args | {"resource_ids": [name for name in args["resource_ids"] if name != dropped]}


def misplaced_point(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    """One figure of one row is ten times too small."""
    rows = [dict(row) for row in args["rows"]]
    if figures := [(row, name) for row in rows for name, value in row.items() if isinstance(value, float) and value]:
        row, name = chance.choice(figures)
        row[name] = round(row[name] / 10, 3)
    return args | {"rows": rows}


def zero_for_null(args: Args, inputs: dict[str, Any], chance: Random) -> Args:
    return args | {"rows": [{name: 0 if cell is None else cell for name, cell in row.items()} for row in args["rows"]]}
