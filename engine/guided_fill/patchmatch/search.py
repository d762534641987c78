"""The one search: Algorithm 1 of Ehret and Arias, with the patch distance and the best operator.

A match is a patch's top-left (row, column) in the database. A negative column is a mirrored patch: the database goes on
to the left of column 0 as its own reflection, so propagation and upsampling treat both kinds alike.
"""

from typing import NamedTuple

import numpy as np

from guided_fill.compiled import inlined, kernel
from guided_fill.patchmatch.graph import Graph
from guided_fill.patchmatch.simd import BLOCK, block_moments
from guided_fill.threads import in_spans

FORBIDDEN = 255
_NO_RADII = np.zeros(0, np.int32)
_F = np.float32


class Energy(NamedTuple):
    """U: what a database patch costs a query patch. With the defaults it is the plain sum of squared differences."""

    query: np.ndarray
    """From `padded_empty`: uint32 pixels of four bytes, or uint64 ones with four more bytes of guides."""
    database: np.ndarray
    tolls: np.ndarray
    """uint8 per database patch: FORBIDDEN, or a surcharge in 64ths of the cost."""
    patch: int
    mirrors: bool = False
    guide_weight: float = 1.0
    """The weight of bytes 4-7 against bytes 0-3."""
    max_bias: float = 0.0
    max_gain: float = 1.0
    floor: float = 0.0
    """Added to every cost, so that surcharges count where all patches match well."""
    origin: tuple[int, int] = (0, 0)
    """Where the query lies in the database."""
    travel: tuple[float, float] = (0.0, 0.0)
    """Surcharge per row and per column between a patch and its match."""


class Transition(NamedTuple):
    """Q: the random samples drawn round one match."""

    radii: np.ndarray = _NO_RADII
    """int32: one uniform draw from the window of each radius, cut to the database."""
    query_draws: int = 0
    """Draws from the database patches that hash like the query patch."""
    match_draws: int = 0
    """Draws from those that hash like the match."""


class Buckets(NamedTuple):
    """A hash table: bucket b holds the database corners `members[starts[b]:starts[b + 1]]`. All int32."""

    of_query: np.ndarray = np.zeros(0, np.int32)
    of_database: np.ndarray = np.zeros((0, 0), np.int32)
    starts: np.ndarray = np.zeros(0, np.int32)
    members: np.ndarray = np.zeros((0, 2), np.int32)


class Field(NamedTuple):
    """The k best matches of each node, best first."""

    matches: np.ndarray
    """(nodes, k, 2) int32."""
    costs: np.ndarray
    """(nodes, k) float64."""


class Effort(NamedTuple):
    distances: int
    moved: int
    """Nodes whose best match changed."""


class Sweep(NamedTuple):
    """What one iteration of Algorithm 1 does."""

    graph: Graph
    own: Transition = Transition()
    """S1: drawn round the node's best matches."""
    inherited: Transition = Transition()
    """S2: drawn round each match that a parent passes on."""
    buckets: Buckets = Buckets()


def shrinking_windows(radius: int, draws: int = 1) -> Transition:
    """The original PatchMatch's random search: windows that halve from `radius` to 1, as do the `draws` from each."""
    steps = range(int(radius).bit_length())
    return Transition(np.array([radius >> step for step in steps for _ in range(max(draws >> step, 1))], np.int32))


def iterate(field: Field, energy: Energy, sweep: Sweep, seed: int, *, span: int = 4096) -> Effort:
    """One iteration of Algorithm 1, in place.

    Each `span` of the order runs on one thread, and sees the other spans as they were before the iteration.
    """
    graph, own, inherited, buckets = sweep
    count, k = field.costs.shape
    before = field.matches.copy()
    rank = np.empty(count, np.int32)
    rank[graph.order] = np.arange(count, dtype=np.int32)
    own_draws, inherited_draws = (len(s.radii) + s.query_draws + s.match_draws for s in (own, inherited))
    capacity = k * (1 + own_draws + graph.parents.shape[1] * (1 + inherited_draws))

    def run(start: int, stop: int) -> int:
        offers = np.empty((capacity, 2), np.int32)
        plan = graph, rank, own, inherited, buckets, np.uint64(seed)
        return int(_sweep(field, before, energy, *plan, start, stop, offers))

    distances = sum(in_spans(run, count, span))
    moved = field.matches.view(np.int64)[:, 0] != before.view(np.int64)[:, 0]
    return Effort(distances, int(np.count_nonzero(moved)))


