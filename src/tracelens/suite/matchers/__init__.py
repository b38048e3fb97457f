"""The matchers, such as $regex, which a suite writes in place of an exact value."""

from tracelens.suite.matchers.bounds import Above, AtLeast, AtMost, Below, Not
from tracelens.suite.matchers.operator import Operator
from tracelens.suite.matchers.statements import Reads, Sql, Writes
from tracelens.suite.matchers.undecided import Judged, NotKnown
from tracelens.suite.matchers.values import (
    Absent,
    Anything,
    Approx,
    Contains,
    Instant,
    OneOf,
    Partial,
    Regex,
    Unordered,
)

__all__ = ["OPERATORS", "Approx", "Judged", "NotKnown", "OneOf", "Partial", "Unordered"]

OPERATORS: dict[str, type[Operator]] = {
    kind.name: kind
    for kind in (
        *(Approx, Unordered, Anything, Absent, OneOf, Regex, Contains, Partial, Instant),
        *(Not, Above, AtLeast, Below, AtMost),
        *(Sql, Reads, Writes),
    )
}
