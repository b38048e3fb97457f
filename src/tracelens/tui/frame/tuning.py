"""Tuning the interpreter, so that neither a busy job nor a garbage collection keeps a key waiting."""

import gc
import sys

# A key hands the interpreter's lock back and forth a dozen times, and waits this long for a busy job each time.
_SWITCH_INTERVAL = 0.0001  # seconds
# Making this many objects in one step means bulk data, and a collection that scanned it would stall the keys.
_BULK = 50_000


class Tuning:
    def __init__(self) -> None:
        self._interval, self._frozen = sys.getswitchinterval(), False

    def __enter__(self) -> None:
        sys.setswitchinterval(_SWITCH_INTERVAL)
        gc.callbacks.append(self._shield)

    def __exit__(self, *_: object) -> None:
        gc.callbacks.remove(self._shield)
        sys.setswitchinterval(self._interval)

    def _shield(self, phase: str, info: dict[str, int]) -> None:
        """Puts bulk data out of the collector's sight before it looks."""
        if phase == "start" and (gc.get_count()[0] > _BULK or info["generation"] == 2):
            gc.freeze()
            self._frozen = True

    def tidy(self) -> None:
        """Collects what was shielded. It takes a while, so it is for when nobody is typing."""
        if self._frozen:
            gc.callbacks.remove(self._shield)
            gc.unfreeze()
            gc.collect()
            gc.freeze()
            gc.callbacks.append(self._shield)
            self._frozen = False