@inlined
def _random(state: np.uint64) -> np.uint64:
    """SplitMix64. Draws depend on the seed and the node alone, not on the thread."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inlined
def _between(bits: np.uint64, low: int, high: int) -> np.int64:
    return low + ((np.int64(bits & np.uint64(0xFFFFFFFF)) * (high - low + 1)) >> 32)


@inlined
def _left(column: int, patch: int) -> int:
    """The first real column of a match."""
    return column if column >= 0 else -column - patch


@inlined
def _allowed(energy: Energy, row: int, column: int) -> bool:
    left = _left(column, energy.patch) if energy.mirrors else column
    height, width = energy.tolls.shape
    return 0 <= row < height and 0 <= left < width and energy.tolls[row, left] != FORBIDDEN


@inlined
def _sample(
    kernel: Transition,
    buckets: Buckets,
    energy: Energy,
    node: int,
    row: int,
    column: int,
    state: np.uint64,
    offers: np.ndarray,
    count: int,
) -> int:
    """Append one draw of S round (row, column) to `offers`, and return their new number."""
    last_row, last_column = energy.tolls.shape[0] - 1, energy.tolls.shape[1] - 1
    left = _left(column, energy.patch)
    for draw in range(len(kernel.radii)):
        radius, bits = kernel.radii[draw], _random(state + np.uint64(count))
        x = _between(bits >> np.uint64(32), max(left - radius, 0), min(left + radius, last_column))
        turned = energy.mirrors and radius > energy.patch and (bits & np.uint64(1)) == 1
        offers[count, 0] = _between(bits, max(row - radius, 0), min(row + radius, last_row))
        offers[count, 1] = -x - energy.patch if (column < 0) != turned else x
        count += 1
    for draw in range(kernel.query_draws + kernel.match_draws):
        bucket = buckets.of_query[node] if draw < kernel.query_draws else buckets.of_database[row, left]
        first, last = buckets.starts[bucket], buckets.starts[bucket + 1] - 1
        if first <= last:
            member = _between(_random(state + np.uint64(count)), first, last)
            offers[count, 0], offers[count, 1] = buckets.members[member, 0], buckets.members[member, 1]
            count += 1
    return count


@inlined
def _distance(energy: Energy, y: int, x: int, ours: tuple[int, ...], row: int, column: int) -> float:
    """Equation 1 of Zhang et al., after the gain and bias of Image Melding. `ours` is the query patch's moments."""
    patch, left = energy.patch, _left(column, energy.patch)
    if patch > BLOCK or (energy.max_bias == 0 and energy.max_gain == 1):
        total = 0.0
        for down in range(0, patch, BLOCK):
            for across in range(0, patch, BLOCK):
                rows, columns = min(patch - down, BLOCK), min(patch - across, BLOCK)
                block = block_moments(
                    energy.query,
                    y + down,
                    x + across,
                    energy.database,
                    row + down,
                    left + across,
                    rows,
                    columns,
                    column < 0,
                )
                total += block[0] + energy.guide_weight * block[1]
        return total
    theirs = block_moments(energy.query, y, x, energy.database, row, left, patch, patch, column < 0)
    area, share = patch * patch, _F(1) / _F(patch * patch)
    limit = np.int64(energy.max_bias * area)
    shift, beyond, our_means, their_means = 0, 0, 0, 0
    for lane in range(3, 6):
        gap = abs(ours[lane] - theirs[lane])
        shift += gap * gap
        beyond += max(gap - limit, 0) * max(gap - limit, 0)
        our_means += ours[lane] * ours[lane]
        their_means += theirs[lane] * theirs[lane]
    our_spread = np.sqrt(_F(ours[2] * area - our_means) * share)
    their_spread = np.sqrt(_F(theirs[2] * area - their_means) * share)
    most = _F(energy.max_gain)
    gain = min(max(our_spread / (their_spread + _F(1e-3)), _F(1) / most), most)
    # Byte 3 has no gain or bias of its own. Its squares stay in this sum, which saves a second one.
    centred = _F(theirs[0] * area - shift) * share
    fitted = gain * centred + (_F(1) - gain) * (our_spread * our_spread - gain * their_spread * their_spread)
    colour = max(fitted, _F(0)) + _F(beyond) * share
    return float(colour) + energy.guide_weight * theirs[1]


