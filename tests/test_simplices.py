"""Integrals and point location on simplices, against slow and obvious methods."""

import math

import mpmath
import numpy as np
import pytest
from scipy import sparse
from scipy.interpolate import LinearNDInterpolator
from scipy.sparse.csgraph import laplacian
from scipy.spatial import ConvexHull, Delaunay

from rdens.numerics.algebra.frontal import FrontalCholesky
from rdens.numerics.mesh.hull import Hull
from rdens.numerics.mesh.lower_hull import LowerHulls
from rdens.numerics.mesh.meshes import Mesh, signed_volumes
from rdens.numerics.mesh.simplex_integrals import _by_knot_insertion, hat_masses, second_moments


def exact_moment(u, i, j, power, rho):
    """Hermite and Genocchi's formula: a divided difference of an antiderivative, in 300 digits."""
    with mpmath.workdps(300):
        knots = [mpmath.mpf(v) + k * mpmath.mpf(10) ** -25 for k, v in enumerate([*u, u[i], u[j]])]
        order, power, rho = len(knots) - 1, mpmath.mpf(power), mpmath.mpf(rho)
        if rho == 0:
            values = [mpmath.exp(-power * v) / (-power) ** order for v in knots]
        else:
            exponent = power / rho + mpmath.mpf(10) ** -30
            scale = (-rho) ** order * mpmath.rf(exponent + 1, order)
            values = [max(1 - rho * v, 0) ** (exponent + order) / scale for v in knots]
        total = sum(
            v / mpmath.fprod(a - b for b in knots if b != a) for v, a in zip(values, knots, strict=True)
        )
        return float(total * math.factorial(len(u) - 1) * (1 + (i == j)))


@pytest.mark.parametrize("ndim", [1, 2, 3, 5])
@pytest.mark.parametrize("rho", [-1, -0.5, -1 / 3, -1e-3, 0, 0.5, 1])
def test_moments_match_divided_differences(ndim, rho):
    rng = np.random.default_rng(ndim)
    for spread in (0, 1e-9, 0.1, 1, 3, 30):
        u = rng.permutation(np.r_[0.1, 0.1 + spread * rng.integers(0, 4, ndim) / 3])
        found = second_moments(u, np.arange(ndim + 1)[None], np.ones(1), 1.0 - rho, float(rho))[0]
        exact = [[exact_moment(u, i, j, 1 - rho, rho) for j in range(ndim + 1)] for i in range(ndim + 1)]
        np.testing.assert_allclose(found, exact, rtol=1e-9)


@pytest.mark.parametrize("step", [2.0, 2.5, 3.0, 8.0])
@pytest.mark.parametrize("rho", [-0.5, -0.25, -1 / 6])
def test_wide_simplices_in_six_dimensions(step, rho):
    """One step between levels runs through the longest series that a segment's moments use."""
    u, power = np.array([0, 0, step, step, step, 90, 200]) * -0.25 / rho, 1.0 - rho
    found = second_moments(u, np.arange(7)[None], np.ones(1), power, rho)[0].diagonal()
    np.testing.assert_allclose(found, [exact_moment(u, i, i, power, rho) for i in range(7)], rtol=1e-9)


@pytest.mark.parametrize("ndim", [2, 3])
def test_interpolation_matches_scipy_and_binning_is_its_transpose(ndim):
    rng = np.random.default_rng(0)
    points, at, u = rng.normal(size=(200, ndim)), 1.5 * rng.normal(size=(3000, ndim)), rng.random(200)
    triangulation = Delaunay(points)
    mesh = Mesh(points, triangulation.simplices.astype(np.int64))
    expected = LinearNDInterpolator(triangulation, u, fill_value=np.inf)(at)
    np.testing.assert_allclose(mesh.interpolate(u, at), expected, atol=1e-11)
    inside = np.isfinite(expected)
    assert mesh.bin(at[inside], np.ones(inside.sum())) @ u == pytest.approx(expected[inside].sum())
    np.testing.assert_array_equal(mesh.neighbours, triangulation.neighbors)


