"""The base of the matchers. Each is built from an operand and options, and raises ValueError if they are invalid."""

from sys import float_info
from typing import Any, ClassVar

from tracelens.suite.compare import describe
from tracelens.suite.index import Indexed
from tracelens.suite.validation import KINDS


class Operator(Indexed):
    name: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()
    takes: ClassVar[tuple[type, ...]] = ()
    """The types that its operand may have, where float stands for any number. With none, it takes all."""
    phrase: ClassVar[str]
    may_doubt: ClassVar[bool] = False
    """Whether there are values of which it cannot tell."""
    operand: Any

    def __init__(self, operand: Any, options: dict[str, Any]) -> None:
        if self.takes and (float if type(operand) is int else type(operand)) not in self.takes:
            wanted = " or ".join(KINDS[kind] for kind in self.takes)
            raise ValueError(f"{self.name} takes {wanted}, not {describe(operand)}")
        self.operand, self._options = operand, options
        self.tolerance = options.get("$tolerance", 0)
        if type(self.tolerance) not in (int, float) or not 0 <= self.tolerance <= float_info.max:
            raise ValueError(f"$tolerance takes a finite number that is not negative, not {describe(self.tolerance)}")
        self.validate()

    def validate(self) -> None:
        pass

    def written(self) -> Any:
        return {self.name: self.operand, **self._options}

    def __str__(self) -> str:
        return self.phrase.format(describe(self.operand)) + (f" ± {self.tolerance:g}" if self.tolerance else "")
