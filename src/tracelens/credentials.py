"""Telling what is a credential: by its shape, by the name that it stands under, or because the environment holds it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from tracelens.jsondata import sorted_json
from tracelens.lazy_regex import lazy_regex

Span = tuple[int, int]

# Whatever stands under a certain name is a credential. A likely name is often something else, such as a parser's
# token or a function's signature, so its value must also be unlike a word.
_CERTAIN = (
    r"pass(?:word|wd|phrase|code)|[_-]pwd|(?:api|access|private|secret|auth)[_-]?key|[_-]secret"
    r"|(?:access|auth|api|bearer|refresh)[_-]?token|amz-signature"
)
_LIKELY = r"secret|token|credentials?|authorization|cookie|signature|(?<![a-z])(?:pass|pwd|auth|sig|pat)"
_NAME = rf"(?:(?P<certain>{_CERTAIN})|{_LIKELY})(?:_?\d+)?"
_ENDS_IN_NAME = lazy_regex(rf"{_NAME}$", re.IGNORECASE)
_ENDS_IN_KEY = lazy_regex(r"(?<![a-z])key(?:_?\d+)?$", re.IGNORECASE)
_PAGE_MARKER = lazy_regex(r"(?:page|next|continuation|pagination|cursor|sync)[_-]?token$", re.IGNORECASE)

# A quote may be escaped, as it is in JSON inside JSON. A value that a message has cut short has no closing quote.
_VALUE = r"""(?:\\*(?P<quote>["']))?(?P<secret>(?(quote)(?:(?!\\*(?P=quote)).){1,4000}|[^\s"'`&;,)}\]\\]+))"""
_CALL_OR_ATTRIBUTE = lazy_regex(r"[A-Za-z_]\w*(?:[(\[]|(?:\.[A-Za-z_]+)+(?:$|[(\[]))")
_VARIABLE = lazy_regex(r"(?:[a-z_]*_|[A-Z_]*_)?(?i:password|passwd|pwd|secret|token|key)\d?")
_PLACEHOLDER = lazy_regex(r"\*+$|\$[A-Z_{(]|[<{\[]|%[s(]|(?i:true|false|none|null)$")
_NAME_ENDS = (
    "pass(?:word|wd|phrase|code)? pwd key secret token credentials? auth(?:orization)? cookie sig(?:nature)? pat"
)
_NAME_END = f"(?:{_NAME_ENDS.replace(' ', '|')})"
_NAME_AND_SIGN = lazy_regex(rf"""{_NAME_END}_?\d*(?P<sign>=(?!=)|\\*["']\]? ?[:=] ?(?=\\*["'\d])|: | = | is | (?!-))""")
_LAST_WORD = lazy_regex(r"[\w-]*$")
_ASSIGNED_VALUE = lazy_regex(_VALUE)
# A shape is compiled and tried only on a text that holds one of its hints, which most texts do not.
_SHAPES = [
    (("://",), r"""://(?P<secret>[^\s/:@"']*:(?!\d+[/?])[^\s"]{0,500}|(?!git@)[^\s/:@"']+)@"""),
    (("://",), r"""://(?P<secret>[^\s/:@"']*:(?!\d*…)[^\s/"@]+)…"""),
    (("bearer ",), r"(?i)\bbearer (?!(?-i:[A-Z]?[a-z]+)\b(?![=+/~-]|\.\w))(?P<secret>[\w.~+/=-]{4,})"),
    (("basic ",), r"\bBasic (?![A-Z]?[a-z]+\b(?!=))(?P<secret>[A-Za-z0-9+/]{8,}=*)"),
    (("authorization",), r"(?i)authorization\\*[\"']?: ?\\*[\"']?[a-z]+ (?P<secret>[\w.~+/=-]{8,})"),
    (("cookie",), r"""(?i)\bcookie\\*["']?: ?\\*["']?(?P<secret>[\w.-]+=[^"'\\\n]+)"""),
    (("curl",), r"""\bcurl\b[^\n|;]{0,500}?\s(?:-u|--user)[ =]?\\*["']?[^\s:]{0,200}:(?P<secret>[^\s"'\\]+)"""),
    (("mysql", "mariadb"), rf"\b(?:mysql\w*|mariadb)\b[^\n|;]{{0,200}}?\s-p{_VALUE}"),
    (("sshpass", " login"), rf"\b(?:sshpass|(?:docker|podman|az) login)\b[^\n|;]{{0,200}}?\s-p ?{_VALUE}"),
    (("identified by", "password '"), rf"(?i)(?:identified by|password) (?='){_VALUE}"),
    (("key=",), r"(?:[A-Z]_KEY=\\*[\"']?|[?&]key=)(?=[^\s&]*\d)(?P<secret>[\w.~+/=%-]{8,})"),
    (("private key",), r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?P<secret>[^-\"]+)"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]+)"),
    (
        (
            "sk-",
            "k_live",
            "k_test",
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "_pat_",
            "glpat-",
            "xox",
            "hf_",
            "npm_",
        ),
        r"(?<![\w-])(?P<secret>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_)"
        r"(?=[\w-]*(?:\d|[a-z][A-Z]))(?:[\w-]{16,}|[\w-]{6,}(?=…)))",
    ),
    (("akia", "asia", "aiza"), r"\b(?P<secret>A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{16,})"),
    (("eyj",), r"\b(?P<secret>eyJ[\w-]{8,}(?:\.[\w.-]{8,}|(?=…)))"),
]
_HINTS = [
    *((end[0], f"{end[1:]}(?![a-z])") for end in _NAME_ENDS.split()),
    *((hint[0], re.escape(hint[1:])) for hints, _ in _SHAPES for hint in hints),
]
# Grouped by their first letters, the hints are searched for three times as fast.
_HINT = lazy_regex(
    "|".join(
        f"{first}(?:{'|'.join(rest for _, rest in same)})" for first, same in groupby(sorted(_HINTS), itemgetter(0))
    )
)
_URL_PASSWORD = lazy_regex(r"://[^\s/:@\"]*:([^\s/\"]+)@")
SHORTEST_SECRET = 4
"""A shorter secret would be found inside ordinary words, which spoils the text and gives the secret away."""


def is_secret_name(name: str) -> bool:
    """Whether a header, a parameter or a variable of this name may hold a credential."""
    return bool(_ENDS_IN_NAME.search(name) or _ENDS_IN_KEY.search(name))


def is_credential(name: str, value: object) -> bool:
    """Whether the value is a credential, going by the name that it stands under."""
    named = _named(name[-60:])
    if named is None or type(value) not in (str, int) or _PLACEHOLDER.match(text := str(value)) or not text:
        return False
    return named == "certain" or (type(value) is str and _is_unlike_a_word(text))


@lru_cache(maxsize=4096)
def _named(name: str) -> str | None:
    found = None if _PAGE_MARKER.search(name) else _ENDS_IN_NAME.search(name)
    return found and ("certain" if found["certain"] or name.endswith("Secret") else "likely")


def _is_unlike_a_word(text: str) -> bool:
    if any(char in text for char in " ()[]"):
        return False
    return len(text) >= 16 or (len(text) >= 6 and len({char.isdigit() for char in text}) == 2)


def _is_assigned_secret(name: str, sign: str, value: re.Match[str]) -> bool:
    """In source code and in prose, what follows `password =` or `password is` is rarely the password itself."""
    text = value["secret"]
    if sign == " " and not name.startswith("--"):
        return False
    if value["quote"]:
        return is_credential(name, text)
    if _CALL_OR_ATTRIBUTE.match(text) or _VARIABLE.fullmatch(text) or not is_credential(name, text):
        return False
    return sign in ("=", " ") or (_is_unlike_a_word(text) and not re.fullmatch(r"[A-Za-z_]+|[\d.:]+", text))


def shaped_spans(text: str) -> Iterator[Span]:
    """Where the text has a credential that is known by its shape, or by the name before it."""
    lowered = text.encode("ascii", "replace").decode().lower()  # str.lower alone can change a text's length
    if not _HINT.search(lowered):
        return
    for found in _NAME_AND_SIGN.finditer(lowered):
        name = _LAST_WORD.findall(text, max(found.start() - 30, 0), found.start("sign"))[0]
        value = _named(name) and _ASSIGNED_VALUE.match(text, found.end())
        if value and _is_assigned_secret(name, found["sign"], value):
            yield value.span("secret")
    for hints, shape in _SHAPES:
        if any(hint in lowered for hint in hints):
            yield from (one.span("secret") for one in re.finditer(shape, text) if not _PLACEHOLDER.match(one["secret"]))


def has_hint(text: str) -> bool:
    """A text without one has no credential that is known by its shape or its name."""
    return _HINT.search(text.lower()) is not None


def named_parts(holder: Any) -> Iterator[tuple[Any, bool]]:
    """The values of an object or a list, each with whether it is named as a credential."""
    if type(holder) is dict:
        # Headers and environments also come as a list of {name, value}.
        label = holder.get("name", holder.get("key")) if "value" in holder else None
        for name, part in holder.items():
            yield part, is_credential(label if name == "value" and type(label) is str else str(name), part)
    else:
        for before, part in zip([None, *holder], holder, strict=False):
            yield part, type(before) is str and before.startswith("--") and is_credential(before, part)


def distinct_secrets_in(data: Sequence[Any]) -> set[str]:
    """The credentials in plain data that are distinct enough to be looked for elsewhere."""
    found = set[str]()
    waiting = [one for one in data if has_hint(sorted_json(one))] if has_hint(sorted_json(data)) else []
    while waiting:
        one = waiting.pop()
        if type(one) is str:
            for start, end in shaped_spans(one):
                # The password of a URL is often repeated without its user.
                for secret in (one[start:end], one[start:end].rpartition(":")[2]):
                    if _is_unlike_a_word(secret) or (len(secret) >= 8 and not secret.islower()):
                        found.add(secret)
        elif type(one) in (dict, list, tuple):
            for part, named in named_parts(one):
                waiting.append(part)
                if named and not _VARIABLE.fullmatch(str(part)):
                    found.add(str(part))
    return found


def credential_in(text: str) -> str | None:
    """Names a credential that some data holds for certain. Data is withheld from a run folder on its word."""
    if _URL_PASSWORD.search(text):
        return "a URL with a password"
    for secret, name in environment_secrets().items():
        if any(spelling in text for spelling in spellings_of(secret)):
            return f"the secret in ${name}"
    return None


def may_hold_environment_secret(text: str) -> bool:
    """Whether one of them starts anywhere in the text, which may have been cut or wrapped since."""
    starts = {one[: 2 * SHORTEST_SECRET] for secret in environment_secrets() for one in spellings_of(secret)}
    cut_short = {f"{start[:length]}…" for start in starts for length in range(SHORTEST_SECRET, len(start))}
    return any(start in text for start in starts | cut_short)


@lru_cache(maxsize=256)
def spellings_of(secret: str) -> frozenset[str]:
    """As it is, and as a URL or a JSON text may have it."""
    encoded = (quote(secret, safe=safe, errors="replace") for safe in ("", "/"))
    escaped = secret.replace("\\", "\\\\").replace('"', '\\"')
    in_a_form = quote_plus(secret, errors="replace"), secret.replace(" ", "+")
    return frozenset({secret, escaped, unquote(secret), *encoded, *in_a_form})


def environment_secrets() -> dict[str, str]:
    """Each secret, with the name of its variable. One that is an ordinary word, such as "postgres", is left out."""
    return _secrets_of(tuple(os.environ.items()))


@lru_cache(maxsize=1)
def _secrets_of(environment: tuple[tuple[str, str], ...]) -> dict[str, str]:
    found = {value: name for name, value in environment if is_secret_name(name) and name != "PWD"}
    found |= {password: name for name, value in environment for password in _URL_PASSWORD.findall(value)}
    return {secret: name for secret, name in found.items() if _is_unlike_a_word(secret.replace(" ", ""))}
