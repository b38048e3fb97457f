"""An educated guess at what a call does and to what, from its tool's name and its arguments."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from tracelens.jsondata import fingerprint
from tracelens.trace.model import Call
from tracelens.trace.tools import known_read_only

if TYPE_CHECKING:
    from tracelens.suite.sql import Tables

# A command may read or change anything. An unknown tool is not assumed to touch more than it names.
Effect = Literal["read", "write", "command", "unknown"]


def _any_word(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READ_VERBS = _any_word("""get list search find read fetch query lookup look describe show check view count calculate
    compute think inspect retrieve browse grep glob preview validate verify round""")
_WRITE_VERBS = _any_word("""write create update delete insert upsert set put send cancel edit modify save upload remove
    add apply publish drop move rename append replace submit deploy pay close merge push notify truncate clear approve
    assign register""")
# In book_flight the first word is a verb, and in book_search it is not.
_WRITE_VERBS_OR_NOUNS = _any_word("""book post record log store stage commit patch change return exchange transfer
    refund charge issue mark""")
_READ_COMMANDS = _any_word("ls cat head tail grep rg wc pwd cd echo which stat file tree du diff nl sort jq date")
_READ_SUBCOMMANDS = re.compile(r"git (status|diff|log|show|blame|grep|ls-files)\b|sed -n\b|find (?!.* -(exec|delete))")
_NAMES_A_THING = _any_word("""id ids table path file filename dir directory url uri key name bucket collection queue
    topic channel app application account user customer order project repo resource host sheet dataset target""")
_PROSE = _any_word("""description thought thoughts reasoning rationale explanation justification summary comment note
    notes""")
_NOTICES = _any_word("notify notification mail email message sms announce")
_TUNING = _any_word("timeout timeout_ms yield_time_ms max_output_tokens")
_SQL = re.compile(r"\s*(?:--[^\n]*\n\s*)*(select|with|insert|update|delete|create|drop|alter|truncate|merge)\s", re.I)
_LONGEST_SQL = 20_000
_LONGEST_NAME = 300


@lru_cache(maxsize=4096)
def words(name: str) -> list[str]:
    """getUserID, get-user-id and get_user_id are the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)]


def sql_tables(value: Any) -> "Tables | None":
    """The tables of a value that is SQL, by their bare names."""
    if type(value) is not str or len(value) > _LONGEST_SQL or not _SQL.match(value):
        return None
    from tracelens.suite.sql import Tables, tables

    found = tables(value, None)
    if not found or not any(found):
        return None
    return Tables(*(frozenset(name for name in names if "." not in name) for names in found))


def effect(call: Call) -> Effect:
    if call.kind == "shell":
        return "read" if _only_looks(str(call.args.get("command"))) else "command"
    if known_read_only(call):
        return "read"
    if statements := [found for value in call.args.values() if (found := sql_tables(value))]:
        return "write" if any(found.writes for found in statements) else "read"
    for word in words(call.tool):
        if word in _READ_VERBS or word in _WRITE_VERBS:
            return "read" if word in _READ_VERBS else "write"
    return "write" if _WRITE_VERBS_OR_NOUNS.intersection(words(call.tool)[:1]) else "unknown"


def _only_looks(command: str) -> bool:
    if re.search(r"[>`]|\$\(", re.sub(r"2>\s*(&1|/dev/null)", "", command)):
        return False
    parts = [part.strip() for part in re.split(r"[|;&\n]+", re.sub(r"2>&1|\"[^\"]*\"|'[^']*'", "", command))]
    return all(part.split()[0] in _READ_COMMANDS or _READ_SUBCOMMANDS.match(part) for part in parts if part)


def is_notice(tool: str) -> bool:
    return not _NOTICES.isdisjoint(words(tool))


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
