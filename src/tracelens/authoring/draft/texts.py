"""A text as a list of pieces, some fixed and some taken from references, and how a suite writes such a text."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from tracelens.authoring.draft.recordings import Sample
from tracelens.authoring.draft.references import Given, Reference
from tracelens.authoring.draft.spelling import one_or_list, placeholder, quoted
from tracelens.suite.expressions import has_placeholder

Pieces = list[str | Reference]

LONGEST_TEXT = 300
WORD = re.compile(r"[\w.@+-]+")
_WORD_OR_CHARACTER = re.compile(f"{WORD.pattern}|.", re.DOTALL)


def cut(text: str, references: Sequence[Reference], sample: Sample) -> Pieces:
    """The text, with each reference in place of its value. Of two with one value, the first is taken."""
    by_text: dict[str, Reference] = {}
    for reference in references:
        value = reference.value(sample)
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


def shared_pieces(given: Given, *choices: Sequence[Reference], tried: int = 1) -> Pieces | None:
    """Pieces that give every call's text. It cuts the first few texts with each choice of references in turn."""
    cuts = (cut(text, references, sample) for references in choices for sample, text in islice(given, tried))
    return next((pieces for pieces in cuts if all(filled(pieces, sample) == text for sample, text in given)), None)


def in_words(pieces: Pieces) -> Pieces:
    """With each word, and each character between words, as a piece of its own."""
    return [word for one in pieces for word in (_WORD_OR_CHARACTER.findall(one) if isinstance(one, str) else [one])]


def fixed_texts(pieces: Pieces) -> list[str]:
    return [piece for piece in pieces if isinstance(piece, str)]


def _joined(words: Pieces) -> Pieces:
    """The same pieces, with neighbouring texts joined into one."""
    pieces: Pieces = []
    for word in words:
        if isinstance(word, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += word
        else:
            pieces.append(word)
    return pieces


def filled(pieces: Pieces, sample: Sample) -> str:
    return "".join(piece if isinstance(piece, str) else str(piece.value(sample)) for piece in pieces)


def template(pieces: Pieces, sample: Sample | None = None) -> str:
    """Text that gives those pieces. Braces that the run itself held must not be read as placeholders."""
    match pieces := _joined(pieces):
        case [str(text)] if not has_placeholder(text):
            return text
        case [Reference() as only] if sample:
            return placeholder(only.code if type(only.value(sample)) is str else f"({only.code}) | string")
    texts = fixed_texts(pieces)
    if not "".join(texts).strip() or any(re.search(r"endraw|\{$", text) for text in texts):
        return placeholder(" ~ ".join(quoted(p) if isinstance(p, str) else f"({p.code})" for p in ["", *pieces]))
    return "".join(_verbatim(p) if isinstance(p, str) else placeholder(p.code) for p in pieces)


def _verbatim(text: str) -> str:
    return f"{{% raw %}}{text}{{% endraw %}}" if re.search(r"\{[{%#]", text) else text


def literal(value: Any) -> Any:
    return template([value]) if type(value) is str else value


def containing(parts: list[Pieces], sample: Sample) -> dict[str, Any] | None:
    """A matcher for a text that holds all of those parts. None if there are none."""
    written = list(dict.fromkeys(template(part, sample) for part in parts))
    return {"$contains": one_or_list(written)} if written else None
