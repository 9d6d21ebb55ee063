"""Mixtures of laws, in any dimension."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import cast

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.laws.law import Law, Section, UnivariateLaw
from rdens.laws.space.summits import SearchedLaw, climb_to_modes
from rdens.numerics.arrays import Floats
from rdens.numerics.line.panels import first_true

# Newton's method from a quarter of a panel has converged by then; bisection takes what is left.
NEWTON_STEPS = 6
LEAST_HILL = 0.01  # the mass above its valleys that makes a mode of a bump where parts overlap
VOLUME_DRAWS = 200_000  # for about 1%: draws are scarce where the density is low


class MixedLaw(SearchedLaw):
    """The `parts`, which have no atoms, with positive `weights` that sum to 1."""

    def __init__(self, parts: Sequence[Law], weights: Floats) -> None:
        self.parts, self.weights, self.ndim = list(parts), weights, parts[0].ndim
        self.affordable = min(part.affordable for part in parts)

    def log_joint(self, x: Floats) -> Floats:
        """The log of each part's weighted density, a row for each part."""
        return np.log(self.weights)[:, None] + [part.logpdf(x) for part in self.parts]

    def logpdf(self, x: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.logaddexp.reduce(self.log_joint(x))

    def cdf(self, x: Floats) -> Floats:
        return self._average([part.cdf(x) for part in self.parts])

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        labels = rng.choice(len(self.parts), count, p=self.weights)
        draws = np.empty((count, self.ndim) if self.ndim > 1 else count)
        for k in np.unique(labels):
            draws[labels == k] = self.parts[k].sample(int(np.count_nonzero(labels == k)), rng)
        return draws

    def quadrature(self) -> tuple[Floats, Floats]:
        points, masses = zip(*(part.quadrature() for part in self.parts), strict=True)
        return np.concatenate(points), np.concatenate(list(map(np.multiply, self.weights, masses)))

    def log_quadrature(self) -> tuple[Floats, Floats]:
        return self._drawn_heights, np.full(self._drawn_heights.size, 1 / self._drawn_heights.size)

    def find_modes(self) -> Floats:
        return climb_to_modes(self, self.parts)

    def volume(self) -> float:
        """Where supports overlap, the share that they have in common is estimated from draws."""
        total = self.parts[0].volume()
        for k, part in enumerate(self.parts[1:], 1):
            if (volume := part.volume()) == np.inf:
                return volume
            points = part.sample(min(VOLUME_DRAWS, self.affordable), np.random.default_rng(0))
            f = part.pdf(points)
            sizes = np.divide(f.max(), f, out=np.zeros(f.size), where=f > 0)
            alone = np.all([earlier.pdf(points) == 0 for earlier in self.parts[:k]], axis=0)
            total += volume * float(np.average(alone, weights=sizes))
        return total

    def curve(self) -> tuple[Floats, Floats]:
        points = np.concatenate([part.curve()[0] for part in self.parts])
        return points, self.pdf(points)

    def tail_indices(self) -> Floats:
        return np.min([part.tail_indices() for part in self.parts], axis=0)

    def marginal(self, axes: tuple[int, ...]) -> Law:
        return mixture_of([part.marginal(axes) for part in self.parts], self.weights)

    def conditional(self, given: dict[int, float]) -> Section | None:
        sections = {k: section for k, part in enumerate(self.parts) if (section := part.conditional(given))}
        if not sections:
            return None
        joint = np.log(self.weights[list(sections)]) + [section.log_density for section in sections.values()]
        law = mixture_of([section.law for section in sections.values()], special.softmax(joint))
        return Section(law, float(special.logsumexp(joint)))

    def rebuilt(self, make: Callable[[Law, Sample], Law], sample: Sample) -> Law:
        samples = (share_of(sample, share) for share in posteriors_of(self.log_joint(sample.distinct[0])))
        parts = [part.rebuilt(make, own) for part, own in zip(self.parts, samples, strict=True)]
        return mixture_of(parts, self.weights)

    def _average(self, probabilities: list[Floats]) -> Floats:
        """Exactly 1 where every part's is."""
        certain = np.min(probabilities, axis=0) == 1
        return np.where(certain, 1.0, np.minimum(self.weights @ probabilities, 1.0))


class MixedLine(MixedLaw, UnivariateLaw):
    """A mixture on the line, where the parts' breaks give exact modes and integrals."""

    parts: list[UnivariateLaw]  # type: ignore[assignment]

    mode, volume = UnivariateLaw.mode, UnivariateLaw.volume

    def modes(self) -> Floats:
        """Where one part falls away inside another, their sum has a bump that is no mode of the data.

        Such a bump is a small one that holds no part's own mode. It joins the hill across its higher valley.
        """
        x, log_f = self.profile
        f, peaks = np.exp(log_f), np.sort(UnivariateLaw.modes(self))
        own = np.concatenate([part.modes() for part in self.parts])
        while peaks.size > 1:
            tops = pairwise(x.searchsorted(peaks))
            valleys = np.array([first + log_f[first : last + 1].argmin() for first, last in tops])
            floors, limits = np.r_[0.0, f[valleys], 0.0], np.r_[0, valleys, x.size - 1]
            excess = np.full(peaks.size, np.inf)
            for k in np.setdiff1d(np.arange(peaks.size), x[valleys].searchsorted(own)):
                hill = slice(limits[k], limits[k + 1] + 1)
                rise = np.maximum(f[hill] - floors[k : k + 2].max(), 0.0)
                excess[k] = np.diff(x[hill]) @ (rise[:-1] + rise[1:]) / 2
            if excess[k := excess.argmin()] >= LEAST_HILL:
                break
            first = np.clip(k - (floors[k] >= floors[k + 1]), 0, peaks.size - 2)
            peaks = np.delete(peaks, first + self.logpdf(peaks[first : first + 2]).argmin())
        return peaks[np.argsort(-self.logpdf(peaks), kind="stable")]

    def dlogpdf(self, x: Floats) -> Floats:
        joint = self.log_joint(x)
        with np.errstate(invalid="ignore"):
            shares = np.exp(joint - np.logaddexp.reduce(joint))
            slopes = np.where(shares > 0, shares * [part.dlogpdf(x) for part in self.parts], 0.0)
        return np.where(np.isnan(x), np.nan, slopes.sum(axis=0))

    def sf(self, x: Floats) -> Floats:
        return self._average([part.sf(x) for part in self.parts])

    def ppf(self, q: Floats) -> Floats:
        return self._invert(self.cdf, q, 1.0)

    def isf(self, q: Floats) -> Floats:
        return self._invert(self.sf, q, -1.0)

    def ends(self) -> Floats:
        ends = np.array([part.ends() for part in self.parts])
        return np.array([ends.min(), ends.max()])

    def breaks(self) -> Floats:
        return np.unique(np.concatenate([part.breaks() for part in self.parts]))

    def log_quadrature(self) -> tuple[Floats, Floats]:
        points, masses = UnivariateLaw.quadrature(self)
        return self.logpdf(points), masses

    def curve(self) -> tuple[Floats, Floats]:
        x = np.unique(np.concatenate([part.curve()[0] for part in self.parts]))
        ends = np.concatenate([part.ends() for part in self.parts])
        jumps = np.r_[np.nextafter(ends, -np.inf), np.nextafter(ends, np.inf)]
        x = np.union1d(x, jumps[(jumps > x[0]) & (jumps < x[-1])])
        return x, self.pdf(x)

    def _invert(self, probability: Callable[[Floats], Floats], q: Floats, sign: float) -> Floats:
        """The least x where sign * probability(x), which increases, reaches sign * q."""
        ends, out = self.ends(), np.full(q.size, np.nan)
        out[q == 0], out[q == 1] = ends[:: int(sign)]
        inner = (q > 0) & (q < 1)
        wanted, table = q[inner], np.r_[ends[0], self.profile[0], ends[1]]
        cell = np.maximum.accumulate(sign * probability(table)).searchsorted(sign * wanted)
        low, high = table[cell - 1], table[cell]
        x = np.where(np.isinf(low), high, low)
        with np.errstate(all="ignore"):
            for _ in range(NEWTON_STEPS):
                x = (x + sign * (wanted - probability(x)) / self.pdf(x)).clip(low, high)
        left = np.flatnonzero(~(np.abs(probability(x) - wanted) <= 1e-14 * wanted))
        x[left] = first_true(lambda at: sign * probability(at) >= sign * wanted[left], low[left], high[left])
        out[inner] = x
        return out


def mixture_of(parts: Sequence[Law], weights: Floats) -> Law:
    """The mixture with weights in these proportions. Parts of no weight are left out."""
    weights = np.asarray(weights, float)
    kept = [part for part, weight in zip(parts, weights, strict=True) if weight > 0]
    kind = MixedLine if kept[0].ndim == 1 else MixedLaw
    return kept[0] if len(kept) == 1 else cast(Law, kind(kept, weights[weights > 0] / weights.sum()))


def posteriors_of(joint: Floats) -> Floats:
    """From log weights times densities, a row for each component; equal where every density is 0."""
    return special.softmax(np.where((joint == -np.inf).all(axis=0), 0.0, joint), axis=0)


def share_of(sample: Sample, shares: Floats) -> Sample:
    """The sample that holds these shares of its distinct points, with its size cut to match."""
    points, weights = sample.distinct
    share = float(weights @ shares)
    size = round(share * sample.nobs), max(share * sample.effective_size, 1.0)
    return Sample(points, weights * shares, names=sample.names, reduced=size)
