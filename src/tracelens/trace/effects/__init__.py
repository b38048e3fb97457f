"""What a call does: whether it reads or writes, which commands it runs, and which files it changes."""

import re
from functools import lru_cache
from typing import Literal

from tracelens.trace.effects.commands import Command, commands_of
from tracelens.trace.effects.edits import EDITING_TOOLS, Edit, edits_of, is_edit
from tracelens.trace.model import Call

__all__ = ["Command", "Edit", "Effect", "commands_of", "edits_of", "effect", "is_edit", "may_write", "waits", "words"]

Effect = Literal["read", "write", "command", "unknown"]
"""A `command` may read or change anything. An `unknown` tool has a name that says neither."""


def _any_word(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READ_VERBS = _any_word("""get list ls search find read fetch query lookup look describe show check view count calculate
    compute think inspect retrieve browse grep glob preview validate verify round webfetch websearch""")
_WRITE_VERBS = _any_word("""write create update delete insert upsert set put send cancel edit modify save upload remove
    add apply publish drop move rename append replace submit deploy pay close merge push notify truncate clear approve
    assign register""")
# In book_flight the first word is a verb, and in book_search it is not.
_WRITE_VERBS_OR_NOUNS = _any_word("""book post record log store stage commit patch change return exchange transfer
    refund charge issue mark""")
_READING_PROGRAMS = _any_word("""ls cat head tail grep egrep rg wc pwd cd echo printf which stat file tree du diff nl
    sort uniq cut tr jq date true test [ [[ command type whereis""")
_READING_GIT = _any_word("status diff log show blame grep ls-files rev-parse")
_WAITING = re.compile(r"(?i)(^|[_-])(sleep|wait|watch|poll|await|write_stdin)([_-]|$)")
_SQL = re.compile(r"(?is)\s*(?:--[^\n]*\n\s*)*(select|with|insert|update|delete|create|drop|alter|truncate|merge)\s")
_SQL_QUOTES = re.compile(r"'[^']*'|--[^\n]*")
_SQL_WRITE = re.compile(
    r"(?i)\b(into\s+[\w\"]|update\s+(\S+\s+){1,3}set\s|delete\s+from\s|truncate\s"
    r"|(create|drop|alter)\s+(\w+\s+){0,3}(table|view|index|schema|database)\s)"
)


@lru_cache(maxsize=4096)
def words(name: str) -> list[str]:
    """getUserID, get-user-id and get_user_id are the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", name)]


def effect(call: Call) -> Effect:
    """An educated guess, from the tool's name and from any command line or SQL among its arguments."""
    if call.kind == "shell":
        commands = commands_of(call)
        return "read" if commands and all(map(only_reads, commands)) else "command"
    if call.kind == "housekeeping" or (call.tool in EDITING_TOOLS and call.args.get("command") == "view"):
        return "read"
    named = _effect_of_name(call.tool)
    sql = [_SQL_QUOTES.sub("", text) for text in call.args.values() if type(text) is str and _SQL.match(text)]
    if not sql:
        return named
    if any(map(_SQL_WRITE.search, sql)):
        return "write"
    return "read" if named == "unknown" and any("from" in text.lower().split() for text in sql) else named


def may_write(call: Call) -> bool:
    """True unless the call was refused or is known only to read."""
    return call.status != "denied" and effect(call) != "read"


def waits(call: Call) -> bool:
    """Whether the call lets time pass, so that asking the same thing again afterwards is polling."""
    if call.kind != "shell":
        return _is_named_for_waiting(call.tool)
    names = (word for command in commands_of(call) for word in (command.program, *command.operands))
    return any(_is_named_for_waiting(name) for name in names if "." not in name and "/" not in name)


@lru_cache(maxsize=4096)
def _is_named_for_waiting(name: str) -> bool:
    return bool(_WAITING.search(name))


def only_reads(command: Command) -> bool:
    if command.outputs:
        return False
    match command.program:
        case "git":
            return "".join(command.operands[:1]) in _READING_GIT
        case "sed":
            return not command.has_option("i", "--in-place")
        case "find":
            return not any(word.startswith(("-exec", "-delete")) for word in command.arguments)
    return command.program in _READING_PROGRAMS


@lru_cache(maxsize=4096)
def _effect_of_name(tool: str) -> Effect:
    if tool in EDITING_TOOLS:
        return "write"
    # In get_or_create_user, the second verb is the one that matters.
    parts = words(tool)
    if not {"and", "or"}.isdisjoint(parts) and not _WRITE_VERBS.isdisjoint(parts):
        return "write"
    for word in parts:
        if word in _READ_VERBS or word in _WRITE_VERBS:
            return "read" if word in _READ_VERBS else "write"
    return "write" if _WRITE_VERBS_OR_NOUNS.intersection(parts[:1]) else "unknown"
