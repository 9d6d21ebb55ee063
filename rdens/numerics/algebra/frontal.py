"""Sparse Cholesky factorisation for a matrix on a mesh in three or more dimensions.

There the factor is nearly dense in blocks, so LAPACK on those blocks far outruns a column-by-column method.
Nested dissection cuts the vertices in two with a small separator, again and again. Each separator is a
*front*: it is eliminated after both halves, and leaves an update on the later vertices at its border.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack
from scipy.sparse.csgraph import breadth_first_order, maximum_bipartite_matching

from rdens.numerics.arrays import Flags, Floats, Indices, leaf_kernel

SMALLEST_CUT = 200  # vertices; below this, a dense block costs less than the calls that would split it
LIFTS = (0.0, 1e-14, 1e-12, 1e-10, 1e-6, 1.0)  # relative rises of the diagonal, tried if a pivot is lost


class Front(NamedTuple):
    """The vertices `own` and their `border`, both in the order of elimination.

    The matrix's entries at `sources` go to `rows` and `columns` of the front. `children` holds, for each
    half, the places in this front of that half's border.
    """

    own: slice
    border: Indices
    sources: Indices
    rows: Indices
    columns: Indices
    children: list[Indices]


class FrontalCholesky:
    """Factorises positive definite matrices with the pattern of `upper`, whose vertices lie at `points`."""

    def __init__(self, upper: sparse.csc_matrix, points: Floats) -> None:
        numbered = sparse.csc_matrix((np.arange(1, upper.nnz + 1), upper.indices, upper.indptr), upper.shape)
        graph = (numbered + sparse.triu(numbered, 1).T).tocsr()
        parts = _dissect(graph, points, np.arange(len(points)))
        self._order = np.concatenate([vertices for vertices, _ in parts])
        self._fronts = _fronts(sparse.tril(graph[self._order][:, self._order], format="csc"), parts)
        self._factors: list[tuple[Floats, Floats]] = []

    def factorise(self, entries: Floats) -> None:
        """Factorise the matrix whose upper triangle has these entries, in the order of the pattern's."""
        updates: list[Floats] = []
        self._factors = []
        for front in self._fronts:
            size, border = front.own.stop - front.own.start, front.border.size
            shapes = (size, size), (border, size), (border, border)
            pivots, side, update = (np.zeros(shape, order="F") for shape in shapes)
            _add_entries(entries[front.sources], front.rows, front.columns, pivots.T, side.T)
            for places in reversed(front.children):
                _add_update(updates.pop().T, places, pivots.T, side.T, update.T)
            root = _cholesky(pivots)
            if border:
                side = blas.dtrsm(1.0, root, side, side=1, lower=1, trans_a=1, overwrite_b=1)
                update = blas.dsyrk(-1.0, side, 1.0, update, lower=1, overwrite_c=1)
            updates.append(update)
            self._factors.append((root, side))

    def solve(self, right: Floats) -> Floats:
        x, steps = right[self._order], list(zip(self._fronts, self._factors, strict=True))
        for front, (root, side) in steps:
            x[front.own] = blas.dtrsv(root, x[front.own], lower=1)
            x[front.border] -= side @ x[front.own]
        for front, (root, side) in reversed(steps):
            x[front.own] = blas.dtrsv(root, x[front.own] - x[front.border] @ side, lower=1, trans=1)
        solution = np.empty(x.size)
        solution[self._order] = x
        return solution


def _cholesky(block: Floats) -> Floats:
    """The lower factor. If rounding has cost the block its definiteness, that of a slightly stiffer one."""
    diagonal = np.abs(block.diagonal())
    for lift in LIFTS:
        np.fill_diagonal(block, diagonal * (1 + lift))
        root, failed = lapack.dpotrf(block, lower=1, clean=0)
        if not failed:
            return root
    return np.asfortranarray(np.diag(np.sqrt(diagonal)))


