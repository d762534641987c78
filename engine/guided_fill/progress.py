"""How the engine reports what it is doing."""

from collections.abc import Callable

Progress = Callable[[str, float], object]
"""Called with a stage's name and how much of that stage is done, from 0 to 1. It cancels by raising."""


def silent(stage: str, fraction: float) -> None:
    """Report to nobody."""
