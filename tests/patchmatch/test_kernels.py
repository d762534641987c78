"""Each compiled kernel against a slow and obvious version of it."""

import cv2
import numpy as np
import pytest

from guided_fill.geometry import Box
from guided_fill.guides.structure import _solve_columns
from guided_fill.patchmatch import bridging, expected, tuning, voting
from guided_fill.patchmatch.draft import Draft
from guided_fill.patchmatch.graph import NONE, Graph
from guided_fill.patchmatch.pyramid import UNIT, Level, Masks, contrast_of, pack
from guided_fill.patchmatch.search import FORBIDDEN, Energy, Field, Sweep, iterate
from guided_fill.patchmatch.simd import PATCH, padded_empty

HOLE = Box(22, 18, 15, 13)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def random_level(rng, dtype=np.uint8):
    white = {np.uint8: 255, np.uint16: 65535, np.float32: 1}[dtype]
    pixels, unknown = padded_empty((50, 61, 4), dtype), np.zeros((50, 61), np.uint8)
    pixels[:] = rng.random(pixels.shape) * white
    unknown[HOLE.slices], pixels[HOLE.slices] = 255, 0
    return Level(pixels, UNIT * np.float32(255 / white), Masks(unknown, unknown, unknown), HOLE, 1)


def view_of(level):
    return level.pixels * level.to_view[0] + level.to_view[1]


def patch_at(picture, row, column):
    if column < 0:
        return picture[row : row + PATCH, -column - PATCH : -column][:, ::-1].astype(float)
    return picture[row : row + PATCH, column : column + PATCH].astype(float)


def fitted(theirs, ours, max_bias, max_gain, smoothing=0, max_tint=None):
    """`theirs` with its colours brought towards the mean and contrast of `ours`, and the gain used."""
    means = [patch[..., :3].mean((0, 1)) for patch in (ours, theirs)]
    spreads = [np.square(p[..., :3] - mean).sum() + smoothing for p, mean in zip((ours, theirs), means, strict=True)]
    gain = np.clip(np.sqrt(spreads[0] / spreads[1]), 1 / max_gain, max_gain)
    gap = means[0] - means[1]
    bias = np.clip(gap, -max_bias, max_bias)
    if max_tint is not None:
        bias = np.clip(gap.mean(), -max_bias, max_bias) + np.clip(gap - gap.mean(), -max_tint, max_tint)
    colours = gain * (theirs[..., :3] - means[1]) + means[1] + bias
    return np.dstack([colours, theirs[..., 3:]]), gain


def byte_picture(rng, shape, depth, low, high):
    packed = padded_empty(shape, {4: np.uint32, 8: np.uint64}[depth])
    channels = packed[..., None].view(np.uint8)
    channels[:] = rng.integers(low, high, channels.shape)
    return packed, channels


@pytest.mark.parametrize("depth", [4, 8])
@pytest.mark.parametrize(("max_bias", "max_gain"), [(0.0, 1.0), (10.0, 1.0), (60.0, 1.3)])
def test_the_weighted_distance_with_gain_bias_mirrors_and_tolls(rng, depth, max_bias, max_gain):
    (query, ours), (database, theirs) = (
        byte_picture(rng, (12, 15), depth, 0, 256),
        byte_picture(rng, (20, 22), depth, 0, 200),
    )
    tolls = rng.integers(100, size=(14, 16), dtype=np.uint8)
    energy = Energy(query, database, tolls, PATCH, True, 0.7, max_bias, max_gain, floor=300.0, travel=(0.01, 0.02))
    corners = rng.integers([6, 9], size=(200, 2), dtype=np.int32)
    matches = rng.integers(tolls.shape, size=(200, 2), dtype=np.int32)
    lefts = matches[:, 1].copy()
    matches[::2, 1] = -matches[::2, 1] - PATCH
    no_edges = np.full((200, 1), NONE, np.int32), np.zeros((200, 1, 2), np.int32)
    field = Field(matches[:, None].copy(), np.zeros((200, 1)))
    iterate(field, energy, Sweep(Graph(corners, np.arange(200, dtype=np.int32), *no_edges)), 0)

    for (y, x), (row, column), left, cost in zip(corners, matches, lefts, field.costs[:, 0], strict=True):
        target = patch_at(ours, y, x)
        copy, gain = fitted(patch_at(theirs, row, column), target, max_bias, max_gain)
        squares = np.square(target - copy) * [1, 1, 1, gain, 0.7, 0.7, 0.7, 0.7][:depth]
        surcharge = 1 + tolls[row, left] / 64 + 0.01 * abs(row - y) + 0.02 * abs(left - x)
        assert cost == pytest.approx((squares.sum() + 300) * surcharge, 1e-4)