def _dissect(graph: sparse.csr_matrix, points: Floats, vertices: Indices) -> list[tuple[Indices, int]]:
    """Each front's vertices and number of children, children first. `graph` joins just these vertices."""
    if vertices.size < SMALLEST_CUT:
        return [(vertices, 0)]
    directions = points[vertices] / (1 + np.linalg.norm(points[vertices], axis=1, keepdims=True))
    along = directions @ np.linalg.eigh(np.cov(directions.T))[1][:, -1]
    left = along < np.median(along)
    separator = _separator(graph, left)
    halves = [np.flatnonzero(side & ~separator) for side in (left, ~left)]
    if min(half.size for half in halves) < vertices.size // 8 or not separator.any():
        return [(vertices, 0)]
    below = [part for half in halves for part in _dissect(graph[half][:, half], points, vertices[half])]
    return [*below, (vertices[separator], 2)]


def _separator(graph: sparse.csr_matrix, left: Flags) -> Flags:
    """The fewest vertices that touch every edge from left to right, by Konig's theorem."""
    size = left.size
    tails, heads = graph.nonzero()
    crossing = left[tails] & ~left[heads]
    tails, heads = tails[crossing], heads[crossing]
    partners = maximum_bipartite_matching(_edges(tails, heads, size), "column")
    matched, unmatched = np.flatnonzero(partners >= 0), np.flatnonzero(left & (partners < 0))
    # Alternating paths start from an extra vertex, which leads to the unmatched ones on the left.
    tails = np.r_[tails, partners[matched], np.full(unmatched.size, size)]
    heads = np.r_[heads, matched, unmatched]
    reached = np.zeros(size + 1, bool)
    reached[breadth_first_order(_edges(tails, heads, size + 1), size, return_predecessors=False)] = True
    return left != reached[:size]


def _edges(tails: Indices, heads: Indices, size: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(tails.size), (tails, heads)), (size, size))


def _fronts(lower: sparse.csc_matrix, parts: list[tuple[Indices, int]]) -> list[Front]:
    """`lower` is the permuted lower triangle, whose values number the matrix's entries from 1."""
    fronts: list[Front] = []
    borders: list[Indices] = []
    first = 0
    for vertices, children in parts:
        last = first + vertices.size
        entries = slice(lower.indptr[first], lower.indptr[last])
        rows, halves = lower.indices[entries], [borders.pop() for _ in range(children)][::-1]
        members = np.unique(np.concatenate((np.arange(first, last), rows, *halves)))
        columns = np.arange(vertices.size).repeat(np.diff(lower.indptr[first : last + 1]))
        borders.append(members[vertices.size :])
        scatter = lower.data[entries] - 1, members.searchsorted(rows), columns
        fronts.append(Front(slice(first, last), borders[-1], *scatter, [*map(members.searchsorted, halves)]))
        first = last
    return fronts


@leaf_kernel
def _add_entries(values: Floats, rows: Indices, columns: Indices, pivots: Floats, side: Floats) -> None:
    """The blocks come transposed, here and in `_add_update`, so that they are in C's order."""
    for k in range(values.size):
        if rows[k] < len(pivots):
            pivots[columns[k], rows[k]] = values[k]
        else:
            side[columns[k], rows[k] - len(pivots)] = values[k]


@leaf_kernel
def _add_update(child: Floats, places: Indices, pivots: Floats, side: Floats, update: Floats) -> None:
    size, split = len(pivots), 0
    while split < places.size and places[split] < size:
        split += 1
    for j in range(places.size):
        source = child[j]
        for i in range(j, split):
            pivots[np.uint64(places[j]), np.uint64(places[np.uint64(i)])] += source[np.uint64(i)]
        target = side[places[j]] if j < split else update[places[j] - size]
        for i in range(max(j, split), places.size):
            target[np.uint64(places[np.uint64(i)] - size)] += source[np.uint64(i)]
