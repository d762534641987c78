"""Propagation graphs (Ehret and Arias): which patches pass their matches on to which, and how."""

from typing import NamedTuple

import numpy as np

NONE = -1


class Graph(NamedTuple):
    """Any DAG over query patches. An edge's action moves the parent's match by a step, up to the database's edge."""

    corners: np.ndarray
    """(nodes, 2) int32: each patch's top-left row and column."""
    order: np.ndarray
    """(nodes,) int32: a topological order."""
    parents: np.ndarray
    """(nodes, edges) int32, with NONE in unused places."""
    actions: np.ndarray
    """(nodes, edges, 2) int32: the step added to that parent's match."""


def scan_lines(rows: np.ndarray, columns: np.ndarray, active: np.ndarray) -> tuple[Graph, Graph]:
    """The original PatchMatch's graph and its reverse, over the `active` crossings of these rows and columns."""
    down, across = np.nonzero(active)
    order = np.arange(len(down), dtype=np.int32)
    nodes = np.full((len(rows) + 2, len(columns) + 2), NONE, np.int32)
    nodes[1:-1, 1:-1][active] = order
    corners = np.empty((len(order), 2), np.int32)
    corners[:, 0], corners[:, 1] = rows[down], columns[across]

    def directed(step: int) -> Graph:
        parents, actions = np.empty_like(corners), np.zeros((len(order), 2, 2), np.int32)
        parents[:, 0], parents[:, 1] = nodes[down + 1 - step, across + 1], nodes[down + 1, across + 1 - step]
        for axis in (0, 1):
            actions[:, axis, axis] = corners[:, axis] - corners[:, axis][parents[:, axis]]
        return Graph(corners, order[::step].copy(), parents, actions)

    return directed(1), directed(-1)


def with_likeness_edges(graph: Graph, groups: np.ndarray) -> Graph:
    """Add an edge to each node from the one before it in its group, which passes its match on unmoved."""
    by_group = graph.order[np.argsort(groups[graph.order], kind="stable")]
    earlier = np.full(len(by_group), NONE, np.int32)
    earlier[by_group[1:]] = np.where(groups[by_group[1:]] == groups[by_group[:-1]], by_group[:-1], NONE)
    return graph._replace(
        parents=np.column_stack([graph.parents, earlier]), actions=np.pad(graph.actions, ((0, 0), (0, 1), (0, 0)))
    )