@pytest.mark.parametrize("ndim", [4, 5, 6])
def test_neighbours_match_scipy_in_many_dimensions(ndim):
    points = np.random.default_rng(0).normal(size=(40, ndim))
    triangulation = Delaunay(points)
    mesh = Mesh(points, triangulation.simplices.astype(np.int64))
    np.testing.assert_array_equal(mesh.neighbours, triangulation.neighbors)


def test_a_mesh_with_a_hole_does_not_tile_its_hull():
    points = np.random.default_rng(1).normal(size=(60, 2))
    hull, heights = Hull(points), 1 + (points**2).sum(axis=1)
    mesh, kept = hull.triangulate(np.arange(60), heights)
    assert kept.size == 60 and mesh.creases.of(heights).min() > 0
    assert not hull.is_tiled_by(Mesh(points, np.delete(mesh.simplices, mesh.volumes.argmin(), axis=0), 1e-6))


@pytest.mark.parametrize("ndim", [2, 4, 6])
@pytest.mark.parametrize("rho", [-1, -0.25, 0, 0.5, 1])
def test_the_series_and_knot_insertion_agree(ndim, rho):
    rng = np.random.default_rng(ndim)
    u = (rng.random((300, ndim + 1)) * 10 ** rng.uniform(-3, 1.3, (300, 1))).ravel()
    simplices, volumes = np.arange(u.size).reshape(300, -1), rng.random(300)
    inserted = _by_knot_insertion(u, simplices, volumes, 1.0, float(rho))
    np.testing.assert_allclose(second_moments(u, simplices, volumes, 1.0, float(rho)), inserted, rtol=1e-8)
    masses = inserted.sum(axis=2).ravel()
    np.testing.assert_allclose(hat_masses(u, simplices, volumes, float(rho)), masses, rtol=1e-8)
    np.testing.assert_allclose(hat_masses(u, simplices, volumes, float(rho), 1e-7), masses, rtol=1e-5)


@pytest.mark.parametrize("ndim", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("lattice", [False, True])
def test_lower_hulls_match_qhull(ndim, lattice):
    rng = np.random.default_rng(ndim)
    points = rng.normal(size=(300 // ndim, ndim))
    if lattice:
        points = np.unique(np.round(points), axis=0) @ np.linalg.qr(rng.normal(size=(ndim, ndim)))[0]
    hulls = LowerHulls(points, ConvexHull(points).volume)
    for bowl in (1.0, 0.0):
        heights = bowl * (points**2).sum(axis=1) + rng.random(len(points))
        lifted = ConvexHull(np.column_stack((points, heights)))
        expected = lifted.simplices[lifted.equations[:, -2] < -1e-9]
        simplices, volumes = hulls.triangulate(heights)
        assert set(map(frozenset, simplices)) == set(map(frozenset, expected))
        edges = points[simplices[:, 1:]] - points[simplices[:, :1]]
        np.testing.assert_allclose(volumes, np.linalg.det(edges) / math.factorial(ndim), rtol=1e-7)


def test_qhull_takes_over_where_insertion_fails(monkeypatch):
    points = np.random.default_rng(1).normal(size=(60, 3))
    hull, heights = Hull(points), (points**2).sum(axis=1) - 5
    expected = hull.floors(heights)[0]
    monkeypatch.setattr(LowerHulls, "triangulate", lambda *_: None)
    simplices, volumes = hull.floors(heights)
    assert set(map(frozenset, simplices)) == set(map(frozenset, expected))
    np.testing.assert_allclose(signed_volumes(points, simplices), volumes)


@pytest.mark.parametrize(("size", "ndim"), [(30, 3), (1500, 3), (600, 4)])
def test_frontal_cholesky_solves_a_system_on_a_mesh(size, ndim):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(size, ndim))
    starts, others = Delaunay(points).vertex_neighbor_vertices
    links = sparse.triu(sparse.csr_matrix((rng.random(others.size), others, starts)))
    matrix = laplacian(links + links.T) + 1e-3 * sparse.eye(size)
    upper, solution = sparse.triu(matrix, format="csc"), rng.normal(size=size)
    factors = FrontalCholesky(upper, points)
    factors.factorise(upper.data)
    np.testing.assert_allclose(factors.solve(matrix @ solution), solution, atol=1e-9)
