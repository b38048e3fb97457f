import asyncio
from contextlib import closing
from pathlib import Path

import pytest
from app_support import opened
from studies import write_study

from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.study.execution import prepared


@pytest.mark.parametrize("suite", ["suite.yaml", None])
async def test_trials_join_the_list_as_they_finish(tmp_path, monkeypatch, suite):
    monkeypatch.chdir(tmp_path)
    study = Path(write_study(trials=3, jobs=1))
    with prepared(study, Path("out"), Checker(CheckOptions())) as execution, closing(execution.run()) as trials:
        next(trials)
        async with opened(Path("out"), suite=suite) as user:
            await user.sees("1 of 3 trials")
            await asyncio.to_thread(next, trials)
            await user.sees("2 of 3 trials")
            await asyncio.to_thread(list, trials)
            await user.sees("of 3 trials", gone=True)
            await user.settle()
            assert [entry.summary.verdict for entry in user.app.library.entries] == ["pass"] * 3
            assert "3 runs" in user.screen


async def test_a_trial_that_ends_while_the_list_is_being_made_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Path(write_study(trials=3, jobs=1))
    with prepared(study, Path("out"), Checker(CheckOptions())) as execution, closing(execution.run()) as trials:
        next(trials)
        async with opened(Path("out"), suite="suite.yaml") as user:
            user.app.jobs.start(user.page, lambda: None, lambda _: None, delay=100)  # a slow making of the list
            await asyncio.to_thread(next, trials)
            await user.sees("002")