def test_matches_propagate_along_any_dag_in_its_order(rng):
    (query, ours), (database, theirs) = byte_picture(rng, (12, 15), 4, 0, 256), byte_picture(rng, (20, 22), 4, 0, 256)
    tolls = np.where(rng.random((14, 16)) < 0.2, FORBIDDEN, 0).astype(np.uint8)
    order, parents = rng.permutation(60).astype(np.int32), np.full((60, 3), NONE, np.int32)
    for turn in range(1, 60):
        parents[order[turn]] = order[rng.integers(turn, size=3)]
    actions = rng.integers(-3, 4, (60, 3, 2), dtype=np.int32)
    graph = Graph(rng.integers([6, 9], size=(60, 2), dtype=np.int32), order, parents, actions)
    best = rng.choice(np.argwhere(tolls == 0), 60).astype(np.int32)
    field = Field(best[:, None].copy(), np.zeros((60, 1)))
    iterate(field, Energy(query, database, tolls, PATCH), Sweep(graph), 0)

    for node in order[1:]:
        offers = [best[node], *np.clip(best[parents[node]] + actions[node], 0, [13, 15])]
        target = patch_at(ours, *graph.corners[node])
        costs = [np.inf if tolls[tuple(at)] else np.square(target - patch_at(theirs, *at)).sum() for at in offers]
        best[node] = offers[np.argmin(costs)]
    np.testing.assert_array_equal(field.matches[:, 0], best)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_the_vote(rng, dtype):
    level = random_level(rng, dtype)
    draft = Draft.at_random(level, rng.uniform(60, 200, (*level.missing.shape, 4)).astype(np.float32), rng)
    matches, weights = draft.field.matches[:, 0], rng.uniform(0.1, 1, len(draft.grid.corners)).astype(np.float32)
    matches[::3, 1] = -matches[::3, 1] - PATCH
    sums, totals = np.zeros(draft.canvas.shape), np.zeros((*level.missing.shape, 1))
    bell = np.exp(-0.5 * np.square(np.mgrid[-3:4, -3:4] / 1.5).sum(0))[..., None]
    for (y, x), match, weight in zip(draft.grid.corners, matches, weights, strict=True):
        copy, _ = fitted(
            patch_at(view_of(level), *match), patch_at(draft.canvas, y, x), 12, 1.2, 1, 12 * tuning.current.tint
        )
        sums[y : y + PATCH, x : x + PATCH] += weight * bell * copy
        totals[y : y + PATCH, x : x + PATCH] += weight * bell
    voting.vote(draft.canvas, level, voting.Ballots(draft.grid.corners, matches, weights), 12, 1.2, 1.5)
    np.testing.assert_allclose(draft.canvas, sums / totals, atol=0.02)


def test_the_join(rng):
    level = random_level(rng)
    canvas, photo = (
        rng.uniform(0, 255, (*level.missing.shape, 4)).astype(np.float32),
        view_of(level)[level.window.slices],
    )
    wanted, errors = photo.copy(), (photo - canvas)[tuple(level.rim.T)] * [1, 1, 1, 0]
    for place in np.argwhere(level.missing):
        weights = np.maximum(np.hypot(*(level.rim - place).T) ** -5.0 - 5.0**-5, 0)
        wanted[tuple(place)] = canvas[tuple(place)] + weights @ errors / (weights.sum() + 0.1)
    voting.join(canvas, level)
    np.testing.assert_allclose(canvas, wanted, atol=0.01)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_packing_restoring_and_halving(rng, dtype):
    level = random_level(rng, dtype)
    view = view_of(level)
    packed = pack(level.pixels, level.to_view, np.zeros(level.unknown.shape, np.uint32))
    np.testing.assert_allclose(packed[..., None].view(np.uint8), view, atol=0.501)
    restored = level.restore(np.full((*level.missing.shape, 4), -1, np.float32))
    np.testing.assert_allclose(restored, np.where(level.missing[..., None], -1, view[level.window.slices]), atol=1e-3)

    half = level.halved()
    a, b, c, d = (view[y::2, x:60:2, :3] for y, x in np.ndindex(2, 2))
    known, pixels = level.unknown[:, :60].reshape(25, 2, 30, 2).max((1, 3)) == 0, half.pixels[:, :30]
    np.testing.assert_array_equal(half.unknown[:, :30] == 0, known)
    np.testing.assert_allclose(pixels[known, :3], (a + b + c + d)[known] / 4, atol=1e-3)
    lost = sum(np.abs(change.mean(2)) for change in ((a + b - c - d) / 4, (a - b + c - d) / 4, a - b - c + d)) + 0.15
    np.testing.assert_allclose(contrast_of(pixels[known, 3]), lost[known], rtol=1e-3)


