"""The instances of Algorithm 1. Each yields the sweep of one iteration after another."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from guided_fill.patchmatch.graph import Graph, scan_lines, with_likeness_edges
from guided_fill.patchmatch.hashing import hash_table, projections
from guided_fill.patchmatch.search import Sweep, Transition, shrinking_windows


def _back_and_forth(query: np.ndarray, patch: int) -> Iterator[Graph]:
    rows, columns = (np.arange(size - patch + 1) for size in query.shape[:2])
    return cycle(scan_lines(rows, columns, np.ones((len(rows), len(columns)), bool)))


def patchmatch(query: np.ndarray, database: np.ndarray, patch: int, rng: np.random.Generator) -> Iterator[Sweep]:
    """Barnes et al. 2009, with more draws from the wide windows: only they find a match that stands alone."""
    windows = shrinking_windows(max(database.shape[:2]), draws=24)
    return (Sweep(graph, windows) for graph in _back_and_forth(query, patch))


def uniform(query: np.ndarray, database: np.ndarray, patch: int, rng: np.random.Generator) -> Iterator[Sweep]:
    """Propagation, and one draw from the whole database."""
    anywhere = Transition(np.array([max(database.shape[:2])], np.int32))
    return (Sweep(graph, anywhere) for graph in _back_and_forth(query, patch))


def csh(query: np.ndarray, database: np.ndarray, patch: int, rng: np.random.Generator) -> Iterator[Sweep]:
    """Korman and Avidan 2011, with a new table each time. Their three kinds of candidate are S1, S2 and an edge."""
    projected = projections(query, patch), projections(database, patch)
    for graph in _back_and_forth(query, patch):
        buckets = hash_table(*projected, rng)
        own, inherited = Transition(query_draws=4), Transition(match_draws=2)
        yield Sweep(with_likeness_edges(graph, buckets.of_query), own, inherited, buckets)


METHODS = {method.__name__: method for method in (patchmatch, uniform, csh)}
