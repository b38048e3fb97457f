"""A suite is kept between checks in one process, but only while loading it again would give the same."""

import sys

import pytest

import tracelens
from tracelens.evidence.examined import examined_truth
from tracelens.suite.digests import verdict_digest
from tracelens.suite.loading import load_suite

RUN = [{"tool": "pay", "args": {"amount": 5}, "result": "ok"}]
CHECK = "def own(run):\n    if run.calls[0].args['amount'] > MOST: yield tracelens.Failure('too much')\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "suite.yaml").write_text("steps: [{id: pay, call: pay}]\nrules: [{id: own, python: checks.py:own}]")
    return tmp_path


def verdict(folder):
    return tracelens.check(RUN, suite=folder).verdict


def test_a_helper_that_was_missing_is_found_once_it_is_there(folder):
    (folder / "checks.py").write_text(f"import tracelens\nfrom our_limits import MOST\n{CHECK}")
    assert verdict(folder) == "undecided"
    (folder / "our_limits.py").write_text("MOST = 1")
    assert verdict(folder) == "fail"


@pytest.mark.parametrize("name", ["most.json", "data/most.txt"])
def test_a_data_file_that_a_check_names_is_part_of_the_suite(folder, name):
    reading = f"MOST = int((pathlib.Path(__file__).parent / '{name}').read_text())"
    (folder / "checks.py").write_text(f"import pathlib, tracelens\n{reading}\n{CHECK}")
    (folder / "data").mkdir()
    (folder / name).write_text("9")
    assert verdict(folder) == "pass"
    assert load_suite(folder) is load_suite(folder)
    (folder / name).write_text("1")
    assert verdict(folder) == "fail"


@pytest.mark.parametrize("script", ["checks.py", "our_truth.py"])
def test_a_truth_script_that_the_checks_use_too_is_part_of_the_suite(folder, script):
    (folder / "suite.yaml").write_text(f"truth: {script}\nrules: [{{id: own, python: checks.py:own}}]")
    (folder / "our_truth.py").write_text("MOST = 9\n")
    (folder / "checks.py").write_text(f"from our_truth import MOST\n{CHECK}")
    before = load_suite(folder)
    assert load_suite(folder) is before
    (folder / script).write_text((folder / script).read_text() + "MOST = 1\n")
    assert verdict_digest(load_suite(folder)) != verdict_digest(before)


@pytest.mark.parametrize(("rules", "is_examined"), [("[{id: own, python: checks.py:own}]", True), ("[]", False)])
def test_a_truth_script_examines_a_credential_only_if_a_check_uses_it(folder, rules, is_examined):
    (folder / "suite.yaml").write_text(f"truth: our_truth.py\nsteps: [{{id: pay, call: pay}}]\nrules: {rules}")
    (folder / "our_truth.py").write_text("own = lambda run: run.truth['password'].isdigit()")
    (folder / "checks.py").write_text("from our_truth import own")
    assert any(examined_truth(load_suite(folder), {"password": "madeUp12345"})) == is_examined


def test_what_a_truth_script_reads_is_live_data_and_not_part_of_the_suite(folder):
    (folder / "suite.yaml").write_text("truth: truth.py\nsteps: [{id: pay, call: pay}]")
    (folder / "truth.py").write_text("PRICES = 'prices.json'")
    (folder / "prices.json").write_text("1")
    suite = load_suite(folder)
    (folder / "prices.json").write_text("2")
    assert load_suite(folder) is suite


@pytest.mark.parametrize(
    "reading",
    [
        "MOST = read()",
        "import functools\nMOST = None\nread = functools.cache(read)",
        "from our_limits import MOST",
    ],
)
def test_a_data_file_at_a_computed_path_is_read_again_for_each_call(folder, reading):
    read = "import pathlib\nread = lambda: int(next(pathlib.Path(__file__).parent.glob('most.*')).read_text())"
    (folder / "our_limits.py").write_text(f"{read}\nMOST = read()")
    (folder / "checks.py").write_text(
        f"import tracelens\n{read}\n{reading}\n{CHECK.replace('MOST', '(MOST or read())')}"
    )
    (folder / "most.cfg").write_text("9")
    assert verdict(folder) == "pass"
    modules = len(sys.modules)
    (folder / "most.cfg").write_text("1")
    assert verdict(folder) == "fail"
    assert len([name for name in list(sys.modules)[modules:] if name.startswith("tracelens_suite")]) == 0
