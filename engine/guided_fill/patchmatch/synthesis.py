"""Multi-scale inpainting (Wexler et al. 2007): at each level, search and vote in turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.aims import Guidance, Lead
from guided_fill.patchmatch.draft import Draft
from guided_fill.patchmatch.expected import ExpectedTexture
from guided_fill.patchmatch.lines import Lines
from guided_fill.patchmatch.pyramid import UNIT, Level, pack
from guided_fill.patchmatch.search import FORBIDDEN, Energy, Sweep, iterate, shrinking_windows
from guided_fill.patchmatch.simd import PATCH, padded_empty
from guided_fill.patchmatch.voting import Ballots, join, vote

_FIRST_SWEEPS = 4
"""Random matches need several sweeps before their vote is worth more than the first guess."""
_COST_FLOOR = 300.0
_SIMILARITY = 0.3
"""A patch's vote counts as its cost to minus this power."""
_DEEPEST = 20
_LAYOUT_SPREAD, _MENDING_SPREAD = 4.0, 1.6


@dataclass(frozen=True)
class Synthesis:
    rng: np.random.Generator
    guidance: Guidance | None = None
    lead: Lead | None = None
    texture: ExpectedTexture | None = None
    texture_share: float = 1.0
    """How much of the usual hold on `texture` applies."""
    lines: Mapping[Level, Lines] = field(default_factory=dict)
    brief: bool = False
    """Half the rounds, which is plenty where every patch overlaps the known photo."""

    def start(self, level: Level, canvas: np.ndarray) -> Draft:
        """Decide the layout at this level, from a first guess."""
        return self._refined(Draft.at_random(level, canvas, self.rng), first=True)

    def carry(self, draft: Draft, levels: Sequence[Level], report: Callable[[float], object] | None = None) -> Draft:
        """Take a draft through these larger levels, from the last to the first."""
        for level in reversed(levels):
            draft = draft.doubled(level)
            # The copies bring the detail, and the smaller picture sets their brightness.
            self._vote(draft, max_bias=np.inf, max_gain=1)
            if report:
                report(0.6 * (levels[0].scale / level.scale) ** 2)
            draft = self._refined(draft, first=False)
        return draft

    def _refined(self, draft: Draft, first: bool) -> Draft:
        settings, level = tuning.current, draft.level
        lays_out = first or level.step.lays_out
        energy = self._energy(level)
        windows = shrinking_windows(min(tuning.ANYWHERE if first else level.step.radius, max(level.tolls.shape)))
        lead = self.lead.at(level) if self.lead and level.scale >= self.lead.level.scale else None
        rounds = settings.first_rounds if first else level.step.rounds
        rounds = (rounds + 1) // 2 if self.brief else rounds
        for done in range(rounds):
            has_matches = done > 0 or not first
            if self.texture:
                self.texture.hold(draft.canvas, level, settings.texture_hold * self.texture_share)
            if lead and has_matches:
                lead.pull(draft.canvas)
            if level in self.lines and (done == 0 or self.lines[level].are_few):
                self.lines[level].rule(draft.canvas)
            if lays_out and has_matches:
                energy = energy._replace(tolls=_usage_tolls(draft))
            pack(draft.canvas, UNIT, energy.query)
            for sweep in range(settings.sweeps * (1 if has_matches else _FIRST_SWEEPS)):
                graph = draft.grid.graphs[(done + sweep) % 2]
                moved = iterate(draft.field, energy, Sweep(graph, windows), int(self.rng.integers(2**63))).moved
            last = done == rounds - 1 or (has_matches and moved <= settings.settled * len(draft.grid.corners))
            # Once the content is settled, its brightness is too, however far the source's is from it.
            bias = settings.max_bias if first or (lays_out and level.scale > 1) else np.inf
            self._vote(draft, bias, settings.max_gain, last=last)
            if last:
                break
        if lead and self.lead and level is not self.lead.level:
            lead.pull(draft.canvas)
        return draft

    def _energy(self, level: Level) -> Energy:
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
            guide_weight=float(self.guidance.weight if self.guidance else 0),
            max_bias=float(settings.max_bias),
            max_gain=float(settings.max_gain),
            floor=_COST_FLOOR,
            origin=(level.window.y, level.window.x),
            travel=(settings.travel[0] / level.radius, settings.travel[1] / level.radius),
        )

    def _vote(self, draft: Draft, max_bias: float, max_gain: float, last: bool = False) -> None:
        settings, level = tuning.current, draft.level
        weights = draft.field.costs[:, 0].astype(np.float32) ** -_SIMILARITY
        if level.step.lays_out:
            # Deep patches know something too when there is a picture to follow.
            confidence = settings.confidence ** (0.55 if self.lead else 1)
            weights *= confidence ** -np.minimum(level.depths, _DEEPEST)
        spread = _LAYOUT_SPREAD if level.step.lays_out else _MENDING_SPREAD
        spread = settings.last_spread * level.step.stride if level.scale == 1 else spread
        ballots = Ballots(draft.grid.corners, draft.field.matches.reshape(-1, 2), weights)
        vote(draft.canvas, level, ballots, max_bias, max_gain, spread)
        if last and settings.join:
            join(draft.canvas, level)
        else:
            level.restore(draft.canvas)


def _usage_tolls(draft: Draft) -> np.ndarray:
    """Surcharges on the places that are copied more than once (Kaspar et al. 2015)."""
    tolls, (rows, columns) = draft.level.tolls, draft.field.matches[:, 0].T
    counts = np.bincount(rows * tolls.shape[1] + np.maximum(columns, -columns - PATCH), minlength=tolls.size)
    uses = cv2.blur(counts.astype(np.float32).reshape(tolls.shape), (PATCH, PATCH))
    price = 64 * tuning.current.usage
    surcharges = cv2.addWeighted(uses, price * draft.level.step.stride**2, uses, 0, -price, dtype=cv2.CV_8U)
    return np.minimum(surcharges, FORBIDDEN - 1) | tolls
