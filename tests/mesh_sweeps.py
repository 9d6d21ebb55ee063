"""Seeded awkward samples above one dimension, for the tests and the benchmarks."""

import math
import warnings

import numpy as np

from rdens import ConvergenceWarning, KDEConvex, RenyiFamily


def _t(rng, n, d, df):
    return rng.normal(size=(n, d)) / np.sqrt(rng.chisquare(df, (n, 1)) / df)


def _rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def _on_the_faces(rng, n, d):
    """A third of the points lie on the faces of a cube, which is then turned and moved."""
    x = rng.random((n, d))
    x[np.arange(n // 3), rng.integers(d, size=n // 3)] = rng.integers(2, size=n // 3)
    return x @ _rotation(rng, d) + 10.0 ** rng.integers(0, 6)


def _thin(rng, n, d):
    x = rng.normal(size=(n, d))
    x[:, -1] *= 10.0 ** -rng.uniform(3, 9)
    return x @ _rotation(rng, d)


def _near_twins(rng, n, d):
    x = rng.normal(size=(n, d))
    return np.vstack((x, x[: n // 2] * (1 + 10.0 ** -rng.uniform(8, 16) * rng.normal(size=(n // 2, d)))))


SHAPES = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "t3": lambda rng, n, d: _t(rng, n, d, 3),
    "cauchy": lambda rng, n, d: _t(rng, n, d, 1),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "lattice": lambda rng, n, d: rng.integers(0, rng.integers(2, 9), (n, d)).astype(float),
    "rounded": lambda rng, n, d: np.round(0.3 * rng.normal(size=(n, d)) + 10.0 ** rng.integers(0, 5), 1),
    "faces": _on_the_faces,
    "thin": _thin,
    "outlier": lambda rng, n, d: np.vstack((rng.normal(size=(n, d)), np.full(d, 10.0 ** rng.integers(2, 7)))),
    "twins": _near_twins,
    "clusters": lambda rng, n, d: rng.normal(size=(n, d)) + 6 * (rng.random((n, 1)) < 0.4),
}


def awkward_case(seed, largest=400, ndims=None):
    """A label, and the arguments of `KDEConvex`. The largest sample halves with each dimension above two."""
    rng = np.random.default_rng(seed)
    d = 3 if rng.random() < 0.25 else 2
    d = d if ndims is None else ndims[seed % len(ndims)]
    shape = list(SHAPES)[seed % len(SHAPES)]
    n = int(np.exp(rng.uniform(np.log(d + 1), np.log(largest / 2 ** (d - 2)))))
    x = SHAPES[shape](rng, n, d)
    while np.linalg.matrix_rank(x - x[0], tol=1e-10) < d:
        x = np.vstack((x, SHAPES[shape](rng, d + 1, d)))
    alpha = rng.choice([1 - 1 / d, 1 - 1 / d, 1, 1, 0.75, 0.999, 1.5, 2])
    kind = rng.choice(["equal", "equal", "equal", "spread", "tiny", "em"]) if len(x) > 20 else "equal"
    weights = None
    if kind == "spread":
        weights = rng.exponential(size=len(x))
    elif kind == "tiny":
        weights = np.where(rng.random(len(x)) < 0.3, 10.0 ** -rng.uniform(8, 300, len(x)), 1.0)
    elif kind == "em":
        rank = x[:, 0].argsort().argsort() / len(x)
        weights = np.exp(-np.logaddexp(0, rng.uniform(10, 300) * (rank - 0.7)))
    return f"{seed}: {shape} {x.shape}, {kind} weights, alpha={alpha:.3g}", (x, float(alpha), weights)


def audit(res, x, weights=None):
    """The errors in mass, mean and convexity, from `knots`, `simplices` and `params` by plain quadrature."""
    d = res.ndim
    centre, whitener = np.average(x, 0, weights), np.linalg.inv(np.linalg.cholesky(np.cov(np.transpose(x)))).T
    knots, g = (res.knots - centre) @ whitener, res.params
    nodes, sizes = np.polynomial.legendre.leggauss(40 if d == 2 else 14)
    shares, rule = np.ones((1, 1)), np.ones(1)
    for k in range(d):  # collapse a cube onto the simplex
        shares = np.vstack(
            [np.column_stack((t * shares, np.full(len(shares), 1 - t))) for t in (nodes + 1) / 2]
        )
        rule = np.outer(sizes / 2 * ((nodes + 1) / 2) ** k, rule).ravel()
    corners = knots[res.simplices]
    volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])) / np.linalg.det(whitener)
    masses = RenyiFamily(res.alpha).link(g[res.simplices] @ shares.T) * rule * volumes[:, None]
    mean = np.einsum("si,sij->j", masses @ shares, corners)
    # A convex g lies above the plane of each simplex, at every knot.
    lifted = np.column_stack((knots, np.ones(len(knots))))
    planes = np.linalg.solve(lifted[res.simplices], g[res.simplices][:, :, None])[:, :, 0]
    concavity = ((lifted @ planes.T - g[:, None]) / (np.abs(lifted) @ np.abs(planes).T)).max()
    return abs(masses.sum() - 1), np.abs(mean).max(), concavity


def sampled_audit(res, x, weights=None, draws=40_000):
    """The errors in mass and mean, in standard errors, by sampling `pdf`; the worst concavity on chords."""
    rng, d, family = np.random.default_rng(0), res.ndim, RenyiFamily(res.alpha)
    corners, centre = res.knots[res.simplices], np.average(x, 0, weights)
    volumes = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])) / math.factorial(d)
    # Draws lean away from a simplex's thin corners, by as much as f falls there.
    g = res.params[res.simplices]
    low = g.min(axis=1, keepdims=True)
    leans = 1 + (g - low) / (1 if res.alpha == 1 else np.abs((res.alpha - 1) * low) + 1e-300)
    chances = volumes * family.link(low[:, 0]) / leans.prod(axis=1)
    chances = 0.9 * chances / chances.sum() + 0.1 / len(chances)
    which = rng.choice(len(chances), draws, p=chances)
    shares = rng.exponential(size=(draws, d + 1)) / leans[which]
    shares /= shares.sum(axis=1, keepdims=True)
    points = centre + np.einsum("si,sij->sj", shares, corners[which] - centre)
    leaning = (leans[which] / (leans[which] * shares).sum(axis=1, keepdims=True)).prod(axis=1)
    masses = res.pdf(points) * volumes[which] / (chances[which] * leaning)
    errors = np.column_stack((masses - 1, masses[:, None] * (points - centre)))
    scores = np.abs(errors.mean(axis=0)) / (errors.std(axis=0) / math.sqrt(draws) + 1e-7)
    ends = points[masses > 0][: draws // 4 * 2]
    a, b, t = ends[:-1], ends[1:], rng.random((len(ends) - 1, 1))
    at_a, at_b, between = (family.inverse_link(res.pdf(p)) for p in (a, b, a + t * (b - a)))
    chord = at_a + t[:, 0] * (at_b - at_a)
    sizes = np.abs(at_a) + np.abs(at_b) + (res.alpha == 1)
    return scores[0], scores[1:].max(), ((between - chord) / sizes).max()


def proof_audit(x, alpha, weights=None):
    """The default proof, and how far its bound and a two-round fit's lie below a longer run's objective."""
    model = KDEConvex(x, alpha, weights=weights)
    res = model.fit()
    exact = res.certificate.prove()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        early, longer = model.fit(maxiter=2), model.fit(tol=1e-8, start=res, maxiter=25)
    best, scale = min(res.primal_value, longer.primal_value), 1 if alpha == 1 else abs(res.primal_value)
    return exact, (best - exact.dual_value) / scale, (best - early.certificate.prove().dual_value) / scale
