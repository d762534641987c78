"""The point-wise convergence bound of Ehret and Arias, for k = 1 and problems small enough to tabulate.

`energies` is always U in full: (nodes, rows, columns), the cost of every database patch to every query patch.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from guided_fill.patchmatch.graph import NONE, Graph
from guided_fill.patchmatch.search import Buckets, Sweep, Transition


def all_energies(query: np.ndarray, database: np.ndarray, patch: int) -> np.ndarray:
    """Exhaustive search, between height x width x channels pictures."""
    ours, theirs = (sliding_window_view(p.astype(np.float64), (patch, patch), (0, 1)) for p in (query, database))
    a, b = (patches.reshape(patches.shape[0] * patches.shape[1], -1) for patches in (ours, theirs))
    return (np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T).reshape(len(a), *theirs.shape[:2])


def levels(energies: np.ndarray, graph: Graph, node: int, epsilon: float) -> dict[int, float]:
    """Step 1 of the proof: if `node` ends an iteration at `epsilon` or more, no ancestor ends it below its level."""
    height, width = energies.shape[1:]
    possible = {node: energies[node] >= epsilon}
    found = {}
    for child in graph.order[::-1].tolist():
        if child not in possible:
            continue
        found[child] = epsilon if child == node else float(energies[child][possible[child]].min(initial=np.inf))
        bad = energies[child] >= found[child]
        for parent, (down, across) in zip(graph.parents[child].tolist(), graph.actions[child], strict=True):
            if parent != NONE:
                moved = np.ix_(
                    np.clip(np.arange(height) + down, 0, height - 1), np.clip(np.arange(width) + across, 0, width - 1)
                )
                possible[parent] = possible.get(parent, True) & bad[moved]
    return found


def worst_case_transition(energy: np.ndarray, level: float, kernel: Transition, buckets: Buckets, node: int) -> float:
    """Step 2, C: the highest chance, from any match at `level` or more, that every draw is at `level` or more too."""
    bad = energy >= level
    staying = np.ones(bad.shape)
    counts = np.pad(bad.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    for radius in kernel.radii:
        (top, bottom), (left, right) = (
            (np.maximum(np.arange(size) - radius, 0), np.minimum(np.arange(size) + radius + 1, size))
            for size in bad.shape
        )
        rows = counts[bottom] - counts[top]
        staying *= (rows[:, right] - rows[:, left]) / np.outer(bottom - top, right - left)
    if kernel.query_draws or kernel.match_draws:
        sizes = np.diff(buckets.starts)
        shares = np.bincount(buckets.of_database.ravel(), bad.ravel(), len(sizes)) / np.maximum(sizes, 1)
        shares[sizes == 0] = 1
        staying *= shares[buckets.of_query[node]] ** kernel.query_draws
        staying *= shares[buckets.of_database] ** kernel.match_draws
    return float(staying[bad].max(initial=0))


def decay(energies: np.ndarray, sweep: Sweep, node: int, epsilon: float) -> float:
    """The theorem: one `sweep` multiplies P(U >= epsilon) at `node` by this or less."""
    factor = 1.0
    for ancestor, level in levels(energies, sweep.graph, node, epsilon).items():
        own, inherited = (
            worst_case_transition(energies[ancestor], level, kernel, sweep.buckets, ancestor)
            for kernel in (sweep.own, sweep.inherited)
        )
        factor *= own * inherited ** np.count_nonzero(sweep.graph.parents[ancestor] != NONE)
    return factor
