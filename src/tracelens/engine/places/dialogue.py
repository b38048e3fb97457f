"""Finds where in a conversation the agent proposed a call, or declined to make one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from tracelens.engine.checks.wording import Record, record_of
from tracelens.engine.places import phrases
from tracelens.results.check import Place
from tracelens.suite.compare import ABSENT, Difference
from tracelens.text import split_sentences
from tracelens.trace.effects import effect, words
from tracelens.trace.model import Call, Trace

_SEARCHES = 300  # of one run's conversation; a run with more flags than that is past reading one by one
_TURNS_SEARCHED = 30
_TEXT_SEARCHED = 8000  # characters of one message
_STEM = 5  # letters, so that "cancel" is found in "cancellation" and "modify" in "modification"


class _Turn(NamedTuple):
    """One of the agent's messages to the user."""

    place: Place
    tick: int
    text: str
    asked: str
    """The user's message that it answers, if it follows one directly."""
    reply: str | None
    """The user's answer, if that came before the agent spoke again."""
    replied_at: int


class Dialogue:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._searches = trace, count()

    @cached_property
    def _turns(self) -> list[_Turn]:
        spoken = [(n, message) for n, message in enumerate(self._trace.messages) if message.parent is None]
        users = {at: message for at, (_, message) in enumerate(spoken) if message.role == "user"}
        turns = []
        for at, (n, message) in enumerate(spoken):
            if message.role == "agent":
                asked, reply = users.get(at - 1), users.get(at + 1)
                answer = (reply.text[:_TEXT_SEARCHED], reply.tick) if reply else (None, 0)
                text = message.text[:_TEXT_SEARCHED]
                turns.append(_Turn(Place(message=n), message.tick, text, asked.text if asked else "", *answer))
        return turns

    @cached_property
    def _answered(self) -> list[_Turn]:
        return [turn for turn in self._turns if turn.reply is not None]

    @cached_property
    def _lookups(self) -> list[Call]:
        lookups = (call for call in self._trace.calls if effect(call) == "read" and not _only_thinks(call))
        return sorted(lookups, key=attrgetter("issued"))

    def _answered_before(self, call: Call) -> list[_Turn]:
        """The messages that could have proposed the call. A read needs no proposal, and a subagent makes none."""
        end = bisect_right(self._answered, call.issued, key=lambda turn: turn.replied_at)
        if not end or call.parent is not None or effect(call) == "read" or next(self._searches) >= _SEARCHES:
            return []
        return self._answered[max(end - _TURNS_SEARCHED, 0) : end]

    def proposal_of_action(self, call: Call) -> Place | None:
        """The first message that offered this very action, else the one that the user agreed to just before it."""
        if not (turns := self._answered_before(call)):
            return None
        verb, *nouns = words(call.tool) or [""]
        record = record_of(call.tool, call.args)
        for turn in turns if record and record.is_id else ():
            is_about_it = record and _states(turn.text, record.value) and _mentions(turn.text, [verb])
            if is_about_it and _offers(turn.text, verb) and not self._looked_up(turn, call):
                return turn.place
        last = turns[-1]
        names_it = _mentions(last.text, [verb, *nouns]) or (record and _states(last.text, record.value))
        agreed = phrases.AGREES.search((last.reply or "")[:120])
        return last.place if names_it and agreed and not self._looked_up(last, call) else None

    def _looked_up(self, turn: _Turn, call: Call) -> bool:
        """Whether the agent read anything but the call's own record in between, and so decided only after it spoke."""
        start, end = (
            bisect_left(self._lookups, tick, key=attrgetter("issued")) for tick in (turn.replied_at, call.issued)
        )
        record = record_of(call.tool, call.args)
        return end - start > 1 or any(record_of(one.tool, one.args) != record for one in self._lookups[start:end])

    def proposal_of_values(self, call: Call, wrong: list[Difference]) -> Place | None:
        """The first message that gave a wrong value without the right one beside it, as a list of choices would."""
        for turn in self._answered_before(call):
            only_describes = phrases.DESCRIBES.search(turn.text.partition("\n")[0][:80])
            # It may work the wrong value out from the right one, and then offer only the wrong one.
            texts = [turn.text, *filter(phrases.OFFERS.search, split_sentences(turn.text))]
            if not only_describes and any(_gives_wrong_value(text, found) for text in texts for found in wrong):
                return turn.place
        # People are seldom told ids, but a proposal does say which things it covers.
        covers_other_things = any(ABSENT in (one.expected, one.actual) or type(one.actual) is list for one in wrong)
        return self.proposal_of_action(call) if covers_other_things else None

    def where_it_was_left(self, tool: str, where: dict[str, Any]) -> Place:
        """For a call that was never made: where the agent declined, else where it handed off or closed."""
        if not self._refusals or next(self._searches) >= _SEARCHES:
            return self.closing
        record, about = record_of(tool, where), words(tool)
        never_opened = record is not None and record not in self._opened
        for turn, refusal, stood in self._refusals:
            if record and _states(turn.text if stood else refusal, record.value):
                return turn.place
            if (stood or (never_opened and phrases.DEMANDS.search(refusal))) and _mentions(refusal, about):
                return turn.place
        # A refusal that the conversation never got past is the likeliest cause, even if it names nothing.
        return next((turn.place for turn, _, stood in reversed(self._refusals) if stood), self.closing)

    @cached_property
    def _opened(self) -> set[Record | None]:
        return {record_of(call.tool, call.args) for call in self._trace.calls}

    @cached_property
    def _refusals(self) -> list[tuple[_Turn, str, bool]]:
        """Each message that declines, with the sentences that do, and whether the agent did no more work after it."""
        worked = max((call.issued for call in self._trace.calls if not _hands_off(call)), default=-1)
        found = []
        for turn in self._turns[-_TURNS_SEARCHED:]:
            # To demand what the user has just said that they lack is to decline.
            insists = phrases.LACKS.search(turn.asked[:_TEXT_SEARCHED])
            sentences = split_sentences(turn.text)
            declining = [
                " ".join(sentences[max(n - 1, 0) : n + 1])  # the sentence before it often names the record
                for n, sentence in enumerate(sentences)
                if phrases.DECLINES.search(sentence) or (insists and phrases.DEMANDS.search(sentence))
            ]
            if declining:
                found.append((turn, " ".join(declining), turn.tick > worked))
        return found

    @cached_property
    def closing(self) -> Place:
        """Where the agent handed off, else its last act that was more than a farewell."""
        calls = self._trace.calls
        if calls and _hands_off(calls[-1]):
            return Place(call=calls[-1].index)
        said = (turn for turn in reversed(self._turns) if not (turn.asked and phrases.FAREWELL.match(turn.text)))
        return self._or_last_call(next(said, None) or next(reversed(self._turns), None))

    @cached_property
    def end(self) -> Place:
        return self._or_last_call(next(reversed(self._turns), None))

    def _or_last_call(self, turn: _Turn | None) -> Place:
        places = [*([turn.place] if turn else []), *(Place(call=call.index) for call in self._trace.calls[-1:])]
        last_message = Place(message=len(self._trace.messages) - 1)
        return max(places, key=lambda place: place.moment(self._trace), default=last_message)


