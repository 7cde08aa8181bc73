"""The two ways in which a request fails before any search."""


class InputError(ValueError):
    """The data or an option is unusable. The message names the cause and the place."""


class Infeasible(Exception):
    """No partition meets the constraints, for the reason in the message."""
