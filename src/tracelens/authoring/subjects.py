"""An educated guess at what a call is about: the things that its arguments name, and which arguments matter."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tracelens.jsondata import fingerprint
from tracelens.trace.effects import words
from tracelens.trace.model import Call

if TYPE_CHECKING:
    from tracelens.suite.sql import Tables


def any_word(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NAMES_A_THING = any_word("""id ids table path file filename dir directory url uri key name bucket collection queue
    topic channel app application account user customer order project repo resource host sheet dataset target""")
_PROSE = any_word("""description thought thoughts reasoning rationale explanation justification summary comment note
    notes""")
_NOTICES = any_word("notify notification mail email message sms announce")
_CAUTIOUS = any_word("dispute escalate refer review flag hold reject deny decline skip defer manual quarantine")
_TUNING = any_word("timeout timeout_ms yield_time_ms max_output_tokens")
_SQL = re.compile(r"\s*(?:--[^\n]*\n\s*)*(select|with|insert|update|delete|create|drop|alter|truncate|merge)\s", re.I)
_LONGEST_SQL = 20_000
_LONGEST_NAME = 300


def sql_tables(value: Any) -> "Tables | None":
    """The tables of a value that is SQL, by their bare names."""
    if type(value) is not str or len(value) > _LONGEST_SQL or not _SQL.match(value):
        return None
    from tracelens.suite.sql import Tables, tables

    found = tables(value, None)
    if not found or not any(found):
        return None
    return Tables(*(frozenset(name for name in names if "." not in name) for names in found))


def is_notice(tool: str) -> bool:
    return not _NOTICES.isdisjoint(words(tool))


def is_cautious(tool: str) -> bool:
    """Whether the tool's name says that it declines to act, or leaves the matter to someone else."""
    return not _CAUTIOUS.isdisjoint(words(tool))


def likeness(name: str, other: str) -> float:
    """Zero if two names share no word, and otherwise larger the more alike they are."""
    if set(words(name)).isdisjoint(words(other)):
        return 0
    return SequenceMatcher(None, name, other).ratio() + 1


@lru_cache(maxsize=4096)
def names_a_thing(argument: str) -> bool:
    return not _NAMES_A_THING.isdisjoint(words(argument)[-1:])


def is_incidental(call: Call, argument: str) -> bool:
    """Whether the argument is the agent's own wording or tuning, which no two good runs need share."""
    return argument != "command" if call.kind == "shell" else argument in _PROSE or argument in _TUNING


def essence(call: Call, changes: dict[str, Any] | None = None) -> bytes:
    """Equal for calls that differ only in what is incidental."""
    args = call.args | (changes or {})
    return fingerprint((call.name, {name: value for name, value in args.items() if not is_incidental(call, name)}))


def resources(call: Call) -> frozenset[str]:
    """The tables, files and records that a call names."""
    return frozenset(_resources(call))


def _resources(call: Call) -> Iterator[str]:
    if call.kind == "shell":
        yield from (
            path.rpartition("/")[2]
            for path in re.findall(r"[\w./-]+", str(call.args.get("command"))[:2000])
            if "." in path[1:]
        )
        return
    for name, value in call.args.items():
        if found := sql_tables(value):
            yield from found.reads | found.writes
        elif type(value) in (str, int) and names_a_thing(name) and len(text := str(value)) <= _LONGEST_NAME:
            # One tool takes a file's whole path and the next a relative one.
            is_file = words(name)[-1] in ("path", "file", "filename")
            yield text.rpartition("/")[2] if is_file else text.lower() if name == "table" else text
