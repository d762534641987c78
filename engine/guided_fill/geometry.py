"""Rectangles in a picture."""

from typing import NamedTuple

MAX_PIXELS = 500_000_000


class Box(NamedTuple):
    """A rectangle in pixels, from the top left corner."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def between(cls, left: int, top: int, right: int, bottom: int) -> "Box":
        return cls(int(left), int(top), max(int(right - left), 0), max(int(bottom - top), 0))

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> "Box":
        """The whole of an array with this shape."""
        return cls(0, 0, shape[1], shape[0])

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """Index an array with this to get the box."""
        return slice(self.y, self.bottom), slice(self.x, self.right)

    def padded(self, margin: int) -> "Box":
        return Box(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)

    def clipped(self, other: "Box") -> "Box":
        return Box.between(
            max(self.x, other.x), max(self.y, other.y), min(self.right, other.right), min(self.bottom, other.bottom)
        )

    def union(self, other: "Box") -> "Box":
        return Box.between(
            min(self.x, other.x), min(self.y, other.y), max(self.right, other.right), max(self.bottom, other.bottom)
        )

    def relative_to(self, other: "Box") -> "Box":
        return Box(self.x - other.x, self.y - other.y, self.width, self.height)

    def shifted(self, x: int, y: int) -> "Box":
        return Box(self.x + x, self.y + y, self.width, self.height)

    def shrunk(self, factor: int) -> "Box":
        """The smallest box that covers this one in a picture `factor` times smaller."""
        return Box.between(self.x // factor, self.y // factor, -(-self.right // factor), -(-self.bottom // factor))

    def enlarged(self, factor: int) -> "Box":
        return Box(self.x * factor, self.y * factor, self.width * factor, self.height * factor)

    def square(self, side: int, frame: "Box") -> "Box":
        """A square with this box's centre, slid into the frame and cut where the frame is smaller."""
        width, height = min(side, frame.width), min(side, frame.height)
        x = min(max(self.x + (self.width - width) // 2, frame.x), frame.right - width)
        y = min(max(self.y + (self.height - height) // 2, frame.y), frame.bottom - height)
        return Box(x, y, width, height)
