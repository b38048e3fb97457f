"""Keeping credentials out of messages and files."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_SECRET_NAME = re.compile(
    r"(?:password|passwd|secret|credentials?|token|(?:api|access|auth|secret)key|authorization|signature|cookie"
    r"|(?<![a-z])(?:key|pass|auth|sig|pat)|[_-]pwd)(?:_?\d+)?$",
    re.IGNORECASE,
)
_SWITCHES = ("", "true", "false", "none")
_URL_USER = re.compile(r"(?<=://)[^\s/:@\"']*(?::(?!\d+[/?])[^\s\"]*)?@")
_URL_PASSWORD = re.compile(r"://[^\s/:@\"]*:([^\s/\"]+)@")
_ASSIGNMENT = re.compile(r"(?<![\w.-])([\w.-]+)=([^\s&\"';]+)")
_SCHEME = re.compile(r"\b(Bearer|Basic) (?![a-z]+\b(?![=+/.~-]))[\w.~+/=-]{6,}")


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Masks what looks like a credential, the given secrets, and those that the environment holds."""
    known = {spelling for secret in (*secrets, *environment_secrets()) for spelling in _spellings(secret)}
    # A very short secret would match inside ordinary words, which spoils the message and gives the secret away.
    for secret in sorted((secret for secret in known if len(secret) >= 4), key=len, reverse=True):
        text = text.replace(secret, MASK)
    text = _SCHEME.sub(rf"\1 {MASK}", _URL_USER.sub(f"{MASK}@", text))
    return _ASSIGNMENT.sub(lambda pair: f"{pair[1]}={MASK}" if is_secret_name(pair[1]) else pair[0], text)


def credential_in(text: str, secrets: dict[str, str] | None = None) -> str | None:
    """Names a credential that some data holds. Stricter than `redact`, because data is withheld on its word."""
    if _URL_PASSWORD.search(text):
        return "a URL with a password"
    for secret, name in (environment_secrets() if secrets is None else secrets).items():
        unlike_a_word = len(secret) >= 20 or (len(secret) >= 7 and len({char.isdigit() for char in secret}) == 2)
        if unlike_a_word and any(spelling in text for spelling in _spellings(secret)):
            return f"the secret in ${name}"
    return None


def _spellings(secret: str) -> set[str]:
    """As it is, and as a URL may have it."""
    encoded = (quote(secret, safe=safe, errors="replace") for safe in ("", "/"))
    return {secret, *encoded, quote_plus(secret, errors="replace"), secret.replace(" ", "+"), unquote(secret)}


def environment_secrets() -> dict[str, str]:
    """Each secret, with the name of its variable. A caller with many texts to look at asks once."""
    return _secrets_of(tuple(os.environ.items()))


@lru_cache(maxsize=1)
def _secrets_of(environment: tuple[tuple[str, str], ...]) -> dict[str, str]:
    found = {value: name for name, value in environment if value.lower() not in _SWITCHES and is_secret_name(name)}
    return found | {password: name for name, value in environment for password in _URL_PASSWORD.findall(value)}
