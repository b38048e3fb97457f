"""What the other logs in a folder are, for the harnesses that spread one run over several files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tracelens.errors import LogError
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.logs.logfile import LogFile

LOG_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst")
Describe = Callable[[LogFile], Iterable[str]]


def log_stem(name: str) -> str:
    return name.removesuffix(".gz").removesuffix(".zst").rpartition(".")[0] or name


def logs_in(folder: Path, describe: Describe, suffixes: str | tuple[str, ...] = LOG_SUFFIXES) -> dict[str, list[str]]:
    """The names of a folder's logs, under each key that `describe` gives them."""
    try:
        return _index(folder, folder.stat().st_mtime_ns, describe, suffixes)
    except OSError:
        return {}


@lru_cache(maxsize=256)
def _index(folder: Path, changed_at: int, describe: Describe, suffixes: str | tuple[str, ...]) -> dict[str, list[str]]:
    """Each log in a folder may ask what the others are, so the answer is kept until the folder changes."""
    with os.scandir(folder) as entries:
        names = [one.name for one in entries if one.name.endswith(suffixes) and one.is_file(follow_symlinks=False)]
    index = defaultdict(list)
    for name in sorted(names):
        with suppress(OSError, LogError, *MALFORMED):  # it is reported when it is read for itself
            for key in describe(LogFile(folder / name)):
                index[key].append(name)
    return dict(index)
