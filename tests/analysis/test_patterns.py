"""The same root across runs."""

from tracelens.analysis.patterns import find_patterns
from tracelens.results.flags import Flag


def test_a_pattern_names_the_label_that_it_leans_to():
    def run(harness, *patterns):
        flags = [Flag(run_key="", run="", suite="s", check=p, pattern=p, message="", evidence="") for p in patterns]
        return "s", {"harness": harness, "trial": harness}, flags

    runs = (
        [run("codex", "readback", "even", "even")] * 41 + [run("claude", "readback")] * 5 + [run("claude", "even")] * 40
    )
    assert [(one.name, str(one)) for one in find_patterns(runs)] == [
        ("even", "81 runs"),
        ("readback", "46 runs, 41 of them on codex"),
    ]
