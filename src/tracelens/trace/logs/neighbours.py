"""What the other logs in a folder are, for the harnesses that spread one run over several files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tracelens.errors import LogError
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.logs.folders import until_the_folder_changes
from tracelens.trace.logs.logfile import LogFile

LOG_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst")
Describe = Callable[[LogFile], Iterable[str]]


def log_stem(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".zst").rpartition(".")[0] or name


def logs_in(folder: Path, describe: Describe) -> dict[str, list[str]]:
    """The names of a folder's logs, under each key that `describe` gives them."""
    try:
        return _index(folder, describe)
    except OSError:
        return {}


@until_the_folder_changes
def _index(folder: Path, describe: Describe) -> dict[str, list[str]]:
    with os.scandir(folder) as entries:
        names = [one.name for one in entries if one.name.endswith(LOG_SUFFIXES) and one.is_file(follow_symlinks=False)]
    index = defaultdict(list)
    for name in sorted(names):
        with suppress(OSError, LogError, *MALFORMED):  # it is reported when it is read for itself
            for key in describe(LogFile(folder / name)):
                index[key].append(name)
    return dict(index)
