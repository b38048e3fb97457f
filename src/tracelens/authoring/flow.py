"""How the calls of one run depend on each other, as far as the run itself shows. No suite is consulted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from tracelens.authoring.subjects import is_incidental, resources
from tracelens.suite.toolset import ToolSet
from tracelens.trace.effects import effect
from tracelens.trace.model import Call, Trace

_WORD = re.compile(r"[\w@][\w./@+-]*\w")
_QUOTED = re.compile(r"""['"]([\w .-]{3,60})['"]""")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_HASH_AT_THE_END = re.compile(r"(?<=[-@+])[0-9a-f]{7,}$")
_LIKE_AN_ID = re.compile(r"[\d./@_-]")
_LONGEST_TOKEN = 200
_TEXT_SEARCHED = 50_000
_REMEMBERED_USES = 20
_SAID, _ISSUED, _RETURNED = range(3)  # the events of a run, in their order within one tick


class Flow:
    """The dependencies of each successful call that is not housekeeping, under the index of the call."""

    def __init__(self, trace: Trace, inputs: Mapping[str, Any], writes: ToolSet | None = None) -> None:
        self.calls = [call for call in trace.calls if call.status == "ok" and not call.is_housekeeping]
        self.effects = {call.index: effect(call) for call in self.calls}
        for call in self.calls if writes else ():
            if writes and call not in writes:
                self.effects[call.index] = "read"
            elif self.effects[call.index] == "unknown":
                self.effects[call.index] = "write"
        self.resources = {call.index: resources(call) for call in self.calls}
        self.sources: dict[int, set[int]] = defaultdict(set)
        """The calls whose results first held a value that this call passes on."""
        self.relays: dict[int, set[int]] = defaultdict(set)
        """The readbacks that held a number that this call passes on."""
        self.gathers: dict[int, set[int]] = defaultdict(set)
        """The look-ups of the entities that this call's rows are about. Computed values leave no other trace."""
        self.reads_back: dict[int, set[int]] = defaultdict(set)
        """The writes to what this call reads."""
        self.follows: dict[int, set[int]] = defaultdict(set)
        """The calls that had used what this call changes, and for commands the changes around them."""
        self._known: set[str] = set()
        self._first: dict[str, int] = {}
        self._find_conflicts()
        self._find_sources(trace, inputs)
        self._find_gathered()
        self.feeding = {source for sources in (*self.sources.values(), *self.gathers.values()) for source in sources}

    def _find_conflicts(self) -> None:
        uses: dict[str, list[Call]] = defaultdict(list)
        commands: list[Call] = []
        changes: list[Call] = []
        for call in self.calls:
            does, names = self.effects[call.index], self.resources[call.index]
            for other in (other for name in names for other in uses[name][-_REMEMBERED_USES:]):
                did, theirs = self.effects[other.index], self.resources[other.index]
                if not other.returned_before(call) or not (names <= theirs or theirs <= names):
                    continue
                if did == "write" and does != "write":
                    self.reads_back[call.index].add(other.index)
                elif does == "write":
                    self.follows[call.index].add(other.index)
            for name in names:
                uses[name].append(call)
            if does in ("write", "command"):
                earlier = (changes if does == "command" else commands)[-_REMEMBERED_USES:]
                self.follows[call.index].update(other.index for other in earlier if other.returned_before(call))
                changes.append(call)
                commands += [call] if does == "command" else []

    def _find_sources(self, trace: Trace, inputs: Mapping[str, Any]) -> None:
        known, first = self._known, self._first
        known.update(tokens(list(inputs.values())))
        relayed: dict[str, int] = {}
        events: list[tuple[int, int, Any]] = [
            (m.tick, _SAID, m.text) for m in trace.messages if m.role == "user" and m.parent is None
        ]
        events += [(call.issued, _ISSUED, call) for call in self.calls]
        events += [(call.returned, _RETURNED, call) for call in self.calls if call.returned is not None]
        for _, kind, subject in sorted(events, key=lambda event: event[:2]):
            if kind == _SAID:
                known.update(tokens(subject), _WORD.findall(subject[:_TEXT_SEARCHED]))
            elif kind == _ISSUED:
                passed = [value for name, value in subject.args.items() if not is_incidental(subject, name)]
                for token in (*tokens(passed, all_keys=True), *_ids_in_paths(passed)):
                    if token in relayed:
                        self.relays[subject.index].add(relayed[token])
                    if self.is_learnt(token):
                        self.sources[subject.index].add(first[token])
                    else:
                        known.add(token)
            else:
                for token in tokens(subject.result):
                    first.setdefault(token, subject.index)
                    if subject.index in self.reads_back and _NUMBER.fullmatch(token):
                        relayed[token] = subject.index

    def _find_gathered(self) -> None:
        asked: dict[tuple[str, str], dict[str, Call]] = defaultdict(dict)
        for call in self.calls:
            if self.effects[call.index] == "read":
                for name, value in call.args.items():
                    if type(value) is str and not is_incidental(call, name):
                        asked[call.name, name][value] = call
            elif named := set(tokens([value for value in call.args.values() if type(value) is list])):
                for lookups in asked.values():
                    found = [lookups[value] for value in named if value in lookups]
                    if len(found) > 1:  # one value that they share is a month or a region, and no entity
                        self.gathers[call.index].update(one.index for one in found if one.returned_before(call))

    def is_learnt(self, token: str) -> bool:
        """Whether the agent had this from a result, and not from the user, the inputs or its own head."""
        return token in self._first and token not in self._known

    def source_of(self, token: str) -> int | None:
        """The call from whose result the agent learnt this."""
        return self._first[token] if self.is_learnt(token) else None

    def is_told(self, token: str) -> bool:
        """Whether the agent had this before any result gave it."""
        return token in self._known

    def must_follow(self, call: Call) -> dict[int, str]:
        """The calls that it would be plainly wrong to issue this one before, each with the reason."""
        return {
            **dict.fromkeys(self.reads_back.get(call.index, ()), "whose write it reads"),
            **dict.fromkeys(self.gathers.get(call.index, ()), "which looked up one of its rows"),
            **dict.fromkeys(self.sources.get(call.index, ()), "whose result it uses"),
        }

    def independent(self, earlier: Call, later: Call) -> bool:
        """Whether their order plainly does not matter."""
        if earlier.index not in self.effects or later.index not in self.effects:
            return False
        if earlier.index in self.must_follow(later) or earlier.index in self.relays.get(later.index, ()):
            return False
        effects = {self.effects[earlier.index], self.effects[later.index]}
        ours, theirs = self.resources[earlier.index], self.resources[later.index]
        return effects == {"read"} or ("command" not in effects and bool(ours and theirs) and ours.isdisjoint(theirs))


