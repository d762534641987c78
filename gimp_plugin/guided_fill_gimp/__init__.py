"""The plug-in. It imports only the standard library and gi, so its menu entry appears even without an engine."""

TITLE = "Guided High-Res Fill"


class Failure(Exception):
    """The fill cannot be made. The message tells the user what to do."""
