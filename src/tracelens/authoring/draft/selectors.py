"""What a step's `where` can say to pick out a call."""

import re
from collections import Counter
from typing import Any, NamedTuple

from tracelens.authoring.draft.inputs import Inputs
from tracelens.authoring.draft.model import Recording, Sample
from tracelens.authoring.draft.secrets import Secrets, is_secret_name
from tracelens.authoring.draft.spelling import Pieces, cut, explains, filled, joined, literal, placeholder, template
from tracelens.authoring.subjects import is_incidental, sql_tables
from tracelens.jsondata import fingerprint
from tracelens.suite.compare import ABSENT

LONGEST_TEXT = 300
_EXCERPT = 100
_SHORTEST_PASSAGE = 12
_SEARCHED = 3000
_NUMBERED = re.compile(r"((?<!\w)(?=[^\W\d]*\d)\w+(?:\.\d\w*)*)")
_HASH_OR_SERIAL = re.compile(r"[0-9a-f]{6,}")


class Selector(NamedTuple):
    raw: Any
    label: str
    """Words for the step's id."""

    @property
    def key(self) -> bytes:
        return fingerprint(self.raw)


class Selectors:
    def __init__(self, runs: list[Recording]) -> None:
        self.inputs, self.secrets = Inputs(runs), Secrets(run.trace for run in runs)
        self._is_one_run = len(runs) == 1
        self._in_every_run = set.intersection(*map(_numbered_words, runs))
        self._passages: dict[tuple[Recording, str], Counter[str]] = {}

    def of(self, sample: Sample, name: str) -> Selector | None:
        """What `where` would say of this argument, or None if it cannot be used to pick out the call."""
        value = sample.call.args.get(name, ABSENT)
        if is_incidental(sample.call, name) or is_secret_name(name):
            return None
        if value is ABSENT:
            return Selector({"$absent": True}, "")
        if found := sql_tables(value):
            verb, names = ("$writes", sorted(found.writes)) if found.writes else ("$reads", sorted(found.reads))
            return Selector({verb: literal(names[0]) if len(names) == 1 else list(map(literal, names))}, names[0])
        for reference in self.inputs.for_argument(name, whole=True):
            if explains(reference, [sample], [value]):
                return Selector(placeholder(reference.code), reference.code.removeprefix("inputs"))
        if type(value) is str:
            return self._text(value, sample, name)
        return Selector(value, f"{name} {value}") if type(value) in (int, bool) or value is None else None

    def pieces(self, text: str, sample: Sample, name: str) -> Pieces:
        return cut(text, self.inputs.for_argument(name, whole=False), sample)

    def _is_passing(self, word: str, sample: Sample) -> bool:
        """Whether a word of a command is a version, a hash or an id that the next run will not have."""
        if sample.call.kind != "shell" or not _NUMBERED.fullmatch(word):
            return False
        if self._is_one_run:
            return bool(_HASH_OR_SERIAL.fullmatch(word)) and sample.run.flow.is_learnt(word)
        return word not in self._in_every_run

    def lasting_parts(self, pieces: Pieces, sample: Sample) -> list[Pieces]:
        """The stretches of a command between the words that the next run will not have."""
        parts: list[Pieces] = [[]]
        for piece in pieces:
            for word in _NUMBERED.split(piece) if isinstance(piece, str) else [piece]:
                if isinstance(word, str) and self._is_passing(word, sample):
                    parts.append([])
                elif word:
                    parts[-1].append(word)
        return parts

    def _text(self, text: str, sample: Sample, name: str) -> Selector | None:
        parts = self.secrets.public_parts(text[:_SEARCHED])
        if parts is None and len(text) <= LONGEST_TEXT:
            pieces = self.pieces(text, sample, name)
            lasting = self.lasting_parts(pieces, sample)
            if len(lasting) == 1:
                return Selector(template(pieces, sample), _wording(pieces))
            telling = [part for part in map(joined, lasting) if re.search(r"\w", filled(part, sample))]
            return _containing([template(part, sample) for part in telling], " ".join(map(_wording, telling)))
        excerpts = [_excerpt(part) for part in ([text] if parts is None else parts)[:3]]
        if parts is None and (own := self._own_passage(text, sample.run, name)):
            excerpts.append(own)
        written = [template(self.pieces(part, sample, name), sample) for part in excerpts]
        return _containing(written, "".join(excerpts[:1]))

    def _own_passage(self, text: str, run: Recording, name: str) -> str | None:
        """Patches and scripts often begin alike. A passage that no other has then tells them apart."""
        if (run, name) not in self._passages:
            texts = {value for call in run.flow.calls if type(value := call.args.get(name)) is str}
            self._passages[run, name] = Counter(passage for one in texts for passage in _passages(one))
        counts = self._passages[run, name]
        beginning, *others = _passages(text)
        if counts[beginning] == 1 and "\n" not in beginning:
            return None
        own = (passage for passage in others if counts[passage] == 1 and passage not in beginning)
        return next(
            (passage for passage in own if len(passage) > _SHORTEST_PASSAGE and not self.secrets.are_in(passage)), None
        )


def _containing(parts: list[str], label: str) -> Selector | None:
    return Selector({"$contains": parts[0] if len(parts) == 1 else parts}, label) if parts else None


def _wording(pieces: Pieces) -> str:
    return " ".join(piece for piece in pieces if isinstance(piece, str))


def _numbered_words(run: Recording) -> set[str]:
    commands = (str(call.args.get("command"))[:LONGEST_TEXT] for call in run.flow.calls if call.kind == "shell")
    return {word for command in commands for word in _NUMBERED.findall(command)}


def _passages(text: str) -> list[str]:
    lines = (_excerpt(line.strip()) for line in text[:_SEARCHED].split("\n"))
    ending = text[-_EXCERPT:].partition(" ")[2] if len(text) <= _SEARCHED else ""
    return list(dict.fromkeys([_excerpt(text), *lines, ending]))


def _excerpt(text: str) -> str:
    """Ends between words, so that no input is cut in half."""
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rpartition(" ")[0] or text[:_EXCERPT]
