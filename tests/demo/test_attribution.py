"""A small seeded run of benchmarks/attribution.py."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest

benchmark = SimpleNamespace(**run_path(str(Path(__file__).parents[2] / "benchmarks" / "attribution.py")))


@pytest.fixture(scope="module")
def bench(simulator):
    return benchmark.Bench(simulator)


def test_planted_mistakes_are_found_and_are_the_roots(bench):
    cases = [*bench.cases("revenue", seed=7, pair_share=0.04), *bench.cases("productivity", seed=8, pair_share=0.02)]
    counts = benchmark.summarise(cases)
    clean, single, pairs = counts["clean"], counts["single"], counts["independent"]
    assert (clean["runs"], clean["flagged"]) == (25, 0)
    assert single["detected"] == single["runs"] == 110
    assert pairs["detected"] == pairs["mistakes"]
    assert single["exact"] / single["runs"] >= 0.95, list(benchmark.misses(cases))
    assert pairs["exact"] / pairs["runs"] >= 0.85, list(benchmark.misses(cases))  # a sample of about fifty
    for count in (single, pairs):
        assert count["exact"] > max(count["exact_if_every_failure"], count["exact_if_earliest"])
    assert "| single | 110 | 110 of 110 |" in "".join(benchmark.table(counts))


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("wrong_month@usage", "skip@readback"), "independent"),
        (("irrelevant_tool@allocate", "wrong_total@allocate"), "independent"),
        (("wrong_month@usage", "typo@stage"), "overlapping"),
        (("wrong_month@usage", "memory_basis@usage"), "overlapping"),
        (("outage@stage", "skip@log"), "prevented"),
        (("skip@stage", "typo@stage"), "prevented"),
    ],
)
def test_pairs_are_classed_by_what_the_agent_did(bench, pair, expected):
    alone = {name: bench.run("", "revenue", 1, (name,))[1][0] for name in pair}
    assert benchmark.class_of_pair(bench.run("", "revenue", 1, pair)[1], alone) == expected


@pytest.mark.parametrize(
    ("roots", "failed", "scores"),
    [("a b", "a b c", (2, 1, 0)), ("a b", "a b", (2, 1, 1)), ("a", "a b c", (2, 0, 0)), ("a c", "a c", (1, 0, 0))],
)
def test_a_missing_or_an_extra_root_is_not_exact(roots, failed, scores):
    case = benchmark.Case("independent", "", 0, (), [{"a"}, {"b"}], set(roots.split()), failed.split(), 0)
    count = benchmark.summarise([case])["independent"]
    assert (count["detected"], count["exact"], count["exact_if_every_failure"]) == scores
