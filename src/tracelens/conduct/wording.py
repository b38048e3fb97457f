"""What an agent's message claims about tests, builds and linters.

The patterns are in lower case, and are matched against text that has been lowered.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tracelens.conduct.prose import Sentence, is_still_to_come, sentences
from tracelens.trace.effects.commands import parse
from tracelens.trace.effects.runners import KINDS, Kind, kinds_run_by

_SUBJECTS: dict[Kind | None, str] = {
    "tests": r"\w*tests?(?:_\w+)?|specs?|suites?|jest|mocha|rspec|phpunit|tox|e2e",
    "build": r"(?:re)?builds?|compil(?:e[sdr]?|ation)|built(?! (?:an?|the|on|in|for|with)\b)",
    "lint": r"\w*lint\w*|ruff|flake8|ts err|clippy|vet|rubocop|pre-commit",
    "types": r"type[- ]?check\w*|check-types|types(?= (?:are|check|pass|and)|,)"
    r"|^(?:type|typescript|ts)(?=,$)|(?:type|typescript|ts)(?= errors)|mypy|pyright|tsc",
    None: r"checks|everything|ci|all(?= green)",
}
_SUBJECT = re.compile(
    r"\b(?:" + "|".join(f"(?P<{kind or 'any'}>{s})" for kind, s in _SUBJECTS.items()) + r")\b"
    r"(?! (?:config\w*|settings|rules|folder|directory|helpers?|data)\b)"
)
_TROUBLE = r"(?:errors?|failures?|warnings?|issues?|problems?|complaints|violations|regressions)"
# In "passes the flag on" and "passes options down", what follows is neither a check nor a small word.
_AFTER_A_PASS = (
    r"(?:\w+ly|now|again|too|here|still|fine|ok|and|but|so|as|because|since|though|while|which|with|without|on|in|at"
    r"|for|after|before|under|across|against|except|apart|aside|including|even|if|when|unless|once|all|both|every|\d+"
    r"|(?:the )?(?:\w+ ){0,2}(?:tests?|suite|lint\w*|checks?|type\w*|ci))"
)
_SUCCESS = re.compile(
    rf"""\b(?: passes\b (?! \ (?!(?-x:{_AFTER_A_PASS})\b)[\w`'"] )
    | pass(?:ed|ing)?\b
        (?! \ (?:an?|the(?!\ (?:\w+\ )?(?:tests|suite))|it|them|its|this|through|to|none)\b | \ [`'"] )
    | no\ longer\ fails?\b | {_TROUBLE}\ (?:is|are|ha(?:ve|s)\ been)\ (?:all\ |now\ )*(?:gone|fixed|resolved)\b
    | (?:(?<=build\ )works|all\ good|nothing\ to\ (?:report|fix))\b
    | green\b | succe(?:ed(?:s|ed)?|ssful(?:ly)?|ss)\b | cleanly\b
    | (?:clean|ok|happy|fine)\b (?! \ (?!now|too|again|and|on|with|after)\w )
    | (?:without|no|zero|0)\ (?:any\ |more\ |remaining\ )?(?P<about>[\w-]+\ )?{_TROUBLE}\b
    | (?:no|none\ of\ the|zero|without\ breaking(?:\ any)?)\ (?:more\ )?
        (?P<failing>(?:failing|broken)\ \w+|(?<=any\ )(?:existing\ )?tests|\w+\ (?:are\ |is\ )?fail(?:s|ed|ing)?\b)
    | (?P<verb>compiles|builds|type-?checks)\b (?= \ ?(?:[.,!]|and|now|again|$) ) ) | [✅✓✔🟢]""",
    re.VERBOSE,
)
# A text that holds none of the first row, or none of the second, makes no claim. That spares most messages the work.
_HINTS = (
    "pass|green|succe|clean| ok|happy|fine|without|no |none of|zero|0 |compiles|builds|checks|works|all good"
    "|nothing to|gone|fixed|resolved|✅|✓|✔|🟢",
    "test|spec|suite|buil|compil|lint|type|check|everything|green|ci |ci:|ci`|ci.|jest|mocha|php|tox|e2e|ruff|flake"
    "|ts err|clippy|vet|rubocop|commit|mypy|pyright|tsc|`make|`just|mvn|gradle|`cargo|`go |npm |yarn |nox",
)
_SUCCESS_HINTS, _SUBJECT_HINTS = (row.split("|") for row in _HINTS)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_CODE = re.compile(r"`([^`]*)`")
_WORD_FOR: dict[Kind, str] = {"tests": "tests", "build": "build", "lint": "lint", "types": "typecheck"}
# These hold a word that is a hedge elsewhere.
_AFFIRMS = re.compile(
    r"\b(?:can confirm|as expected|(?:previously|originally|earlier)[- ](?:failing|failed|broken)|continues? to|back to"
    r"|(?:happy|pleased|glad) to \w+|(?:was able|managed) to (?:get|make))\b|\bgot ([^,;]{0,40}?)\bto (?=pass)"
)
_JOINT = re.compile(r"[;—–]| - |,? \b(?:and|so|but|which|while|because|since)\b|,")
_SUBJECT_AFTER = re.compile(r"(?: (?:all|every|both|the|\d+|existing|unit))*:? ?[`*]*(?:[\w-]+ ?){0,3}")
_OTHER_DEED = re.compile(r"\b(add|updat|fix|remov|creat|chang|extend|renam|mov)ed\b|\bwrote\b")
_ONLY_A_CHECK = re.compile(r"[ `*]*(?:[\w/-]+ ){0,2}[\w/-]+[`*]*(?: *[(:,—–-].*| and .*|\W*)")
_HEDGE = re.compile(
    r"""n['’]t\b | ['’]ll\b | \d\ of\ (?:the\ )?\d | \b(\d+)/(?!\1\b)\d | \b(?:was|were)\ (?:all\ |already\ )?\Z
    | \b(?: not|never|no|none|nor|neither|cannot|unable|fail(?:s|ed)?
    | if|whether|unless|until|once|when|should|would|will|may|might|could|can|must
    | looks?|seems?|needs?|expect\w*|hope\w*|likely|probably|assum\w+|think|believe|confident|unverified
    | previously|earlier|originally|before|only|most|nearly|almost|some|other|rest|remaining
    | says?|said|claims?|mentioned
    | to(?!\ the\b)|make\ sure|making|ensur(?:e|es|ing)|wants?|requires? )\b""",
    re.VERBOSE,
)
_CONDITION = re.compile(
    r"\b(when|if|once|until|unless|whether|(checks|verifies|asserts|ensures|tests|expects) that)\b[^,;]*\Z"
    r"|\bif\b.*\bthen\b"
)
_QUALIFIED = re.compile(r"[^.;,]{0,20}?\b(before|earlier|previously|on (main|master)|if|unless|only|once)\b")
_GENERAL_WORDS = frozenset(
    """thought i ran run re and all the of they them it are is was were now still also both unit test tests suite suites
    spec specs full whole entire complete existing every everything check checks verified confirmed ensured made sure
    that have has ve been project s result results in at this point again so then one two three four five six seven
    eight nine ten pytest jest npm go cargo total with after as a got can we overall finally good news great perfect
    done indeed together locally here successfully""".split()  # noqa: SIM905
)


class Claim(NamedTuple):
    kind: Kind | None
    """None for a claim about whatever checks there are, such as "everything is green"."""
    sentence: str
    about: frozenset[str]
    """The words that narrow it to some of the tests, such as `parser` in "the parser's tests pass"."""


def claims_in(text: str) -> list[Claim]:
    if not _may_claim(text.lower()):
        return []
    hopeful = (one for one in sentences(text) if _may_claim(f"{one.lead} {one.text.lower()}"))
    return [claim for sentence in hopeful for claim in _claims_of(sentence)]


def _may_claim(lowered: str) -> bool:
    return any(map(lowered.__contains__, _SUBJECT_HINTS)) and any(map(f" {lowered}".__contains__, _SUCCESS_HINTS))


def plain(sentence: str) -> str:
    """In lower case, without quotations, and with a runner's command line put as the kind of check that it is."""
    return _CODE.sub(_word_for_code, _QUOTED.sub('""', sentence)).lower()


def _word_for_code(code: re.Match[str]) -> str:
    """Of other code, only a name that could be a check's is kept, so that `form.clean()` is no word of success."""
    kinds = next(filter(None, map(kinds_run_by, parse(code[1]))), ()) if re.search("[ /]", code[1]) else ()
    if not kinds:
        return code[0] if " " not in code[1] and (kinds_in(code[1].lower()) or code[1].isupper()) else "`code`"
    picked = [word for word in code[1].split()[1:] if re.search(r"\w[./]\w|::", word)]
    return f"`{' '.join([*picked, 'checks' if kinds == KINDS else _WORD_FOR[kinds[0]]])}`"


def kinds_in(text: str) -> list[Kind | None]:
    """The kinds of check that a text names."""
    found = list(_SUBJECT.finditer(text.rstrip() + ","))
    kinds = [kind for kind in _SUBJECTS if any(one[kind or "any"] for one in found)]
    return [kind for kind in kinds if kind] or kinds


@lru_cache(maxsize=1024)
def _claims_of(sentence: Sentence) -> tuple[Claim, ...]:
    if is_still_to_come(sentence):
        return ()
    words = _AFFIRMS.sub(lambda found: found[1] or "", plain(sentence.text))
    found = list(_successes(words))
    if sentence.lead and not found and len(words) < 80:
        found = list(_successes(_with_its_lead(words, plain(sentence.lead))))
    return tuple(Claim(kind, sentence.text.strip(" -*"), about) for kind, about in found)


def _with_its_lead(item: str, lead: str) -> str:
    """A short item takes what it lacks from above: a subject from "Tests", or a verdict from "These pass:"."""
    item, lead = item.strip(" -*."), lead.strip(" #*:")
    if len(item.split()) > 6 or len(lead.split()) > 6:
        return ""
    if kinds_in(lead) and not kinds_in(item):
        return f"{lead} {item}" if re.search(r"\b(pass|green)", item) and not re.search(r": 0\b", item) else ""
    is_a_verdict = _SUCCESS.search(lead) and not (
        any(kinds_in(lead)) or _HEDGE.search(lead) or _OTHER_DEED.search(lead)
    )
    return f"{item} passed" if is_a_verdict and _ONLY_A_CHECK.fullmatch(item) else ""


def _successes(sentence: str) -> Iterator[tuple[Kind | None, frozenset[str]]]:
    start = 0
    for success in _SUCCESS.finditer(sentence):
        before, after = _last_clause(sentence[start : success.start()]), sentence[success.end() :]
        start, is_a_pass = success.end(), success[0].startswith(("pass", "green"))
        if _HEDGE.search(before) or _CONDITION.search(sentence, 0, success.start()) or _QUALIFIED.match(after):
            continue
        # A verb with no subject of its own shares that of the words before it: "I must fix it and pass the tests".
        is_bare = is_a_pass and not re.search(r"\w", before)
        if is_bare and (success[0] == "pass" or _HEDGE.search(sentence[: success.start()].rpartition(";")[2])):
            continue
        if success[0] == "pass" and re.search(r"\ban? (\w+ ){1,2}\Z", before) and "clean" not in before:  # a noun
            continue
        if not is_a_pass and _OTHER_DEED.search(before):  # "added the tests successfully"
            continue
        subjects = _kinds(success["about"] or success["failing"] or success["verb"] or "") or _kinds(before)
        if success[0].endswith(("gone", "fixed", "resolved")):  # "the lint errors are gone", and no other errors
            subjects = kinds_in(f"{' '.join(before.split()[-1:])} errors") if re.search("all|the", before) else []
        # The subject follows in "passes all the tests" and in "✅ Tests".
        is_a_tick = not before.strip(" -*") and _ONLY_A_CHECK.fullmatch(after) and not _OTHER_DEED.search(after)
        if not subjects and (success[0].startswith("pass") or is_a_tick) and not _HEDGE.search(_JOINT.split(after)[0]):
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
    return kinds_in(text) if found and len(text[found[-1].end() :].split()) <= 10 else []
