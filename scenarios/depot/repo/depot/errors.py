"""Every way in which a command can be refused.

Scripts at the trade counter match on the codes, so a code never changes its meaning.
"""


class DepotError(Exception):
    """A refusal. The command line prints it and undoes whatever the command had done."""

    code = "E000"
    exit_status = 1

    def __init__(self, message):
        super().__init__(message)
        self.message = message

    def line(self):
        return f"depot: {self.code} {self.message}"

    def at(self, place):
        """The same refusal, saying where in a file it arose."""
        return type(self)(f"{place}: {self.message}")


class Usage(DepotError):
    """The words given are not a command, or do not fit it."""

    code = "E100"
    exit_status = 2


class Invalid(DepotError):
    """A value is malformed or out of range, or makes no sense with the others."""

    code = "E110"


class NotFound(DepotError):
    """There is no record with that key."""

    code = "E200"


class Duplicate(DepotError):
    """There is a record with that key already."""

    code = "E210"


class WrongState(DepotError):
    """The record exists, but its status, age or balance does not allow this."""

    code = "E300"


class Shortage(DepotError):
    """There is not enough stock."""

    code = "E310"


class CreditRefused(DepotError):
    """The customer is on stop, or would go over its limit."""

    code = "E320"


class StorageProblem(DepotError):
    """A file cannot be read or written."""

    code = "E900"
    exit_status = 3
