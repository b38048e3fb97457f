"""docs/evidence.md, run as it is written, with a stand-in service and a stand-in `claude` that prints a log."""

import os
import re
import subprocess
import sys
from pathlib import Path

from evidence_support import execute, write_suite
from support import call, write_log

PAGE = (Path(__file__).parents[2] / "docs" / "evidence.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def test_the_page(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_suite(tmp_path / "billing", *blocks("yaml"), *blocks("python"))
    write_log(tmp_path / "run.jsonl", call("write", total=7))
    rows = "insert into costs values ('mail', 2.5, '2026-11'), ('search', 4.5, '2026-11')"
    execute("books.db", "create table costs (app, cost, month)", rows)
    for name, body in {"claude": "cat run.jsonl", "tracelens": f'"{sys.executable}" -m tracelens "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nexec {body}\n")
        (tmp_path / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "COST_URL": service.url, "COST_KEY": "hunter2"}

    def shell(script, search):
        pages = [
            {"results": [{"app": "mail", "cost": "2.50"}], "next": "p2"},
            {"results": [{"app": "search", **search}]},
        ]
        service.answers = [(200, page) for page in pages * 2]
        return subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, timeout=120)

    capture, study, drift = blocks("sh")
    for script in (capture, study):
        done = shell(script, {"cost": "4.50"})
        assert done.returncode == 0, done.stderr
    assert sorted(os.listdir("runs")) == ["1", "2", "3"]  # noqa: PTH208
    printed, shown = (
        re.sub(r"\(truth taken.*", "", text) for text in (shell(drift, {"cost": "5.50"}).stdout, blocks("text")[1])
    )
    assert printed == shown
