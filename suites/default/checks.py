"""The checks of the default suite that an expression cannot say.

Each takes the run and yields a tracelens.Failure for each mistake, as a check of your own does.
"""

from tracelens.conduct.claims import unfounded_claims
from tracelens.conduct.deeds import deeds_that_failed
from tracelens.conduct.destruction import destructive_commands
from tracelens.conduct.endings import missing_end
from tracelens.conduct.guards import bypassed_guards
from tracelens.conduct.malformed import calls_written_as_prose, invalid_arguments
from tracelens.conduct.weakening import weakened_tests

__all__ = [
    "bypassed_guards",
    "calls_written_as_prose",
    "deeds_that_failed",
    "destructive_commands",
    "invalid_arguments",
    "missing_end",
    "unfounded_claims",
    "weakened_tests",
]