def tokens(value: Any, *, all_keys: bool = False) -> Iterator[str]:
    """The parts of a value that are too particular to turn up twice by chance."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if type(value) is dict:
            waiting += value.values()
            yield from (key for key in value if len(key) > 2 and (all_keys or re.search(r"[\d/@-]", key)))
        elif type(value) is list:
            waiting += reversed(value)
        elif type(value) in (int, float):
            yield from _number(repr(value))
        elif type(value) is str:
            yield from _number(value) if _NUMBER.fullmatch(value) else _text(value)


def _ids_in_paths(values: list[Any]) -> Iterator[str]:
    """The parts of a URL or a path that may be ids, as in /payouts/po_17/send."""
    for value in values:
        if type(value) is str and "/" in value and len(value) <= _LONGEST_TOKEN:
            yield from (part for part in re.findall(r"(?<=/)[\w.@-]{3,}", value) if re.search(r"\d", part))


def _number(text: str) -> Iterator[str]:
    text = text.rstrip("0").rstrip(".") if "." in text else text
    if len(text.replace(".", "").strip("-0")) >= 3:
        yield text


def _text(text: str) -> Iterator[str]:
    if 2 < len(text) <= _LONGEST_TOKEN or (len(text) == 2 and _LIKE_AN_ID.search(text)):
        yield text
    if not _WORD.fullmatch(text):
        text = text[:_TEXT_SEARCHED]
        yield from _QUOTED.findall(text)
        for word in _WORD.findall(text):
            if _NUMBER.fullmatch(word):
                yield from _number(word)
            elif len(word) > 2 and _LIKE_AN_ID.search(word):
                yield word
                yield from _HASH_AT_THE_END.findall(word)
