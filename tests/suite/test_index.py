"""The short cuts give the answers that trying every pair gives."""

from contextlib import suppress
from itertools import product
from random import Random

import pytest

from tracelens.errors import TracelensError
from tracelens.suite import sweep as sweeping
from tracelens.suite.assignment import Assignment
from tracelens.suite.compare import same
from tracelens.suite.index import PatternIndex
from tracelens.suite.literal_parts import literal_parts
from tracelens.suite.matchers.statements import Sql
from tracelens.suite.matchers.values import (
    Absent,
    Anything,
    Approx,
    Contains,
    Instant,
    OneOf,
    Partial,
    Regex,
    Unordered,
)
from tracelens.suite.unordered import unpaired

VALUES = [0, 1, 1.0, 1.0000000001, 2, 2.4, 10**30, True, None, "a", "b", "1", "1970-01-01", "select 1", "SELECT  1"]
VALUES += [[1, "a"], ["a", 1], [2, 1], [1.2, 2], [], {"k": 1}, {"k": 1, "m": 2}, float("nan")]


def random_pattern(chance):
    pick, slack = chance.choice, {"$tolerance": chance.choice([0, 0.5])}
    return pick(
        [
            pick(VALUES),
            Approx(pick([0, 1, 2.2]), slack),
            OneOf([pick(VALUES[:12]), pick(VALUES[:12])], {}),
            Unordered(pick([[1, "a"], [1, 2], [], [Regex("a", {}), 1]]), slack),
            Instant(pick([0, 1, "1970-01-01T00:00:02Z"]), {}),
            Sql(pick(["select 1", "select 2"]), {}),
            Partial({pick("km"): pick([1, 2, Absent(True, {}), Anything(True, {})])}, {}),
            Regex(pick(["a", "ab?", "(?i)A", "sel.*1", "1|a", r"\d+-01-0[12]"]), {}),
            Contains(pick(["a", "elect", ["a", 1], ["s", "1"]]), {}),
        ]
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_index_misses_no_match(seed):
    chance = Random(seed)
    patterns = [[random_pattern(chance), chance.choice("ab")] for _ in range(60)]
    index = PatternIndex(patterns)
    for actual in ([value, word] for value in VALUES for word in "ab"):
        found = index.candidates(actual)
        assert len(found) == len(set(found))
        assert {n for n, pattern in enumerate(patterns) if same(pattern, actual)} <= set(found)


@pytest.mark.parametrize(
    ("pattern", "actual"),
    [
        (lambda n: {"id": f"a{n // 2}", "v": Approx(n, {"$tolerance": 1e6})}, {"id": "a7", "v": 3}),
        (lambda n: OneOf([n, f"#{n}"], {}), "#7"),
        (lambda n: Unordered([n, "x"], {}), ["x", 7]),
        (lambda n: Instant(n, {}), "1970-01-01T00:00:07Z"),
        (lambda n: Regex(rf"app-{n}-\w+", {}), "app-7-x"),
        (lambda n: Regex(rf"(?i)(get|put) .*/Item{n}\.json", {}), "GET /a/ITEM7.json"),
        (lambda n: Contains(f"#{n};", {}), "see #7; twice"),
        (lambda n: {f"f{bit}": bool(n >> bit & 1) for bit in range(9)}, {f"f{bit}": bit < 3 for bit in range(9)}),
        (lambda n: {"same": 1, f"a{n}": Anything(True, {})}, {"same": 1, "a7": 0}),
        (lambda n: {f"f{bit}": (Absent if n >> bit & 1 else Anything)(True, {}) for bit in range(9)}, {}),
    ],
)
def test_the_index_leaves_few_to_try(pattern, actual):
    assert 0 < len(PatternIndex([pattern(n) for n in range(512)]).candidates(actual)) <= 4


@pytest.mark.parametrize("seed", range(5))
def test_every_match_of_a_pattern_holds_its_literal_parts(seed):
    chance, tokens = Random(seed), [*"aaabbb.|*+?()", "(?:", "(?!", "{0,2}", "{2}", "[ab]", "[^]a]", r"\.", r"\w", "{"]
    texts = ["".join(letters) for length in range(5) for letters in product("ab.", repeat=length)]
    for _ in range(1000):
        pattern = "".join(chance.choices(tokens, k=chance.randint(1, 6)))
        with suppress(ValueError):
            matcher, parts = Regex(pattern, {}), literal_parts(pattern)
            assert all(part in text for text in texts if same(matcher, text) for part in parts), pattern


def test_what_no_index_can_tell_apart_is_refused_past_the_limit():
    index = PatternIndex([Regex(rf"\w{{{n % 60}}}\d{{{n // 60}}}", {}) for n in range(2100)])
    assert len(index.candidates("a")) == 2100
    with pytest.raises(TracelensError, match=r"2,100 expected values, such as text matching .* limit of 2,000"):
        for _ in range(500):
            index.candidates("a")


@pytest.mark.parametrize("seed", range(30))
def test_a_sweep_pairs_as_many_as_a_matching(seed, monkeypatch):
    monkeypatch.setattr(sweeping, "WORTH_SWEEPING", 0)
    chance = Random(seed)
    patterns = [{"host": chance.choice("ab"), "unit": 1, "v": chance.uniform(0, 9)} for _ in range(20)]
    values = [
        {"host": chance.choice("ab"), "unit": chance.choice([1, 1, 5]), "v": chance.uniform(0, 9)} for _ in patterns
    ]
    matching = Assignment([[n for n, one in enumerate(patterns) if same(one, value, 1)] for value in values], 20)
    matching.fill(range(20), [1] * 20)
    pairs = sweeping.sweep(patterns, values, 1)
    assert len(set(pairs.values())) == len(pairs) == sum(map(len, matching.members))
    assert all(same(patterns[n], values[m], 1) for n, m in pairs.items())


@pytest.mark.parametrize(
    "pattern",
    [
        lambda n: [n, -n],
        lambda n: [n, n % 2 == 0],
        lambda n: [n, Regex(f"a{n}", {})],
        lambda n: Approx(n, {"$tolerance": n + 1}),
    ],
)
def test_a_sweep_declines_patterns_that_differ_in_more_than_one_number(pattern):
    assert sweeping.sweep([pattern(n) for n in range(300)], [], 1) is None


def test_a_long_list_with_a_wide_tolerance_names_what_is_left_over():
    expected = [n / 1000 for n in range(1000)]
    assert unpaired(expected, [*(n + 0.05 for n in reversed(expected[1:])), 7], 0.1) == ([0.999], [999])


@pytest.mark.parametrize(("pattern", "text"), [("[]x[]", "["), ("[^]x[]", "a"), ("[]c[ab] ", "b ")])
def test_a_bracket_that_opens_a_class_does_not_also_close_it(pattern, text):
    assert all(part in text for part in literal_parts(pattern))
