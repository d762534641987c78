"""Object removal for camera-sized photos: `guided_fill.fill(image, mask).image`."""

from typing import TYPE_CHECKING, Any

from guided_fill.errors import FillError, ModelError

if TYPE_CHECKING:
    from guided_fill.api import fill

__all__ = ["FillError", "ModelError", "fill"]


def __getattr__(name: str) -> Any:
    """Import numba only when a fill is wanted, so that the other commands start at once."""
    if name == "fill":
        from guided_fill.api import fill

        return fill
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
