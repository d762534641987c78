"""Multi-scale inpainting (Wexler et al. 2007): at each level, search and vote in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.draft import Draft
from guided_fill.patchmatch.pyramid import UNIT, Level, pack
from guided_fill.patchmatch.search import FORBIDDEN, Energy, Sweep, iterate, shrinking_windows
from guided_fill.patchmatch.simd import PATCH, padded_empty
from guided_fill.patchmatch.voting import Ballots, join, vote

_FIRST_SWEEPS = 4
"""Random matches need several sweeps before their vote is worth more than the first guess."""
_DEEPEST = 20


class Guidance(NamedTuple):
    """Channels that are matched besides colour, and stay as they are in the hole."""

    channels: np.ndarray
    """uint8 with four channels, covering the scene at any size."""
    weight: float
    """Of one of these channels, against one of colour."""


class Lead(NamedTuple):
    """A picture of the hole for the synthesis to stay near."""

    level: Level
    canvas: np.ndarray
    strength: float = 1.0

    def at(self, level: Level) -> np.ndarray:
        """A canvas of it at the same level or a smaller one."""
        whole = level.window.enlarged(level.scale // self.level.scale)
        ours = self.level.window.relative_to(whole)
        margins = ours.y, whole.height - ours.bottom, ours.x, whole.width - ours.right
        padded = cv2.copyMakeBorder(self.canvas, *margins, cv2.BORDER_REPLICATE)
        return level.restore(cv2.resize(padded, level.window[2:], interpolation=cv2.INTER_AREA))


@dataclass(frozen=True)
class Synthesis:
    rng: np.random.Generator
    guidance: Guidance | None = None
    lead: Lead | None = None

    def start(self, level: Level, canvas: np.ndarray) -> Draft:
        """Decide the layout at this level, from a first guess."""
        return self._refined(Draft.at_random(level, canvas, self.rng), first=True)

    def carry(self, draft: Draft, levels: list[Level], report: Callable[[float], object] | None = None) -> Draft:
        """Take a draft through these larger levels, from the last to the first."""
        for level in reversed(levels):
            draft = draft.doubled(level)
            # The copies bring the detail, and the smaller picture sets their brightness.
            self._vote(draft, self._confidence(first=False), max_bias=np.inf, max_gain=1)
            if report:
                report(0.6 * (levels[0].scale / level.scale) ** 2)
            draft = self._refined(draft, first=False)
        return draft

    def _refined(self, draft: Draft, first: bool) -> Draft:
        settings, level = tuning.current, draft.level
        lays_out = first or level.step.lays_out
        energy = self._energy(level, lays_out)
        windows = shrinking_windows(min(tuning.ANYWHERE if first else level.step.radius, max(level.tolls.shape)))
        lead = self.lead.at(level) if self.lead and level.scale >= self.lead.level.scale else None
        rounds = (settings.following_rounds if self.lead else settings.first_rounds) if first else level.step.rounds
        texture = draft.canvas[..., 3].copy() if first else None
        for done in range(rounds):
            if first:
                draft.canvas[..., 3] += settings.texture_hold * (texture - draft.canvas[..., 3])
            if lead is not None and (done or not first):
                self._pull(draft, lead)
            pack(draft.canvas, UNIT, energy.query)
            if lays_out and settings.usage and (done or not first):
                energy = energy._replace(tolls=_usage_tolls(draft))
            for sweep in range(_FIRST_SWEEPS if first and not done else 1):
                graph = draft.grid.graphs[(done + sweep) % 2]
                effort = iterate(draft.field, energy, Sweep(graph, windows), int(self.rng.integers(2**63)))
            last = done == rounds - 1 or effort.moved <= settings.settled * len(draft.grid.corners)
            self._vote(draft, self._confidence(first), settings.max_bias, settings.max_gain, last=last)
            if last:
                break
        if lead is not None and self.lead and level is not self.lead.level:
            self._pull(draft, lead)
        return draft

    def _energy(self, level: Level, lays_out: bool) -> Energy:
        settings, database = tuning.current, level.packed
        query = padded_empty(level.missing.shape, np.uint64 if self.guidance else np.uint32)
        if self.guidance:
            database = padded_empty(level.unknown.shape, np.uint64)
            guides = cv2.resize(self.guidance.channels, database.shape[::-1]).view(np.int32)
            cv2.merge([level.packed.view(np.int32), guides], dst=database[..., None].view(np.int32))
            query[:] = database[level.window.slices]
        return Energy(
            query,
            database,
            level.tolls,
            PATCH,
            mirrors=settings.mirrors,
            guide_weight=float(settings.guide_gain * self.guidance.weight if self.guidance else 0),
            max_bias=float(settings.max_bias),
            max_gain=float(settings.max_gain),
            floor=float(settings.floor),
            origin=(level.window.y, level.window.x),
            travel=(settings.travel_y / level.radius, settings.travel_x / level.radius),
            cohesion=float(settings.cohesion if lays_out and level.scale > 1 else settings.fine_cohesion),
        )

    def _confidence(self, first: bool) -> float:
        """Wexler's gamma. With nothing to follow, a steep one grows the fill inwards from the known photo."""
        settings = tuning.current
        if self.lead:
            return settings.following_confidence
        return settings.first_confidence if first else settings.confidence

    def _vote(self, draft: Draft, confidence: float, max_bias: float, max_gain: float, last: bool = False) -> None:
        settings, level, corners = tuning.current, draft.level, draft.grid.corners
        weights = draft.field.costs[:, 0].astype(np.float32) ** -settings.similarity
        if level.step.lays_out:
            weights *= confidence ** -np.minimum(level.depths, _DEEPEST)
        spread = settings.spread if level.step.lays_out else settings.fine_spread
        # Averaging blurs, so in the very last vote each pixel comes almost wholly from its nearest patch.
        spread = settings.last_spread if last and level.scale == 1 else spread
        vote(draft.canvas, level, Ballots(corners, draft.field.matches.reshape(-1, 2), weights), max_bias, max_gain, spread)
        if last and settings.join:
            join(draft.canvas, level)
        else:
            level.restore(draft.canvas)

    def _pull(self, draft: Draft, lead: np.ndarray) -> None:
        """Move the picture towards the lead, unless the lead is too blurred at this size to say anything."""
        assert self.lead
        settings = tuning.current
        theirs, ours = (sum(cv2.mean(np.abs(cv2.Laplacian(c, -1)), draft.level.missing)[:3]) for c in (lead, draft.canvas))
        trust = min(max((theirs / (ours + 1e-6) - settings.trust_low) / settings.trust_span, 0), 1)
        draft.canvas[..., :3] += np.float32(self.lead.strength * trust) * (lead - draft.canvas)[..., :3]


def _usage_tolls(draft: Draft) -> np.ndarray:
    """Surcharges on the places that are copied more than once (Kaspar et al. 2015)."""
    tolls, (rows, columns) = draft.level.tolls, draft.field.matches[:, 0].T
    counts = np.bincount(rows * tolls.shape[1] + np.maximum(columns, -columns - PATCH), minlength=tolls.size)
    uses = cv2.blur(counts.astype(np.float32).reshape(tolls.shape), (PATCH, PATCH))
    price = 64 * tuning.current.usage
    surcharges = cv2.addWeighted(uses, price * draft.level.step.stride**2, uses, 0, -price, dtype=cv2.CV_8U)
    return np.minimum(surcharges, FORBIDDEN - 1) | tolls
