"""Approximate nearest patches between two pictures."""

from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from guided_fill.errors import FillError
from guided_fill.patchmatch.graph import NONE
from guided_fill.patchmatch.methods import METHODS
from guided_fill.patchmatch.search import Energy, Field, Sweep, iterate
from guided_fill.patchmatch.simd import padded_empty

_MOST_CHANNELS = 8
_SPAN = 1 << 15


class NearestPatches(NamedTuple):
    positions: np.ndarray
    """(rows, columns, k, 2): each match's top-left (row, column) in the database, best first and without repeats."""
    distances: np.ndarray
    """(rows, columns, k): the sums of squared differences."""


def nearest_patches(
    query: Any,
    database: Any,
    *,
    k: int = 1,
    patch: int = 7,
    method: str = "patchmatch",
    iterations: int = 5,
    seed: int = 0,
) -> NearestPatches:
    """For every `patch` x `patch` square of `query`, the `k` closest that the search finds in `database`.

    Both are height x width arrays of numbers, with up to 8 channels last. `method` is "patchmatch", "uniform" or "csh".
    The search runs on 8 bits per channel; the distances are those of the values given.
    """
    for name, value, least in (("k", k, 1), ("patch", patch, 1), ("iterations", iterations, 0), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise FillError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    if not isinstance(method, str) or method not in METHODS:
        raise FillError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    query, database = _checked(query, "query", patch), _checked(database, "database", patch)
    if query.shape[2] != database.shape[2]:
        raise FillError(f"The query has {query.shape[2]} channels but the database has {database.shape[2]}.")
    energy = plain_energy(query, database, int(patch))
    if k > energy.tolls.size:
        raise FillError(f"k is {k}, but the database holds only {energy.tolls.size} patches.")

    rng, shape = np.random.default_rng(seed), (query.shape[0] - patch + 1, query.shape[1] - patch + 1, k)
    field = random_field(shape[0] * shape[1], k, energy.tolls.shape, rng)
    sweeps = METHODS[method](query, database, patch, rng)
    first = next(sweeps)
    scoring_only = Sweep(first.graph._replace(parents=np.full_like(first.graph.parents, NONE)))
    for sweep in islice(chain([first], sweeps), iterations) if iterations else [scoring_only]:
        iterate(field, energy, sweep, int(rng.integers(2**63)), span=_SPAN)
    found = NearestPatches(field.matches.reshape(*shape, 2), field.costs.reshape(shape))
    return found if query.dtype == database.dtype == np.uint8 else _in_own_values(found, query, database, patch)


def plain_energy(query: np.ndarray, database: np.ndarray, patch: int) -> Energy:
    """Squared differences between two height x width x channels pictures, scaled together into bytes if need be."""
    low, high = float(min(query.min(), database.min())), float(max(query.max(), database.max()))
    channels = query.shape[2]

    def packed(picture: np.ndarray) -> np.ndarray:
        pixels = padded_empty(picture.shape[:2], np.uint32 if channels <= 4 else np.uint64)
        if not query.dtype == database.dtype == np.uint8:
            picture = np.rint((picture.astype(np.float64) - low) * (255 / (high - low or 1)))
        pixels[..., None].view(np.uint8)[..., :channels] = picture
        return pixels

    tolls = np.zeros((database.shape[0] - patch + 1, database.shape[1] - patch + 1), np.uint8)
    return Energy(packed(query), packed(database), tolls, patch)


def random_field(nodes: int, k: int, places: tuple[int, ...], rng: np.random.Generator) -> Field:
    """k different uniform matches for each node."""
    shuffled = rng.permutation(places[0] * places[1]).astype(np.int32)
    chosen = shuffled[(rng.integers(len(shuffled), size=(nodes, 1)) + np.arange(k)) % len(shuffled)]
    return Field(np.stack(np.divmod(chosen, np.int32(places[1])), -1), np.zeros((nodes, k)))


def _checked(picture: Any, name: str, patch: int) -> np.ndarray:
    values = np.asarray(picture)
    values = values[..., None] if values.ndim == 2 else values
    if values.dtype.kind not in "buif" or values.ndim != 3 or not 1 <= values.shape[2] <= _MOST_CHANNELS:
        raise FillError(
            f"The {name} must be height x width numbers with up to {_MOST_CHANNELS} channels last, "
            f"not {values.dtype} of shape {values.shape}."
        )
    if min(values.shape[:2]) < patch:
        raise FillError(f"The {name} is {values.shape[1]} x {values.shape[0]}, smaller than a {patch} px patch.")
    if not np.isfinite(values).all():
        raise FillError(f"The {name} holds NaN or infinite values.")
    return values


def _in_own_values(found: NearestPatches, query: np.ndarray, database: np.ndarray, patch: int) -> NearestPatches:
    """Measure and order the matches again, without the search's rounding."""
    height, width, _ = found.distances.shape
    rows, columns = np.moveaxis(found.positions, -1, 0)
    query, distances = query.astype(np.float64), np.zeros(found.distances.shape)
    for y, x in np.ndindex(patch, patch):
        distances += np.square(query[y : y + height, x : x + width, None] - database[rows + y, columns + x]).sum(-1)
    order = np.argsort(distances, kind="stable")
    return NearestPatches(
        np.take_along_axis(found.positions, order[..., None], 2), np.take_along_axis(distances, order, 2)
    )
