"""Escapes recorded values, so that the suite language reads them as data and not as expressions or matchers."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tracelens.authoring.draft.model import Reference, Sample
from tracelens.suite.compare import ABSENT, same
from tracelens.suite.expressions import has_placeholder

Pieces = list[str | Reference]

_METHODS = frozenset(dir(dict))
_KEYWORDS = frozenset({"true", "false", "none", "True", "False", "None"})


def quoted(text: str) -> str:
    """The text as a string inside an expression."""
    if re.fullmatch(r"[\w .,:/@+-]*", text):
        return f"'{text}'"
    return json.dumps(text).replace("{", r"\u007b").replace("}", r"\u007d")


def as_code(value: Any) -> str:
    """A text, a number, a boolean or null inside an expression."""
    return quoted(value) if type(value) is str else repr(value).lower()


def is_field_name(name: str) -> bool:
    """Whether it can stand in the `attribute` of a filter."""
    return name.isascii() and name.isidentifier()


def is_plain_name(name: str) -> bool:
    return is_field_name(name) and name not in _METHODS | _KEYWORDS and name[0] != "_"


def member(name: str) -> str:
    return f".{name}" if is_plain_name(name) else f"[{quoted(name)}]"


def placeholder(code: str) -> str:
    return f"{{{{ {code} }}}}"


def key(name: str) -> str:
    return f"${name}" if name.startswith("$") else name


def value_of(reference: Reference, sample: Sample) -> Any:
    try:
        return reference.value(sample)
    except (LookupError, TypeError, ValueError, OverflowError):
        return ABSENT


def is_filled(value: Any) -> bool:
    return value is not ABSENT and bool(value)


def explains(reference: Reference, samples: Sequence[Sample], values: Sequence[Any]) -> bool:
    return all(same(value_of(reference, sample), value) for sample, value in zip(samples, values, strict=True))


def varies(values: Sequence[Any]) -> bool:
    return not all(same(values[0], value) for value in values)


def cut(text: str, references: Sequence[Reference], sample: Sample) -> Pieces:
    """The text, with each reference in place of its value. Of two with one value, the first is taken."""
    by_text: dict[str, Reference] = {}
    for reference in references:
        value = value_of(reference, sample)
        if type(value) in (str, int, float) and value != "" and str(value) in text:
            by_text.setdefault(str(value), reference)
    if not by_text:
        return [text]
    options = "|".join(map(_standing_alone, sorted(by_text, key=len, reverse=True)))
    return [by_text[part] if n % 2 else part for n, part in enumerate(re.split(f"({options})", text)) if part]


def _standing_alone(text: str) -> str:
    """A pattern for the text by itself: not 500 in 1500, nor 2026-11 in 2026-11-15, but 1.2 in v1.2."""
    not_a_tail = "" if re.search(r"[a-zA-Z]", text) else r"(?<!\d[.-])"
    before = rf"(?:(?<=\bv)(?=\d)|(?<![^\W_]){not_a_tail})" if text[0].isalnum() else ""
    after = r"(?:(?=T\d)|(?![^\W_]|[.-]\d))" if text[-1].isdigit() else r"(?![^\W_])" if text[-1].isalnum() else ""
    return before + re.escape(text) + after


def joined(words: Pieces) -> Pieces:
    """The same pieces, with neighbouring texts joined into one."""
    pieces: Pieces = []
    for word in words:
        if isinstance(word, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += word
        else:
            pieces.append(word)
    return pieces


def filled(pieces: Pieces, sample: Sample) -> str:
    return "".join(piece if isinstance(piece, str) else str(value_of(piece, sample)) for piece in pieces)


def template(pieces: Pieces, sample: Sample | None = None) -> str:
    """Text that gives those pieces. Braces that the run itself held must not be read as placeholders."""
    texts = [piece for piece in pieces if isinstance(piece, str)]
    references = [piece for piece in pieces if not isinstance(piece, str)]
    if not references and not has_placeholder("".join(texts)):
        return "".join(texts)
    if len(pieces) == 1 and references and sample:
        is_text = type(value_of(references[0], sample)) is str
        return placeholder(references[0].code if is_text else f"({references[0].code}) | string")
    if not "".join(texts).strip() or any(re.search(r"endraw|\{$", text) for text in texts):
        return placeholder(" ~ ".join(quoted(p) if isinstance(p, str) else f"({p.code})" for p in ["", *pieces]))
    return "".join(_verbatim(p) if isinstance(p, str) else placeholder(p.code) for p in pieces)


def _verbatim(text: str) -> str:
    return f"{{% raw %}}{text}{{% endraw %}}" if re.search(r"\{[{%#]", text) else text


def literal(value: Any) -> Any:
    return template([value]) if type(value) is str else value
