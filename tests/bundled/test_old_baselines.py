"""Results that the first release saved with a bundled suite compare with today's."""

import json

import pytest
from command_line import run
from formats_support import agent, tau1_run, user

FIRST_RETAIL = "4535d192bd8e94fc447a07ee"


@pytest.mark.parametrize(("digest", "status"), [(FIRST_RETAIL, 0), ("of another suite", 3)])
def test_an_old_baseline_compares(tmp_path, digest, status):
    runs = [tau1_run([user(f"Hello, this is {n}."), agent("Hello.")], [], []) for n in range(30)]
    (log := tmp_path / "runs.json").write_text(json.dumps(runs))
    results = [json.loads(line) for line in run("check", log, "-s", "tau-retail", "--json").out.splitlines()]
    old = [{k: v for k, v in one.items() if k not in ("full_suite_digest", "sequence")} for one in results]
    (baseline := tmp_path / "old.jsonl").write_text(
        "".join(json.dumps(one | {"suite_digest": digest}) + "\n" for one in old)
    )
    (new := tmp_path / "new.jsonl").write_text("".join(json.dumps(one) + "\n" for one in results))
    assert run("compare", baseline, new, "--no-strict").status == status
