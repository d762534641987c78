"""The two experiments on Ehret and Arias's poster: how fast P(U >= epsilon) falls, beside the theorem's bound."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from guided_fill.patchmatch.convergence import all_energies, decay
from guided_fill.patchmatch.methods import METHODS
from guided_fill.patchmatch.nearest import plain_energy, random_field
from guided_fill.patchmatch.search import Field, Sweep, iterate, shrinking_windows


class Decay(NamedTuple):
    """One value per iteration, from 0 on."""

    measured: np.ndarray
    bound: np.ndarray


def on_a_photo(
    query: np.ndarray, database: np.ndarray, method: str, nodes: list[int], iterations: int, runs: int, patch: int = 5
) -> list[Decay]:
    """For each of `nodes`, with an epsilon that only its three best matches are under."""
    rng, energies = np.random.default_rng(0), all_energies(query, database, patch)
    sweeps = list(islice(METHODS[method](query, database, patch, rng), iterations))
    if method == "patchmatch":  # the poster's has one draw per window
        sweeps = [sweep._replace(own=shrinking_windows(max(database.shape[:2]))) for sweep in sweeps]
    fields = [random_field(len(energies), 1, energies.shape[1:], rng) for _ in range(runs)]
    costs = _costs_by_iteration(query, database, patch, sweeps, fields, nodes, rng)
    decays = []
    for node, cost in zip(nodes, costs, strict=True):
        epsilon = np.unique(energies[node])[3]
        at_random = np.mean(energies[node] >= epsilon)
        bound = np.cumprod([at_random, *(decay(energies, sweep, node, epsilon) for sweep in sweeps)])
        decays.append(Decay(np.append(at_random, (cost >= epsilon).mean(1)), bound))
    return decays


def on_noise(query_side: int, database_side: int, iterations: int, runs: int, patch: int = 5) -> tuple[Decay, float]:
    """Uniform search for an exact copy. Also returns (1 - 1/p)^q, which each iteration should multiply the odds by."""
    rng = np.random.default_rng(0)
    database = rng.integers(256, size=(database_side, database_side, 1), dtype=np.uint8)
    query = database[3 : 3 + query_side, 4 : 4 + query_side]
    energies = all_energies(query, database, patch)
    # Without reversals, every query patch is an ancestor of the last.
    sweep, last = next(METHODS["uniform"](query, database, patch, rng)), len(energies) - 1
    wrong = [Field(np.zeros((len(energies), 1, 2), np.int32), np.zeros((len(energies), 1))) for _ in range(runs)]
    (costs,) = _costs_by_iteration(query, database, patch, [sweep] * iterations, wrong, [last], rng)
    bound = decay(energies, sweep, last, 0.5) ** np.arange(iterations + 1)
    return Decay(np.append(1, (costs >= 0.5).mean(1)), bound), (1 - 1 / energies[0].size) ** len(energies)


def _costs_by_iteration(
    query: np.ndarray,
    database: np.ndarray,
    patch: int,
    sweeps: list[Sweep],
    fields: list[Field],
    nodes: list[int],
    rng: np.random.Generator,
) -> np.ndarray:
    """(nodes, iterations, runs)."""
    energy, costs = plain_energy(query, database, patch), np.empty((len(nodes), len(sweeps), len(fields)))
    for run, field in enumerate(fields):
        for step, sweep in enumerate(sweeps):
            iterate(field, energy, sweep, int(rng.integers(2**63)))
            costs[:, step, run] = field.costs[nodes, 0]
    return costs