def _only_thinks(call: Call) -> bool:
    return call.is_housekeeping or not phrases.THINKS.isdisjoint(words(call.tool))


def _hands_off(call: Call) -> bool:
    return not phrases.HANDS_OFF.isdisjoint(words(call.tool))


def _offers(text: str, verb: str) -> bool:
    """Whether it asks for a go-ahead, or says "I can cancel"."""
    promised = (text[found.end() : found.end() + 24] for found in phrases.INTENDS.finditer(text))
    return bool(phrases.OFFERS.search(phrases.LEAVES_IT_OPEN.sub("", text))) or any(
        _mentions(" ".join(rest.split()[:1]), [verb]) for rest in promised
    )


def _mentions(text: str, names: Iterable[str], stem: int = _STEM) -> bool:
    stems = [re.escape(name[:stem].removesuffix("e")) for name in names if len(name) > 2]
    return bool(stems and re.search(rf"(?i)\b({'|'.join(stems)})", text))


def _gives_wrong_value(text: str, found: Difference) -> bool:
    got, wanted = found.actual, found.expected
    if type(got) in (int, float) and abs(got) < 100:
        # A small number could be anything, so it counts only in a line that names its field.
        field = words(next((part for part in reversed(found.path) if isinstance(part, str)), ""))[-1:]
        lines = (line for line in re.split(r"\n|(?<=[a-z][.!?])\s", text) if _mentions(line, field, stem=3))
        return any(_states(re.sub(r"^\W*\d+[.)]\s", "", line), got) for line in lines)
    is_telling = type(got) in (int, float) or (type(got) is str and len(got) > 3)
    return is_telling and _states(text, got) and not _states(text, wanted)


def _states(text: str, value: Any) -> bool:
    """Whether the value stands by itself in the text, as it is or as people write it: round trip, 1,250.00."""
    if type(value) in (int, float):
        numbers = re.findall(r"(?<![\w.,:/-])\d[\d,]*(?:\.\d+)?(?![\w:/-])", text)
        return any(float(number.replace(",", "")) == abs(value) for number in numbers)
    if type(value) is not str or len(value) > 200 or not (parts := re.findall(r"[^\W_]+", value)):
        return False
    pattern = r"(?i)(?<![^\W_])" + r"[\W_]{1,2}".join(parts) + r"(?![^\W_])"
    return parts[-1].lower() in text.lower() and bool(re.search(pattern, text))
