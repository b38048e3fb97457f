"""The sentences that an agent's message asserts, read through its Markdown."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FENCED = re.compile(r"```(.*?)(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_TALLY = re.compile(r"(?m)^\W*(?:Tests:? +)?(\d+ (?:passed|failed|passing|failing)\b.*)")
_SENTENCE = re.compile(r"(?:[^.!?\n]+|[.!?](?=[^\s*]))+[.!?]?")
_HEADING = re.compile(r"#+ .*|\W{0,3}\*\*[^*]+\*\*:?")
_ITEM = re.compile(r"[-*+•] |\d+[.)] |[|✅✓✔❌✗]")
_NOT_YET = re.compile(
    r"""\W*(?:\w+:\ )?(?:(?:now|next|then|first|finally|so),?\ )?
    (?: if|once|when|until|unless|let|please|run|ensure|verify|confirm|check|make(?!\ \w+`)|get|to|goal|todo
    |i['’]ll|i\ will|i['’]m\ going|(?:i|we)\ (?:need|want)|you\ (?:can|should|may|need) )\b | .{0,4}\[\ \]""",
    re.VERBOSE,
)
_INTRODUCES_A_PLAN = re.compile(
    r"""\b(?: (?<!test\ )plan|next\ steps?|criteria|(?<!as\ )expect(?:ed|ations?)?|requirements?|requires?|goals?|to-?do
    | remaining|left\ to
    | before\ (?:you\ )?merg\w+|definition\ of\ done|done\ when|should|will|would|example|suggested|template )\b""",
    re.VERBOSE,
)


class Sentence(NamedTuple):
    text: str
    lead: str
    """The heading that it stands under, or the line that introduces its list, in lower case."""


def sentences(text: str) -> Iterator[Sentence]:
    """Quotations and code are not the agent's own words, apart from a tally of tests that it shows as its result."""
    if "```" in text or ">" in text:
        text = _FENCED.sub(lambda block: "".join(f"- tests: {line}\n" for line in _TALLY.findall(block[1] or "")), text)
    heading = lead = ""
    for line in filter(None, map(str.strip, text.removeprefix("THOUGHT:").split("\n"))):
        is_an_item = bool(_ITEM.match(line))
        found = _SENTENCE.findall(line)
        for one in found:
            yield Sentence(one[:1000], lead if is_an_item else heading)
        if _HEADING.fullmatch(line):
            heading = lead = line.lower()
        elif not is_an_item:
            lead = found[-1].lower() if found and line.rstrip("*").endswith(":") else heading


def is_still_to_come(sentence: Sentence) -> bool:
    """True of a question, an instruction and a part of a plan. A ticked box in a plan is a report."""
    lowered = sentence.text.lower()
    is_planned = _INTRODUCES_A_PLAN.search(sentence.lead) and not re.search(r"\[x\]|[✅✓✔]", lowered)
    return lowered.endswith("?") or bool(is_planned or _NOT_YET.match(lowered))
