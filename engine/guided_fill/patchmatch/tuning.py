"""The settings of the synthesis. Only the ablation in benchmarks/ and the test of each remedy replace `current`."""

from dataclasses import dataclass
from typing import NamedTuple

ANYWHERE = 1 << 20


class Step(NamedTuple):
    """How hard a level is worked, by the size of the hole in it. docs/convergence.md gives the reasons."""

    area: float
    """The largest hole, in that level's pixels."""
    stride: int
    rounds: int
    radius: int
    """Of the largest window of the random search."""

    @property
    def lays_out(self) -> bool:
        """Whether content may still change. If not, the level only mends the seams between the copies."""
        return self.radius == ANYWHERE


@dataclass(frozen=True)
class Tuning:
    schedule: tuple[Step, ...] = (
        Step(1_200, 1, 4, ANYWHERE),
        Step(5_000, 2, 4, ANYWHERE),
        Step(25_000, 2, 3, ANYWHERE),
        Step(100_000, 3, 2, 16),
        Step(400_000, 4, 1, 4),
        Step(float("inf"), 4, 1, 2),
    )
    first_rounds: int = 6
    """Rounds of search and vote at the level where a synthesis starts."""
    sweeps: int = 1
    """Iterations of the search in each round."""
    settled: float = 0.1
    """A level ends early once no more than this share of its matches moves."""

    mirrors: bool = True
    max_bias: float = 18
    """In levels of 255: how much a copy may be brightened or darkened (section 4.1)."""
    tint: float = 0.15
    """The share of `max_bias` by which a copy may change its hue. More lets an object's glow spread over its hole."""
    max_gain: float = 1.2
    travel: tuple[float, float] = (0.45, 0.2)
    """Surcharge for a source one hole radius away, down and across. Photos change faster with height."""
    usage: float = 0.3
    """Surcharge for each earlier copy of a source (Kaspar et al. 2015)."""

    bridging: float = 2.4
    """How decisively the first guess draws edges across the hole. At 0 it is a plain blur."""
    lines: bool = True
    texture_weight: float = 130
    """The scale of the texture lane against colour (Newson et al. 2017)."""
    texture_hold: float = 2.0
    """How firmly the fill is steered back to the texture that its surroundings lead one to expect."""
    confidence: float = 1.6
    """Wexler's gamma. A steep one grows the fill inwards from the known photo."""
    last_spread: float = 0.22
    """The width of the very last vote, in strides. Averaging blurs, so a pixel comes mostly from its nearest patch."""
    even_shading: bool = True
    join: bool = True
    """Whether the error along the rim is carried inwards."""


current = Tuning()
