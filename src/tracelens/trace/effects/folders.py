"""The folder that a shell is in, as a command line moves it about."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache


@lru_cache(maxsize=4096)
def resolved(folder: str, path: str) -> str:
    """A path that starts with `~` or a variable does not depend on the folder, and is left so."""
    path = re.sub(r"^\$\{?HOME\}?", "~", path)
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


class WorkingFolder:
    """It starts as ".", which is wherever the line is run."""

    def __init__(self, current: str = ".") -> None:
        self.current = self._previous = current
        self._pushed: list[str] = []

    def follow(self, program: str, arguments: Sequence[str]) -> None:
        if program == "popd" and self._pushed:
            self.current = self._pushed.pop()
        elif program in ("cd", "pushd"):
            self._pushed += [self.current] if program == "pushd" else []
            target = next((word for word in arguments if word not in ("--", "-L", "-P")), "~")
            moved = self._previous if target == "-" else resolved(self.current, target)
            self._previous, self.current = self.current, moved
