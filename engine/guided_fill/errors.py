"""Errors whose message is meant for the user."""


class FillError(ValueError):
    """The fill cannot be made, and the message says why."""


class ModelError(FillError, RuntimeError):
    """A network cannot be fetched, loaded or trusted."""
