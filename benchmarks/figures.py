"""The figures that a fill is scored by. docs/benchmarks.md defines each."""

from typing import NamedTuple


class Scores(NamedTuple):
    """The untouched photo scores 0, except for the ratios `sharp` and `edge`, which are ideal at 1."""

    layout: float
    texture: float
    detail: float
    seam: float
    sharp: float
    steps: float
    repeats: float
    edge: float
