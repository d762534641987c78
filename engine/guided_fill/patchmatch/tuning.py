"""The settings of the synthesis. The ablation in benchmarks/ and the tests of each remedy replace `current`."""

from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    """How hard a level is worked, by the size of the hole in it."""

    area: float
    """The largest hole, in that level's pixels."""
    stride: int
    rounds: int
    radius: int
    """Of the largest window of the random search."""
    lays_out: bool
    """Whether content may still change. If not, the level only mends the seams between the copies."""


ANYWHERE = 1 << 20


@dataclass(frozen=True)
class Tuning:
    schedule: tuple[Step, ...] = (
        Step(1_200, 1, 4, ANYWHERE, True),
        Step(5_000, 2, 4, ANYWHERE, True),
        Step(25_000, 2, 3, ANYWHERE, True),
        Step(100_000, 3, 2, 16, False),
        Step(400_000, 4, 1, 4, False),
        Step(float("inf"), 4, 1, 2, False),
    )
    first_rounds: int = 6
    following_rounds: int = 5
    settled: float = 0.1
    coarsest_radius: float = 9
    preview_area: int = 90_000
    context: float = 0.45
    need_known: int = 2
    texture_weight: float = 130
    texture_keep: float = 0.7
    mirrors: bool = True
    max_bias: float = 18
    max_gain: float = 1.2
    floor: float = 300
    travel_y: float = 0.45
    travel_x: float = 0.2
    cohesion: float = 0
    fine_cohesion: float = 0.3
    usage: float = 0.3
    first_confidence: float = 1.6
    confidence: float = 1.5
    following_confidence: float = 1.3
    similarity: float = 0.3
    spread: float = 4
    fine_spread: float = 1.6
    last_spread: float = 1.0
    join: bool = True
    trust_low: float = 0.3
    trust_span: float = 0.4
    decisiveness: float = 2.4
    layouts: int = 4
    mid_radius: float = 28
    depth_range: float = 100
    label_step: float = 64
    texture_hold: float = 0.4
    guide_gain: float = 1


current = Tuning()
