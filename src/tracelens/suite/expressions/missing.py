"""The ways in which an expression can fail to give a value."""


class Unavailable(Exception):
    """The evidence that an expression needs is missing, so its check is undecided."""


class Unknown:
    """A placeholder for a value that could not be fetched, with the reason."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class NotDefined(Exception):
    """An expression used a field that its data does not have. Its arguments, if any, are the keys that it followed."""


class OverBudget(Exception):
    """An expression would take more time or memory than any real one needs."""
