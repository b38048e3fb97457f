"""Shell scenarios and verdict cases that are kept outside this repository, run through the installed command."""

import runpy
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("tracelens"))


@pytest.mark.parametrize(
    ("cases", "runner"), [("defaults", "run_scenarios"), ("language", "run_scenarios"), ("verdicts", "run_cases")]
)
def test_every_case_is_right(outside_data, cases, runner):
    problem = runpy.run_path(str(outside_data / f"tools/{runner}.py"))["problem"]
    document = tomllib.loads((outside_data / f"cases/{cases}.toml").read_text())
    whole = [
        document.get("each", {}) | document.get("base", {}).get(case.get("base"), {}) | case
        for case in document["case"]
    ]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda case: problem(case, COMMAND), whole)
        wrong = {case["name"]: why for case, why in zip(whole, found, strict=True) if why}
    assert whole and not wrong
