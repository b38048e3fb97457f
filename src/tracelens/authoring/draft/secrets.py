"""Finds the credentials in the recorded calls, which must not reach a file that will be committed.

A draft loses little by leaving a value out, so this is stricter than the masker, and drops doubtful values too.
"""

import re
from collections.abc import Iterable
from typing import Any

from tracelens.masking import Masker
from tracelens.trace.effects import words
from tracelens.trace.model import Trace

_SECRET_WORD = re.compile(
    r"pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|cookie|signature|authorization|auth"
    r"|(?:api|access|private|secret|auth)_?key|pin|cvv|cvc|ssn|otp|card_number"
)
# Long, and with capitals, small letters and digits: too random for a name.
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[a-z0-9]*[A-Z])(?=[A-Z0-9]*[a-z])(?=[A-Za-z]*\d)[A-Za-z0-9]{24,}")


def is_secret_name(name: str) -> bool:
    parts = words(name)
    return any(_SECRET_WORD.fullmatch(word) for word in (*parts[-1:], "_".join(parts[-2:]))) or bool(
        {"password", "secret"} & set(parts)
    )


class Secrets:
    """The runs' credentials. A value that is named as a secret in one place is treated as one everywhere."""

    def __init__(self, traces: Iterable[Trace]) -> None:
        self._masker = Masker.knowing(*((call.args, call.result) for trace in traces for call in trace.calls))

    def public_parts(self, text: str) -> list[str] | None:
        """What lies around the secrets in a text. None if it holds none."""
        spans = sorted([*self._masker.spans(text), *(found.span() for found in _RANDOM.finditer(text))])
        if not spans:
            return None
        parts, position = [], 0
        for start, end in spans:
            parts.append(text[position:start])
            position = max(position, end)
        return [part for part in (*parts, text[position:]) if re.search(r"\w", part)]

    def are_in(self, value: Any) -> bool:
        if type(value) is dict:
            return any(is_secret_name(name) or self.are_in(name) or self.are_in(part) for name, part in value.items())
        if type(value) is list:
            return any(map(self.are_in, value))
        return type(value) is str and self.public_parts(value) is not None
