"""Credentials in the recorded calls, which must not reach a file that will be committed."""

import re
from collections.abc import Iterable
from typing import Any

from tracelens.authoring.effects import words
from tracelens.evidence.credentials import credential_in, environment_secrets
from tracelens.trace.model import Trace

_NAME = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|cookie|signature"
    r"|(?:api|access|private|secret|auth)[_-]?key)"
)
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'&;,]+)"""
_SHAPES = [
    re.compile(shape)
    for shape in (
        rf"""(?i)(?:(?<![a-z])|pg|db){_NAME}(?:_\w{{1,30}})?\\?["']?\s{{0,3}}(?:[=:]|\sis\s)\s{{0,3}}\\?{_VALUE}""",
        rf"(?i)(?:[-_]{_NAME}|\bpassword|\bidentified by|\bbearer|\bbasic|\bauthorization: \w{{1,20}}) +{_VALUE}",
        r"""(?i)\b(?:cookie|authorization): *(?P<secret>[^"'\n]+)""",
        r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,500})@",
        r"""(?:\s-u|--user)[ =]?["']?[^\s:]{0,200}:(?P<secret>[^\s"']+)""",
        rf"\b(?:mysql\w*|mariadb|sshpass|docker login)\b[^\n|;]{{0,200}}?\s-p ?{_VALUE}",
        rf"\b[A-Z_]{{1,40}}_KEY={_VALUE}",
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*)",
        r"\b(?P<secret>(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{12,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w.-]{8,})",
        # Long, and with capitals, small letters and digits: too random for a name.
        r"(?<![A-Za-z0-9])(?P<secret>(?=[a-z0-9]*[A-Z])(?=[A-Z0-9]*[a-z])(?=[A-Za-z]*\d)[A-Za-z0-9]{24,})",
    )
]
_SECRET_WORD = re.compile(rf"{_NAME}|authorization|auth|pin|cvv|cvc|ssn|otp|card_number")
_SHORTEST_KNOWN = 4


def is_secret_name(name: str) -> bool:
    parts = words(name)
    return any(_SECRET_WORD.fullmatch(word) for word in (*parts[-1:], "_".join(parts[-2:]))) or bool(
        {"password", "secret"} & set(parts)
    )


class Secrets:
    """A value that was named as a secret anywhere in the runs is one everywhere."""

    def __init__(self, traces: Iterable[Trace]) -> None:
        known: set[str] = set()
        for call in (call for trace in traces for call in trace.calls):
            _collect(call.args, known, is_secret=False, in_text=True)
            _collect(call.result, known, is_secret=False, in_text=False)
        self._environment = environment_secrets()
        self._known = [value for value in known if len(value) >= _SHORTEST_KNOWN]

    def public_parts(self, text: str) -> list[str] | None:
        """What lies around the secrets in a text. None if it holds none."""
        spans = [found.span("secret") for shape in _SHAPES for found in shape.finditer(text)]
        spans += [
            found.span() for value in self._known if value in text for found in re.finditer(re.escape(value), text)
        ]
        if not spans and not credential_in(text, self._environment):
            return None
        parts, position = [], 0
        for start, end in sorted(spans):
            parts.append(text[position:start])
            position = max(position, end)
        return [
            part
            for part in (*parts, text[position:])
            if re.search(r"\w", part) and not credential_in(part, self._environment)
        ]

    def are_in(self, value: Any) -> bool:
        if type(value) is dict:
            return any(is_secret_name(name) or self.are_in(name) or self.are_in(part) for name, part in value.items())
        if type(value) is list:
            return any(map(self.are_in, value))
        return type(value) is str and self.public_parts(value) is not None


def _collect(value: Any, known: set[str], *, is_secret: bool, in_text: bool) -> None:
    if type(value) is dict:
        # Headers and environments also come as a list of {name, value}.
        is_pair = any(type(value.get(key)) is str and is_secret_name(value[key][:80]) for key in ("name", "key"))
        for name, part in value.items():
            is_named = (is_secret_name(name) and "page" not in name.lower()) or (is_pair and name == "value")
            _collect(part, known, is_secret=is_named, in_text=in_text)
    elif type(value) is list:
        for before, part in zip([None, *value], value, strict=False):
            is_flagged = type(before) is str and before.startswith("--") and is_secret_name(before[:80])
            _collect(part, known, is_secret=is_secret or is_flagged, in_text=in_text)
    elif type(value) is str and is_secret:
        known.update((value, value.rpartition(" ")[2]))
    elif type(value) is str and in_text:
        found = (one["secret"].strip("\"'") for shape in _SHAPES for one in shape.finditer(value[:5000]))
        # In source code `token = result` names a variable, and that word is no secret elsewhere.
        known.update(secret for secret in found if re.search(r"\d", secret))
