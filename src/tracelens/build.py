"""Telling one build of tracelens from another. The version number does not change with every commit."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def reader_plugins() -> "list[EntryPoint]":
    """The readers that other packages have added, by name."""
    from importlib.metadata import entry_points  # slow, so it waits until it is needed

    return sorted(entry_points(group="tracelens.readers"), key=lambda entry: entry.name)


@cache
def build_digest() -> str:
    """A digest of the package's source, and of which reader plugins are installed, since they decide what a log holds.

    It is the same for a checkout and for a wheel that was made from it.
    """
    package, whole = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if not name.startswith("bundled/"):  # only a wheel has the suites here, and each has a digest of its own
            whole.update(b"%b\0%b\0" % (name.encode(), (package / name).read_bytes()))
    for plugin in reader_plugins():
        whole.update(f"{plugin.name}\0{plugin.value}\0{plugin.dist and plugin.dist.version}\0".encode())
    return whole.hexdigest()[:24]
