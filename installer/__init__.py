"""What install.py does. Only `prepare` needs more than the standard library."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


class InstallError(Exception):
    """The install cannot go on. The message tells the user what to do."""