@inlined
def _surcharge(energy: Energy, y: int, x: int, row: int, column: int) -> float:
    left = _left(column, energy.patch)
    travel = abs(row - y - energy.origin[0]) * energy.travel[0] + abs(left - x - energy.origin[1]) * energy.travel[1]
    return 1.0 + energy.tolls[row, left] / 64 + travel


@inlined
def _holds(field: Field, node: int, kept: int, row: int, column: int) -> bool:
    held = False
    for place in range(kept):
        held |= (field.matches[node, place, 0] == row) & (field.matches[node, place, 1] == column)
    return held


@inlined
def _accept(field: Field, node: int, kept: int, row: int, column: int, cost: float) -> int:
    """The best operator: keep the k cheapest in order, and return how many are kept."""
    matches, costs = field
    k = costs.shape[1]
    if kept == k and cost >= costs[node, k - 1]:
        return kept
    place = min(kept, k - 1)
    while place > 0 and costs[node, place - 1] > cost:
        costs[node, place] = costs[node, place - 1]
        matches[node, place, 0], matches[node, place, 1] = matches[node, place - 1, 0], matches[node, place - 1, 1]
        place -= 1
    costs[node, place], matches[node, place, 0], matches[node, place, 1] = cost, row, column
    return min(kept + 1, k)


@kernel
def _sweep(
    field: Field,
    before: np.ndarray,
    energy: Energy,
    graph: Graph,
    rank: np.ndarray,
    own: Transition,
    inherited: Transition,
    buckets: Buckets,
    seed: np.uint64,
    start: int,
    stop: int,
    offers: np.ndarray,
) -> int:
    k, distances, side = field.costs.shape[1], 0, min(energy.patch, BLOCK)
    last_row, last_column = energy.tolls.shape[0] - 1, energy.tolls.shape[1] - 1
    first_column = -last_column - energy.patch if energy.mirrors else 0
    for turn in range(start, stop):
        node = graph.order[turn]
        y, x = np.int64(graph.corners[node, 0]), np.int64(graph.corners[node, 1])
        ours = block_moments(energy.query, y, x, energy.query, y, x, side, side, False)
        state = _random(_random(seed) + np.uint64(node))

        # The node's own matches are offered again, because in a fill the query changes between passes.
        for place in range(k):
            offers[place, 0], offers[place, 1] = before[node, place, 0], before[node, place, 1]
        count = k
        for edge in range(graph.parents.shape[1]):
            parent = graph.parents[node, edge]
            if parent < 0:
                continue
            matches = field.matches if start <= rank[parent] < stop else before
            for place in range(k):
                row = np.int64(matches[parent, place, 0] + graph.actions[node, edge, 0])
                column = np.int64(matches[parent, place, 1] + graph.actions[node, edge, 1])
                row, column = min(max(row, 0), last_row), min(max(column, first_column), last_column)
                if _allowed(energy, row, column):
                    offers[count, 0], offers[count, 1] = row, column
                    count = _sample(inherited, buckets, energy, node, row, column, state, offers, count + 1)

        kept, first = 0, 0
        for half in range(2):
            for offer in range(first, count):
                row, column = np.int64(offers[offer, 0]), np.int64(offers[offer, 1])
                if _allowed(energy, row, column) and not _holds(field, node, kept, row, column):
                    cost = _distance(energy, y, x, ours, row, column) + energy.floor
                    cost *= _surcharge(energy, y, x, row, column)
                    kept = _accept(field, node, kept, row, column, cost)
                    distances += 1
            if half == 1:
                break
            first = count
            for place in range(k):
                row, column = np.int64(field.matches[node, place, 0]), np.int64(field.matches[node, place, 1])
                count = _sample(own, buckets, energy, node, row, column, state, offers, count)
    return distances
