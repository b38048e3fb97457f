"""Regular expressions that are compiled when first used. Most commands use few of them, and each delays start-up."""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._source), name))
        return found


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Call its methods. It cannot be passed to the functions of `re`."""
    return cast(re.Pattern[AnyStr], _Uncompiled(pattern, flags))
