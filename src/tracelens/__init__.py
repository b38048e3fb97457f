"""Find where an AI agent reached the right answer the wrong way.

The names here are the Python API. They are loaded on first use, so that the command starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracelens.api import (
        Check,
        Comparison,
        Evaluation,
        Report,
        RunResult,
        TracelensError,
        assert_passes,
        check,
        check_all,
        compare,
        explain,
        report,
    )
    from tracelens.suite.runview import Failure, Run, Undecided

__all__ = [
    "Check",
    "Comparison",
    "Evaluation",
    "Failure",
    "Report",
    "Run",
    "RunResult",
    "TracelensError",
    "Undecided",
    "assert_passes",
    "check",
    "check_all",
    "compare",
    "explain",
    "report",
]

if not TYPE_CHECKING:  # a type checker would take it to mean that any name exists

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'tracelens' has no attribute '{name}'")
        from importlib import import_module

        # A suite's Python checks import these three, and need none of the rest.
        module = "suite.runview" if name in ("Failure", "Run", "Undecided") else "api"
        return globals().setdefault(name, getattr(import_module(f"tracelens.{module}"), name))

    def __dir__():
        return sorted({*globals(), *__all__})