def test_enlarging_in_bands_is_plain_interpolation(rng):
    pixels, unknown = padded_empty((300, 2100, 4), np.uint8), np.zeros((300, 2100), np.uint8)
    hole = Box(31, 17, 2050, 260)
    unknown[hole.slices] = 255
    level = Level(pixels, UNIT, Masks(unknown, unknown, unknown), hole, 1)
    half = level.halved()
    canvas = rng.random((*half.missing.shape, 4), np.float32)
    wanted = cv2.resize(canvas, None, fx=2, fy=2)[level.window.relative_to(half.window.enlarged(2)).slices]
    np.testing.assert_allclose(level.enlarged(canvas, half), wanted * (level.missing > 0)[..., None], atol=1e-6)


def test_a_doubled_field_copies_from_twice_as_far_and_never_from_the_hole(rng):
    level = random_level(rng)
    half = level.halved()
    small = Draft.at_random(half, half.blank_canvas(), rng)
    large = small.doubled(level)

    def offsets(draft):
        return draft.field.matches[:, 0] - draft.grid.corners - [draft.level.window.y, draft.level.window.x]

    assert {tuple(offset) for offset in offsets(large)} <= {tuple(2 * offset) for offset in offsets(small)}
    assert large.field.matches.min() >= 0
    assert not level.tolls[tuple(large.field.matches[:, 0].T)].any()


def test_bridging_with_no_decisiveness_is_the_mean_of_what_each_ray_meets(rng):
    level = random_level(rng)
    values = np.dstack(np.indices(level.missing.shape)).astype(np.float32) ** 2 / 10
    ends = bridging._blurred_within(values, (level.missing == 0).astype(np.float32), 0.5)
    bridged = bridging.bridged_values(level, values, 0)
    for place in np.argwhere(level.missing)[::7]:
        met = []
        for ray in (*bridging._RAYS[:, :2], *-bridging._RAYS[:, :2]):
            path = (tuple(np.floor(place + steps * ray + 0.5).astype(int)) for steps in range(1, 40))
            met.append(ends[next(point for point in path if not level.missing[point])])
        np.testing.assert_allclose(bridged[tuple(place)], np.mean(met, 0), atol=0.2)


def test_the_texture_push_stops_at_what_each_colour_usually_has(rng):
    canvas, pushes = rng.uniform(0, 255, (9, 11, 4)).astype(np.float32), rng.normal(0, 80, (9, 11)).astype(np.float32)
    usual, missing = np.sort(rng.uniform(0, 255, (16, 16, 16, 2))).astype(np.float32), rng.integers(2, size=(9, 11))
    own, (least, most) = canvas[..., 3].copy(), usual[tuple((canvas[..., :3] // 16).astype(int).T)].T
    expected._push(canvas, missing.astype(np.uint8), pushes, usual.reshape(-1, 2))
    np.testing.assert_allclose(
        canvas[..., 3], np.clip(own + pushes * missing, np.fmin(least, own), np.fmax(most, own)), 1e-5
    )


def test_the_structure_solver_against_a_dense_solve(rng):
    values, links = rng.random((9, 4, 3), np.float32), 5 * rng.random((9, 4), np.float32)
    links[-1] = 0
    steps = np.diff(np.eye(9), axis=0)
    wanted = [np.linalg.solve(np.eye(9) + steps.T @ np.diag(links[:-1, x]) @ steps, values[:, x]) for x in range(4)]
    _solve_columns(values, links, np.empty_like(links))
    np.testing.assert_allclose(values, cv2.transpose(np.array(wanted)), atol=1e-5)
