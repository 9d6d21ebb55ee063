"""A weighted sum of triangulations, and the heights that balance it."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from rdens.numerics.arrays import Floats, Indices, leaf_kernel
from rdens.numerics.mesh.meshes import vertex_codes
from rdens.numerics.mesh.simplex_integrals import add_hessian_product, hat_integrals, hat_masses

NEWTON_STEPS = 40  # a point that few triangulations hold takes a step for each doubling of its height
SLOW = 0.2  # a step that leaves more than this share of the error calls for a fresh Hessian
CG_ACCURACY = 1e-2  # about what reusing the Hessian costs a step anyway


class Tally:
    """Each distinct simplex among `size` points in `ndim` dimensions, with its volume and total weight."""

    def __init__(self, size: int, ndim: int) -> None:
        self._codes, self.length, self.layers = vertex_codes(size), 0, 0
        self._simplices, self._keys = np.empty((0, ndim + 1), np.int64), np.empty(0, np.uint64)
        self._volumes, self._counts, self._table = np.empty(0), np.empty(0, np.int64), np.empty(0, np.int32)

    def add(self, simplices: Indices, volumes: Floats, count: int) -> None:
        if self.length + len(simplices) > self._keys.size:
            self._grow(1 << (2 * (self.length + len(simplices))).bit_length())
        rows = np.empty(len(simplices), np.int64)
        store = self._table, self._keys, self._simplices
        self.length = _find(store, self.length, simplices, self._codes, rows)
        self._volumes[rows] = volumes
        self._counts[rows] += count
        self.layers += count

    def totals(self) -> tuple[Indices, Indices, Floats]:
        """The simplices, their counts, and their volumes times their shares of the average."""
        counts = self._counts[: self.length]
        return self._simplices[: self.length], counts, self._volumes[: self.length] * counts / self.layers

    def _grow(self, capacity: int) -> None:
        old, spare = self._simplices[: self.length], (0, capacity - self._keys.size)
        self._volumes, self._counts = np.pad(self._volumes, spare), np.pad(self._counts, spare)
        self._simplices = np.empty((capacity, old.shape[1]), np.int64)
        self._keys, self._table = np.empty(capacity, np.uint64), np.full(2 * capacity, -1, np.int32)
        _find((self._table, self._keys, self._simplices), 0, old, self._codes, np.empty(len(old), np.int64))


def balance(
    u: Floats, weights: Floats, simplices: Indices, volumes: Floats, rho: float, goal: float
) -> Floats:
    """Newton's method for the u at which each vertex's mass is its weight, to a total error of `goal`."""
    weights = np.where(np.bincount(simplices.ravel(), minlength=u.size) > 0, weights, 0.0)
    masses, hessians = hat_integrals(u, simplices, volumes, rho)
    best, least, last = u, np.inf, np.inf
    for _ in range(NEWTON_STEPS):
        excess = masses - weights
        # The check shrinks all of f near a vertex in proportion to its excess, however light the vertex.
        error = float(np.abs(excess).sum() + np.maximum(excess / (masses + 1e-300), 0.0).mean())
        if error < least:
            best, least = u, error
        if not error > goal:
            break
        if error > SLOW * last:
            hessians = hat_integrals(u, simplices, volumes, rho)[1]
        u, last = u + _newton_step(u, excess, simplices, hessians, rho), error
        masses = hat_masses(u, simplices, volumes, rho, 1e-12)
    return best


def _newton_step(u: Floats, excess: Floats, simplices: Indices, hessians: Floats, rho: float) -> Floats:
    """By conjugate gradients, damped so that no vertex falls by more than its room, or half way to a pole."""
    room = 0.5 * np.maximum(u, 0.0) + (1.0 - rho * np.minimum(u, 0.0)) / max(1.0, 2 * abs(rho))
    diagonal = np.bincount(simplices.ravel(), np.einsum("sii->si", hessians).ravel(), u.size)
    damping = np.maximum(np.abs(excess) / room - diagonal, 0.0) + 1e-300
    scales = (diagonal + damping) ** -0.5

    def times_hessian(vector: Floats) -> Floats:
        product = damping * scales * vector
        add_hessian_product(hessians, simplices, scales * vector, product)
        return scales * product

    operator = LinearOperator((u.size, u.size), times_hessian, dtype=float)
    return np.clip(scales * cg(operator, scales * excess, rtol=CG_ACCURACY, maxiter=30)[0], -room, 2 * room)


@leaf_kernel
def _find(
    store: tuple[np.ndarray, ...], length: int, simplices: Indices, codes: np.ndarray, rows: Indices
) -> int:
    """Fill `rows` with each simplex's row in the `store`, appending the new ones. Returns the new length."""
    table, keys, stored = store
    mask = np.uint64(table.size - 1)
    for s in range(len(simplices)):
        key = np.uint64(0)
        for i in range(simplices.shape[1]):
            key += codes[np.uint64(simplices[s, i])]
        slot = key & mask
        while table[slot] >= 0 and keys[table[slot]] != key:
            slot = (slot + np.uint64(1)) & mask
        if table[slot] < 0:
            table[slot], keys[length] = length, key
            for i in range(simplices.shape[1]):
                stored[length, i] = simplices[s, i]
            length += 1
        rows[s] = table[slot]
    return length
