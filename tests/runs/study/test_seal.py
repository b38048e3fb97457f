import os
import shutil

import pytest
from msgspec.structs import replace

from tracelens.runs.study.seal import Seal


@pytest.fixture
def trial(tmp_path):
    (folder := tmp_path / "trial/harness-log").mkdir(parents=True)
    (folder / "log.jsonl").write_text("one")
    return folder.parent


@pytest.mark.parametrize("name", ["harness-log/log.jsonl", "harness-log/more.jsonl", "truth.json"])
def test_a_seal_fits_a_copy_until_a_file_is_changed_or_added(trial, name):
    seal, copy = Seal.of(str(trial)), shutil.copytree(trial, trial.with_name("copy"))
    for folder in (trial, copy):
        assert seal.fits(str(folder))
        (folder / name).write_text("other")
        assert not seal.fits(str(folder))


@pytest.mark.parametrize("names", [[], [".", "../elsewhere"], [".", "\0"]])
def test_names_from_a_strangers_index_lead_nowhere_else(trial, names, monkeypatch):
    forged = replace(Seal.of(str(trial)), names=names, stamp=hash(()), content="")
    looked_at, lstat = [], os.lstat
    monkeypatch.setattr("os.lstat", lambda path: looked_at.append(path) or lstat(path))
    assert not forged.fits(str(trial))
    assert not [path for path in looked_at if "elsewhere" in path]
