"""Every setting of the synthesis."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    coarsest_radius: float = 12
    preview_area: int = 90_000
    texture_weight: float = 80
    texture_keep: float = 0.7
    mirrors: bool = True
    max_bias: float = 16
    max_gain: float = 1.1
    contrast_weight: float = 1.0
    floor: float = 100
    travel_y: float = 0.2
    travel_x: float = 0.1
    cohesion: float = 0.1
    fine_cohesion: float = 0.3
    usage: float = 0.1
    confidence: float = 1.3
    similarity: float = 1.0
    spread: float = 2.5
    fine_spread: float = 1.6
    last_spread: float = 1.0
    join: float = 1.0
    last_join: float = 1.0
    start: str = "bridge"
    areas: tuple = (1200, 5000, 25000, 100000, 400000)
    strides: tuple = (1, 2, 2, 3, 4, 4)
    rounds: tuple = (6, 4, 3, 2, 1, 1)
    radii: tuple = (999, 999, 999, 16, 4, 2)
    first_rounds: int = 8
    bridge_sigma: float = 0.3
    bridge_power: float = 2
    bridge_edge: float = 1
    bridge_level: int = 1


current = Tuning()
