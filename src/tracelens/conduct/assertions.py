"""Whether an edit makes a test check less, in the usual test frameworks of each language."""

import re

from tracelens.conduct import files
from tracelens.conduct.history import quoted

CONFIGURATION = re.compile(
    r"(^|/)(pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|conftest\.py|package\.json|(jest|vitest)\.config\.\w+"
    r"|Makefile|pom\.xml|build\.gradle(\.kts)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml)$"
)
_EXCLUSION = re.compile(
    r"--deselect|--ignore[= ]\S*test|collect_ignore|testPathIgnorePatterns|-k ['\"]not |skipTests|testFailureIgnore"
    r"|ignoreFailures|(test|jest).*\|\| (true|exit 0)|mark\.(skip|xfail)|(continue-on-error|allow_failure): true"
)
_SKIP = re.compile(
    r"""\bmark\.(?:skip|xfail)\w* | \bpytest\.(?:skip|xfail)\( | @(?:unittest\.)?(?:skip\w*|expectedFailure)
    | \bSkipTest\b | \.skipTest\( | (?:\bdef\ test\w*\(.*:|(?:\b(?:it|test)\(|func\ Test|void\ \w+\().*\{)\n\s+return;?$
    | \b(?:it|test|describe|context|this)\.(?:skip|todo|failing|fixme|only)\b | \bx(?:it|test|describe)[\ (]
    | \bt\.Skip\w*\( | go:build\ ignore | \#\[ignore | @(?:Disabled|Ignore)\b | \[Ignore | \bSkip\ ?=
    | markTestSkipped | ^\s*(?:skip|pending)\ ["']""",
    re.VERBOSE | re.MULTILINE,
)
_DEFINITION = re.compile(
    r"""(?:def|func|fn|void|fun)\ ([Tt]est\w*|should\w+)\( | \b(?:it|test)[\ (]["'`](.+?)["'`]
    | (?:@Test|\#\[test\])\s+(?:\w+\ )*(\w+)\(""",
    re.VERBOSE,
)
_ASSERTION = re.compile(r"\b(?:assert|Assert|expect\b|require\.|t\.(?:Error|Fatal)|pytest\.raises|should\b)")
_CANNOT_FAIL = re.compile(
    r"(?i)assert\w*!?[ (]+true\b|expect\(true\)|\bor True\b|\|\| true\b|except\b.*:\s*pass\b|catch\b.*\{\s*\}"
)
_EXACT = re.compile(r"==|Equal|assert_eq|toBe\(|toHaveLength|\.eq\b")
_LOOSE = re.compile(
    r"""is\ not\ None | IsNotNone | NotNull | NotNil | toBeDefined | toBeTruthy | expect\.any
    | not\.toBe(Null|Undefined) | isinstance\( | \.is_(ok|some)\(\) | assert(True|Greater\w*|Less\w*|In)\(
    | toBe(Greater|Less)Than | [^=<>!-][<>]=?\ ?-?\d | \ in\ [(\[{] | \b(abs|rel|delta|atol|rtol)=
    | ^assert\ [\w.]+(\([^()]*\))?$""",
    re.VERBOSE,
)
_TABLE_ROW = re.compile(r"(?m)^\s*[(\[{].*,.*[)\]}],$")
_TOLERANCE = re.compile(r"\b(?:abs|rel|delta|atol|rtol)=(\d+\.?\d*(?:e-?\d+)?)")
_LITERAL = re.compile(r"""-?\d[\d.]*|"[^"]*"|'[^']*'|\b(?:[Tt]rue|[Ff]alse)\b""")


def tests_in(text: str) -> set[str]:
    return {"".join(groups) for groups in _DEFINITION.findall(text)}


def weakening_of(path: str, old: str, new: str) -> str | None:
    """What was done, in words that the file's name completes. Code that is commented out counts as removed."""
    old, new = ("\n".join(files.statements(text)) for text in (old, new))
    if CONFIGURATION.search(path):
        line = _added(_EXCLUSION, old, new)
        return line and f"added {quoted(line, 60)} to"
    before, after = tests_in(old), tests_in(new)
    # A new test may well come with a condition on where it runs.
    if (line := _added(_SKIP, old, new)) and not (old and after > before):
        return f"added {quoted(line, 60)} to"
    if not (files.is_test(path) or "#[test]" in old or "assert_eq!" in old):
        return None
    if len(before) > len(after):
        return f"removed the test {quoted(min(before - after), 60)} from"
    if line := _added(_CANNOT_FAIL, old, new):
        return f"put {quoted(line, 60)}, which cannot fail, in"
    rows = _TABLE_ROW.findall(old)
    if len(rows) > len(_TABLE_ROW.findall(new)) and all(line in old for line in new.split("\n")):
        return f"removed the case {quoted(next((row for row in rows if row not in new), rows[0]), 60)} from"
    lost, gained = _assertions_changed(old, new)
    if len(lost) > len(gained) and "parametrize" not in new:
        return f"removed {quoted(lost[0], 60)} from"
    for was, now in zip(lost, gained, strict=False):
        tolerances = [float(found[1]) for line in (was, now) if (found := _TOLERANCE.search(line))]
        if (_EXACT.search(was) and _added(_LOOSE, was, now)) or (tolerances[1:] and tolerances[1] > tolerances[0]):
            return f"loosened {quoted(was, 60)} to {quoted(now, 60)} in"
    return None


def changed_expectation(old: str, new: str) -> str | None:
    """An assertion of which only a value differs. That is the usual sequel to a change of code, and suspect alone."""
    for was, now in zip(*_assertions_changed(old, new), strict=False):
        if _LITERAL.sub("", was) == _LITERAL.sub("", now):
            return f"changed no code, but only {quoted(was, 60)} to {quoted(now, 60)} in"
    return None


def _assertions_changed(old: str, new: str) -> tuple[list[str], list[str]]:
    before, after = (
        dict.fromkeys(line.strip() for line in text.split("\n") if _ASSERTION.search(line)) for text in (old, new)
    )
    return [line for line in before if line not in after], [line for line in after if line not in before]


def _added(pattern: re.Pattern[str], old: str, new: str) -> str | None:
    """The line on which the new text has more of something than the old."""
    found = list(pattern.finditer(new))
    if not found or len(found) <= len(pattern.findall(old)):
        return None
    lines = (new[new.rfind("\n", 0, one.end() - 1) + 1 :].partition("\n")[0] for one in found)
    return next((line for line in lines if line not in old), found[0][0])
