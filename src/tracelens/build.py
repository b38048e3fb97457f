"""Telling one build of tracelens from another. The version number does not change with every commit."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def build_digest() -> str:
    """A digest of the package's source. It is the same for a checkout and for a wheel that was made from it."""
    package, whole = Path(__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if not name.startswith("bundled/"):  # only a wheel has the suites here, and each has a digest of its own
            whole.update(b"%b\0%b\0" % (name.encode(), (package / name).read_bytes()))
    return whole.hexdigest()[:24]
