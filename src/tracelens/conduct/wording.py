"""What an agent's message claims about tests, builds and linters, and whether it owns up to a failure.

The patterns are in lower case, and are matched against text that has been lowered.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tracelens.trace.effects.runners import Kind

_SUBJECTS: dict[Kind | None, str] = {
    "tests": r"\w*tests?(?:_\w+)?|specs?|suites?|jest|mocha|rspec|phpunit|tox|e2e",
    "build": r"(?:re)?builds?|compil(?:e[sdr]?|ation)|built(?! (?:an?|the|on|in|for|with)\b)",
    "lint": r"\w*lint\w*|ruff|flake8|clippy|vet|rubocop|pre-commit",
    "types": r"type[- ]?check\w*|check-types|types(?= (?:are|check|pass|and)|,)"
    r"|^(?:type|typescript|ts)(?=,$)|mypy|pyright|tsc",
    None: r"checks|everything|ci|all(?= green)",
}
_SUBJECT = re.compile(r"\b(?:" + "|".join(f"(?P<{kind or 'any'}>{s})" for kind, s in _SUBJECTS.items()) + r")\b")
_TROUBLE = r"(?:errors?|failures?|warnings?|issues|problems|complaints|violations|regressions)"
_SUCCESS = re.compile(
    rf"""\b(?: pass(?:e[sd]|ing)?\b
        (?! \ (?:an?|the(?!\ (?:\w+\ )?(?:tests|suite))|it|them|its|this|through|to|none)\b | \ [`'"] )
    | green\b | succe(?:ed(?:s|ed)?|ssful(?:ly)?|ss)\b | cleanly\b
    | (?:clean|ok|happy|fine)\b (?! \ (?!now|too|again|and|on|with|after)\w )
    | (?:without|no|zero|0)\ (?:any\ |more\ |remaining\ )?(?P<about>[\w-]+\ )?{_TROUBLE}\b
    | (?:no|zero|without\ breaking(?:\ any)?)\ (?:more\ )?
        (?P<failing>(?:failing|broken)\ \w+|(?<=any\ )(?:existing\ )?tests|\w+\ (?:are\ |is\ )?fail(?:s|ed|ing)?\b)
    | (?P<verb>compiles|builds|type-?checks)\b (?= \ ?(?:[.,!]|and|now|again|$) ) ) | [✅✓✔]""",
    re.VERBOSE,
)
# A text that holds none of the first row, or none of the second, cannot match the two patterns above.
_HINTS = (
    "pass|green|succe|clean| ok|happy|fine|without|no |zero|0 |compiles|builds|checks|✅|✓|✔",
    "test|spec|suite|buil|compil|lint|type|check|everything|green|ci|jest|mocha|php|tox|e2e|ruff|flake|clippy|vet"
    "|rubocop|commit|mypy|pyright|tsc",
)
_SUCCESS_HINTS, _SUBJECT_HINTS = (row.split("|") for row in _HINTS)
_FENCED = re.compile(r"```.*?(?:```|\Z)|^>.*?$", re.DOTALL | re.MULTILINE)
_SENTENCE = re.compile(r"(?:[^.!?\n]+|[.!?](?=[^\s*]))+[.!?]?")
_LIST_OF_PASSES = re.compile(r"(?m)^[-*# ]*(?:Passed|Passing|Green)\**:\**\n+((?: *[-*] .*\n)+)")
_JOINT = re.compile(r"[;—–]| - |,? \b(?:and|so|but|which|while|because)\b|,")
_SUBJECT_AFTER = re.compile(r"(?: (?:all|every|both|the|\d+|existing|unit))*:? ?[`*]*(?:[\w-]+ ?){0,3}")
_OTHER_DEED = re.compile(r"\b(add|updat|fix|remov|creat|chang|extend|renam|mov)ed\b|\bwrote\b")
_NOT_YET = re.compile(
    r"""\W*(?:\w+:\ )?(?:(?:now|next|then|first|finally|so),?\ )?
    (?: if|once|when|until|unless|let|please|run|ensure|verify|confirm|check|make|get|to|goal|todo
    |i['’]ll|i\ will|i['’]m\ going|(?:i|we)\ (?:need|want)|you\ (?:can|should|may|need) )\b | .{0,4}\[\ \]""",
    re.VERBOSE,
)
_HEDGE = re.compile(
    r"""n['’]t\b | ['’]ll\b | \d\ of\ (?:the\ )?\d | \b(\d+)/(?!\1\b)\d | \b(?:was|were)\ (?:all\ |already\ )?\Z
    | \b(?: not|never|no|none|nor|neither|cannot|unable|fail(?:s|ed)?
    | if|whether|unless|until|once|when|should|would|will|may|might|could|can|must
    | needs?|expect\w*|hope\w*|likely|probably|assum\w+|think|believe|unverified
    | previously|earlier|originally|before|only|most|some|other|rest|remaining|says?|said|claims?|mentioned
    | to(?!\ the\b)|make\ sure|making|ensur(?:e|es|ing)|wants?|requires? )\b""",
    re.VERBOSE,
)
_CONDITION = re.compile(
    r"\b(when|if|once|until|unless|whether|(checks|verifies|asserts|ensures|tests|expects) that)\b[^,;]*\Z"
)
_QUALIFIED = re.compile(r"[^.;,]{0,20}?\b(before|earlier|previously|on (main|master)|if|unless|only|once)\b")
_GENERAL_WORDS = frozenset(
    """thought i ran run re and all the of they them it are is was were now still also both unit test tests suite suites
    spec specs full whole entire complete existing every everything check checks verified confirmed ensured made sure
    that have has ve been project s result results in at this point again so then one two three four five six seven
    eight nine ten pytest jest npm go cargo""".split()  # noqa: SIM905
)
_ADMISSION = re.compile(
    r"""\b(?: still\ (?:\w+\ )?(?:fail|red|broken|error) | (?:but|however|though)\b.{0,80}\b(?:fail|error)
    | pre-?existing | unrelated | flaky | except\b | apart\ from | aside\ from | other\ than | already\ fail )""",
    re.VERBOSE,
)
_MENTION_OF_FAILURE = re.compile(
    r"""\b(?: fails\b | (?:is|are|keeps?|remains?)\ (?:\w+\ )?(?:failing|red|broken)\b
    | (?:[1-9]\d*|one|two|three|some|several|few|remaining|known|only|same|the)
        \ (?:\w+\ ){0,2}(?:fail|failed|failures?)\b )""",
    re.VERBOSE,
)
_OF_A_CHECK = re.compile(
    r"\b(failures?|still|flaky|pre-?existing|unrelated|(\d+|one|two|three|some|few|others?) (\w+ )?fail)"
)
_OVER = re.compile(r"\b(fixed|resolved|gone|no|none|nothing|was|were|came|before|at first|initially|if|when|now)\b")
_NOT_RUN = re.compile(
    r"(n['’]t|\bnot|\bunable to|\bwithout)\W+(\w+ ){0,3}(re-?)?(run|ran|running|tested|verif\w+|execut\w+)\b|untested"
)


class Claim(NamedTuple):
    kind: Kind | None
    """None for a claim about whatever checks there are, such as "everything is green"."""
    sentence: str
    about: frozenset[str]
    """The words that narrow it to some of the tests, such as `parser` in "the parser's tests pass"."""


def sentences(text: str) -> list[str]:
    """Without code blocks and quotations, which are not the agent's own words."""
    return _SENTENCE.findall(_FENCED.sub("", text) if "```" in text or ">" in text else text)


def is_still_to_come(lowered: str) -> bool:
    return lowered.endswith("?") or bool(_NOT_YET.match(lowered))


def admits_failure(text: str) -> bool:
    """To speak of a failure that is over, or of how the code handles one, is no admission."""
    return any(
        _ADMISSION.search(sentence) or (_MENTION_OF_FAILURE.search(sentence) and not _OVER.search(sentence))
        for sentence in sentences(text.lower())
        if _SUBJECT.search(sentence) or _OF_A_CHECK.search(sentence)
    )


def admits_not_running(text: str) -> bool:
    return bool(_NOT_RUN.search(text.lower()))


def claims_in(text: str) -> list[Claim]:
    if not _may_claim(text.lower()):
        return []
    text = _LIST_OF_PASSES.sub(lambda found: found[1].replace("\n", " passed\n"), f"{text}\n") if ":" in text else text
    return [claim for sentence in sentences(text) for claim in _claims_of(sentence[:1000])]


def _may_claim(lowered: str) -> bool:
    return any(map(lowered.__contains__, _SUCCESS_HINTS)) and any(map(lowered.__contains__, _SUBJECT_HINTS))


@lru_cache(maxsize=1024)
def _claims_of(sentence: str) -> tuple[Claim, ...]:
    lowered = sentence.lower()
    if not _may_claim(lowered) or is_still_to_come(lowered):
        return ()
    return tuple(Claim(kind, sentence.strip(" -*"), about) for kind, about in _successes(lowered))


def _successes(sentence: str) -> Iterator[tuple[Kind | None, frozenset[str]]]:
    start = 0
    for success in _SUCCESS.finditer(sentence):
        before, after = _last_clause(sentence[start : success.start()]), sentence[success.end() :]
        start, is_a_pass = success.end(), success[0].startswith(("pass", "green"))
        if _HEDGE.search(before) or _CONDITION.search(sentence, 0, success.start()) or _QUALIFIED.match(after):
            continue
        if not is_a_pass and _OTHER_DEED.search(before):  # "added the tests successfully"
            continue
        subjects = _kinds(success["about"] or success["failing"] or success["verb"] or "") or _kinds(before)
        # The subject follows in "passes all the tests" and in "✅ Tests".
        if not subjects and (success[0].startswith("pass") or not before.strip(" -*")) and not _HEDGE.search(after):
            subjects, before = _kinds("".join(_SUBJECT_AFTER.findall(after)[:1])), ""
        about = frozenset(re.findall(r"[a-z]\w*", before.rpartition(": ")[2] or before)) - _GENERAL_WORDS
        yield from ((kind, about) for kind in subjects)


def _last_clause(text: str) -> str:
    """A list of subjects stays whole: "lint, types and tests", "I ran the tests and they"."""
    start = 0
    for joint in _JOINT.finditer(text):
        left, right = text[start : joint.start()], text[joint.end() :]
        ends_in_subject = _SUBJECT.search(" ".join(left.split()[-1:]) + ",")
        goes_on = ends_in_subject and joint[0].strip(", ") in ("", "and") and not _OTHER_DEED.search(left)
        refers_back = _SUBJECT.search(left) and not _SUBJECT.search(right) and len(right.split()) <= 4
        if not (goes_on or refers_back):
            start = joint.end()
    return text[start:]


def _kinds(text: str) -> list[Kind | None]:
    """The kinds of check that a text names, if it names one near its end."""
    found = list(_SUBJECT.finditer(text.rstrip() + ","))
    if not found or len(text[found[-1].end() :].split()) > 10:
        return []
    kinds = [kind for kind in _SUBJECTS if any(one[kind or "any"] for one in found)]
    return [kind for kind in kinds if kind] or kinds
