"""How well mixtures count and label clusters, and how the scikit-learn estimator scores."""

import sys
import time
import warnings

import numpy as np
from harness import table
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import check_estimator

import rdens
from rdens.sklearn import ConvexDensity

SHAPES = {  # each with a standard deviation of 1
    "exponential": lambda rng, size: rng.exponential(size=size),
    "gamma(3)": lambda rng, size: rng.gamma(3, size=size) / 3**0.5,
    "Weibull(1.5)": lambda rng, size: rng.weibull(1.5, size=size) / 0.613,
    "lognormal(0.5)": lambda rng, size: rng.lognormal(0, 0.5, size=size) / 0.604,
}


def by_bic(x, most):
    fits = (GaussianMixture(k, random_state=0).fit(x) for k in range(1, most + 1))
    return min(fits, key=lambda fit: fit.bic(x))


def separated(rng, shape, count, size, ndim):
    """Clusters of unequal sizes and spreads, on a crooked path with steps of 8 to 12 standard deviations."""
    steps = np.abs(rng.normal(size=(count, ndim)))
    steps *= (rng.uniform(8, 12, count) / np.linalg.norm(steps, axis=1))[:, None]
    shares = rng.uniform(1, 3, count)
    labels = rng.choice(count, size * count, p=shares / shares.sum())
    return steps.cumsum(axis=0)[labels] + rng.uniform(0.5, 1, (count, 1))[labels] * shape(
        rng, (labels.size, ndim)
    )


def counting():
    def row(ndim, size, samples):
        right = []
        for seed in range(samples):
            count, shape = 1 + seed % 4, list(SHAPES.values())[seed // 4 % 4]
            x = separated(np.random.default_rng([ndim, size, seed]), shape, count, size, ndim)
            found = rdens.ConvexMixture(x).fit().n_components, by_bic(x, count + 3).n_components
            right.append(np.equal(found, count))
        return [ndim, size, samples, *(100 * np.mean(right, axis=0))]

    cases = (1, 50, 160), (1, 200, 160), (1, 1000, 64), (2, 100, 32), (2, 300, 16), (3, 60, 16), (4, 40, 16)
    header = ["d", "Points per cluster", "Samples", "`ConvexMixture`, %", "`GaussianMixture` by BIC, %"]
    table("The number of clusters is right", header, (row(*case) for case in cases))


def scales(samples=100, n=400):
    def row(centres, spreads):
        right = []
        for seed in range(samples):
            rng = np.random.default_rng(seed)
            labels = rng.integers(len(centres), size=n)
            x = rng.normal(np.take(centres, labels), np.take(spreads, labels))
            fits = (rdens.ConvexMixture(x, count).fit() for count in (len(centres), "auto"))
            right.append([np.mean(fit.predict() == labels) >= 0.99 for fit in fits])
        return [", ".join(f"{centre:g}" for centre in centres), *(100 * np.mean(right, axis=0))]

    cases = ([1, 10, 100, 1000], [0.1, 1, 10, 100]), ([0, 8, 3000], [1] * 3), ([0, 20, 1e5], [1] * 3)
    header = ["Centres", "Number given, %", '`"auto"`, %']
    table("Samples in which 99% of the labels are right", header, (row(*case) for case in cases))


def overlapping(n=600):
    def row(shape, shift, samples):
        errors = []
        for seed in range(samples):
            rng = np.random.default_rng(seed)
            labels = rng.random(n) < 0.4
            x = rng.gamma(shape, size=(n, len(shift))) + np.outer(labels, shift)
            gaussian = GaussianMixture(2, n_init=3, random_state=0).fit_predict(x)
            wrong = np.mean([rdens.ConvexMixture(x, 2).fit().predict(), gaussian] != labels[None], axis=1)
            errors.append(np.minimum(wrong, 1 - wrong))
        return [f"gamma({shape}), shifted by {shift}", samples, *(100 * np.mean(errors, axis=0))]

    cases = (2, [5], 100), (1.5, [4], 100), (3, [6], 100), (2, [4, 3], 12)
    header = ["Components", "Samples", "`ConvexMixture`, %", "`GaussianMixture`, %"]
    table("Points given the wrong label", header, (row(*case) for case in cases))


def held_out(n=300):
    def row(ndim):
        rng = np.random.default_rng(ndim)
        x = rng.gamma(2, size=(n + 2000, ndim)) @ (np.eye(ndim) + rng.normal(0, 0.3, (ndim, ndim)))
        kernel = GridSearchCV(KernelDensity(), {"bandwidth": np.geomspace(0.1, 3, 12)}).fit(x[:n])
        fits = ConvexDensity().fit(x[:n]), ConvexDensity(max_joint=2).fit(x[:n]), by_bic(x[:n], 6), kernel
        return [ndim, *(f"{fit.score_samples(x[n:]).mean():.3f}" for fit in fits)]

    header = [
        "d",
        "`ConvexDensity`",
        "with `max_joint=2`",
        "`GaussianMixture` by BIC",
        "`KernelDensity` by CV",
    ]
    table("Mean log-density of new points", header, map(row, (1, 2, 3, 4, 8)))


def iris():
    x, species = rdens.datasets.iris(), rdens.datasets.iris_species()
    names, wrong = np.unique(species), np.zeros(2, int)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, species):
        fits = (ConvexDensity(1).fit(x[train][species[train] == name]) for name in names)
        ours = names[np.argmax([fit.score_samples(x[test]) for fit in fits], axis=0)]
        theirs = QuadraticDiscriminantAnalysis().fit(x[train], species[train]).predict(x[test])
        wrong += np.sum([ours, theirs] != species[None, test], axis=1)
    table("Irises misclassified, of 150", ["Log-concave", "Quadratic discriminant"], [wrong.tolist()])


def estimator_checks():
    start = time.process_time()
    outcomes = [check["status"] for check in check_estimator(ConvexDensity(), on_fail=None, on_skip=None)]
    counts = [outcomes.count(status) for status in ("passed", "failed", "skipped")]
    table(
        "check_estimator",
        ["Passed", "Failed", "Skipped", "Seconds"],
        [[*counts, time.process_time() - start]],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rdens.MisfitWarning)
    for part in counting, scales, overlapping, held_out, iris, estimator_checks:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
