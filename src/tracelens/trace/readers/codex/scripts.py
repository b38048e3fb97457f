"""What can be told of an `exec` script's calls from its JavaScript, for rollouts that do not log them."""

import json
import re
from typing import Any, NamedTuple

from tracelens.jsondata import parsed
from tracelens.trace.model import Call

_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | ("(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? | `(?:[^`\\]|\\.)*+`?
    | -?\d[\d.]* | [\w$]+ | => | && | \|\| | \?[?.] | \S)""",
    re.VERBOSE | re.DOTALL,
)
_CONTROL_FLOW = frozenset("if for while switch function try return throw exit => && || ?".split())  # noqa: SIM905
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Mention(NamedTuple):
    tool: str
    args: Any
    """None unless they are written out as a literal."""


class Script(NamedTuple):
    mentions: list[Mention]
    straight: bool
    """It has no branch or loop, so if it completed, each call in it was made exactly once."""


def scan(script: Call) -> Script:
    tokens = [token for token in _TOKEN.findall(str(script.args.get("input", ""))) if token]
    mentions, straight = [], _CONTROL_FLOW.isdisjoint(tokens)
    for at in (n for n, token in enumerate(tokens) if token == "tools"):
        match tokens[at + 1 : at + 4]:
            case [".", tool, "("]:
                mentions.append(Mention(tool, _literal(tokens, at + 4)))
            case _:
                mentions.append(Mention("a tool chosen as it runs", None))
                straight = False
    return Script(mentions, straight)


def _literal(tokens: list[str], start: int) -> Any:
    """Spells a call's argument as JSON, which fails unless it is made of literals alone."""
    spelt: list[str] = []
    for position in range(start, len(tokens)):
        token, following = tokens[position], "".join(tokens[position + 1 : position + 2])
        if token == ")":
            return parsed(" ".join(spelt) or "{}")
        if token == "(" or (token[0] == "`" and "${" in token):
            break
        if token[0] in "\"'`":
            token = json.dumps(_ESCAPE.sub(_unescape, token[1:-1]))
        elif following == ":":
            token = json.dumps(token)
        if token != "," or following not in ("}", "]", ")"):
            spelt.append(token)
    return None


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
