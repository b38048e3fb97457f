"""What a step's `call` and `where` can say to pick out a call."""

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import filterfalse, islice
from typing import Any

from tracelens.authoring.draft.inputs import Inputs
from tracelens.authoring.draft.recordings import Recording, Sample
from tracelens.authoring.draft.secrets import Secrets, is_secret_name
from tracelens.authoring.draft.spelling import one_or_list, placeholder
from tracelens.authoring.draft.texts import (
    LONGEST_TEXT,
    Pieces,
    containing,
    cut,
    filled,
    literal,
    template,
)
from tracelens.authoring.subjects import is_incidental, sql_tables
from tracelens.suite.compare import ABSENT, same
from tracelens.trace.model import Call

_EXCERPT = 100
_SHORTEST_PASSAGE = 12
_SEARCHED = 3000
_NUMBERED = re.compile(r"((?<!\w)(?=[^\W\d]*\d)\w+(?:\.\d\w*)*)")
_HASH_OR_SERIAL = re.compile(r"[0-9a-f]{6,}")


class Selectors:
    def __init__(self, runs: list[Recording]) -> None:
        self.inputs, self.secrets = Inputs(runs), Secrets(run.trace for run in runs)
        self._is_one_run = len(runs) == 1
        self._in_every_run = set.intersection(*map(_numbered_words, runs))
        self._passage_counts = cache(_passage_counts)
        servers = defaultdict(set)
        for run in runs:
            for call in run.trace.calls:
                servers[run, call.tool].add(call.server)
        # The bare name serves every harness, unless two servers in one run both have it.
        self._shared = {tool for (_, tool), names in servers.items() if len(names) > 1}
        self._shared -= {tool for (_, tool), names in servers.items() if None in names}

    def tool_of(self, call: Call) -> str:
        return "shell" if call.kind == "shell" else call.name if call.tool in self._shared else call.tool

    def of(self, sample: Sample, name: str) -> Any:
        """What `where` would say of this argument, or ABSENT if it cannot be used to pick out the call."""
        value = sample.call.args.get(name, ABSENT)
        if is_incidental(sample.call, name) or is_secret_name(name):
            return ABSENT
        if value is ABSENT:
            return {"$absent": True}
        if found := sql_tables(value):
            verb, names = ("$writes", found.writes) if found.writes else ("$reads", found.reads)
            return {verb: one_or_list(list(map(literal, sorted(names))))}
        for reference in self.inputs.for_argument(name, whole=True):
            if same(reference.value(sample), value):
                return placeholder(reference.code)
        if type(value) is str:
            return self._text(value, sample, name)
        return value if type(value) in (int, bool) or value is None else ABSENT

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

    def _text(self, text: str, sample: Sample, name: str) -> Any:
        public = self.secrets.public_parts(text[:_SEARCHED])
        if public is None and len(text) <= LONGEST_TEXT:
            pieces = self.pieces(text, sample, name)
            lasting = self.lasting_parts(pieces, sample)
            if len(lasting) == 1:
                return template(pieces, sample)
            parts = [part for part in lasting if re.search(r"\w", filled(part, sample))]
        else:
            excerpts = self._excerpts(text, sample.run, name) if public is None else list(map(_excerpt, public[:3]))
            parts = [self.pieces(part, sample, name) for part in excerpts]
        return containing(parts, sample) or ABSENT

    def _excerpts(self, text: str, run: Recording, name: str) -> list[str]:
        """A long text's beginning. Patches and scripts often begin alike, and then get a passage of their own too."""
        counts = self._passage_counts(run, name)
        beginning, *others = _passages(text)
        if counts[beginning] == 1 and "\n" not in beginning:
            return [beginning]
        own = (one for one in others if counts[one] == 1 and len(one) > _SHORTEST_PASSAGE and one not in beginning)
        return [beginning, *islice(filterfalse(self.secrets.are_in, own), 1)]


def _numbered_words(run: Recording) -> set[str]:
    commands = (str(call.args.get("command"))[:LONGEST_TEXT] for call in run.flow.calls if call.kind == "shell")
    return {word for command in commands for word in _NUMBERED.findall(command)}


def _passage_counts(run: Recording, name: str) -> Counter[str]:
    texts = {value for call in run.flow.calls if type(value := call.args.get(name)) is str}
    return Counter(passage for text in texts for passage in _passages(text))


def _passages(text: str) -> list[str]:
    lines = (_excerpt(line.strip()) for line in text[:_SEARCHED].split("\n"))
    ending = text[-_EXCERPT:].partition(" ")[2] if len(text) <= _SEARCHED else ""
    return list(dict.fromkeys([_excerpt(text), *lines, ending]))


def _excerpt(text: str) -> str:
    """Ends between words, so that no input is cut in half."""
    return text if len(text) <= _EXCERPT else text[:_EXCERPT].rpartition(" ")[0] or text[:_EXCERPT]
