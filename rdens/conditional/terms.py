"""Which terms enter, and how hard each is shrunk: both follow the marginal likelihood.

Each round screens every absent block by its score, and then revises the promising and the present ones in
turn on the quadratic expansion (Tipping and Faul, 2003, with blocks in place of single columns).
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rdens.conditional.newton import Batches, Block, Expansion, Part, Predictor, ascend, expand, objective
from rdens.numerics.arrays import Floats

ROUNDS = 12
LARGEST = 200  # columns in a block, beyond the first part: more cost much time, and need very many rows
SIMPLER = {"curve": "line", "surface": "product"}
PROMISING, PROMISING_COLUMNS = 12, 150  # the most blocks and columns that a round tries
REST = 3.0  # of log-likelihood that the fit must move before a block that was refused is tried again
# Beside the odds against it, a block pays ENTRY * log(n / FEW) of log evidence for choosing its own variance.
# Small real tables gain from weak terms, while in large ones a term that matters is never weak.
ENTRY, FEW = 0.5, 50
SETTLED = 2e-4  # of log-likelihood for each row, or of 1,000 rows' at least: later steps change no choice
GREATEST_VARIANCE = (
    100.0  # features and outputs are standardised, so more only lets a separated class run off
)
SIGNALS = np.geomspace(0.1, 1e12, 80)[:, None]  # variances, times the information of a block's best direction
ABSENT = 1e-4  # the signal that stands for 0, at which the covariance keeps its digits


class Search:
    """The choice among every block that the features offer to these `parts`."""

    def __init__(self, parts: Sequence[Part], batches: Batches) -> None:
        self.batches, self.width = batches, sum(len(part.outputs) for part in parts)
        offered = (Block(t, part) for part in parts for t in batches.features.terms if t.kind in part.kinds)
        self.blocks = [block for block in offered if block.part is parts[0] or block.size <= LARGEST]
        self.every = Predictor.zero(self.width, self.blocks)
        self.families = [(block.term.kind, block.part.name) for block in self.blocks]
        self.entry = ENTRY * math.log(max(batches.total / FEW, 1.0))
        self.numbers: dict = {(t.covariates, t.kind, part): k for k, (t, part) in enumerate(self.blocks)}
        self.settled = SETTLED * max(batches.total, 1000)
        self.offered = Counter(self.families)

    def run(self, start: Sequence[int] = (), fixed: Sequence[int] = ()) -> Expansion:
        """From the blocks `start` and `fixed`, by number. The latter stay, and are hardly shrunk."""
        self.fixed, present, refused = set(fixed), [*fixed, *start], np.full(len(self.blocks), np.inf)
        predictor = Predictor.zero(self.width, [self.blocks[k] for k in present])
        predictor.variances[: len(fixed)] = GREATEST_VARIANCE
        here = ascend(predictor, self.batches, 50, self.settled)[0]
        earlier: list[set[int]] = []  # to notice a cycle
        for _ in range(ROUNDS):
            rested, before = np.abs(here.value - refused) > REST, here.value
            rested[present] = False
            new = self._promising(here.predictor, present, rested)
            new |= {k: 1.0 for k in self._simpler(present + list(new)) if rested[k]}
            kept, predictor = self._revised(here.predictor, present + list(new), np.array(list(new.values())))
            here = self._fitted(predictor)
            refused[list({*present, *new} - set(kept))] = before
            is_settled = abs(here.value - before) < 5 * self.settled and set(kept) <= set(present)
            if is_settled or set(kept) in earlier:
                break
            earlier, present = [*earlier, set(present)], kept
        return here

    def _fitted(self, start: Predictor) -> Expansion:
        return ascend(start, self.batches, 15, self.settled)[0]

    def _simpler(self, blocks: list[int]) -> list[int]:
        """A curve that came first would hide the line or the constant that it stands for."""
        keys = [
            key
            for term, part in map(self.blocks.__getitem__, blocks)
            for key in ((term.covariates, SIMPLER.get(term.kind), part), ((), "constant", part))
        ]
        return [self.numbers[key] for key in keys if key in self.numbers]

    def _price(self, family: tuple[str, str], others: int) -> float:
        """The log odds against one more block, when so many `others` of its family are present."""
        return self.entry + max(math.log((self.offered[family] - others) / (others + 1)), 0.0)

    def _promising(self, predictor: Predictor, present: list[int], rested: np.ndarray) -> dict[int, float]:
        """The absent blocks whose columns, taken as orthogonal, score best, each with a variance near 0."""
        slopes, information = self._scores(predictor)
        sizes = self.every.sizes
        starts = sizes.cumsum() - sizes
        tops = np.maximum(np.maximum.reduceat(information, starts), 1e-6)
        variances = np.minimum(SIGNALS[:48:4] / tops, GREATEST_VARIANCE).repeat(sizes, axis=1)
        gains = np.add.reduceat(_evidence(variances, slopes, information), starts, axis=1).max(axis=0)
        counts = Counter(self.families[k] for k in present)
        merits = {
            k: gains[k] - self._price(self.families[k], counts[self.families[k]]) / 2
            for k in np.flatnonzero(rested & (gains > 0)).tolist()
        }
        best = np.array(sorted((k for k in merits if merits[k] > 0), key=lambda k: -merits[k]), int)[
            :PROMISING
        ]
        best = best[sizes[best].cumsum() - sizes[best] < PROMISING_COLUMNS]
        return dict(zip(best.tolist(), ABSENT / tops[best], strict=True))

    def _scores(self, predictor: Predictor) -> tuple[Floats, Floats]:
        """Each column's slope and information; for a single covariate's, given its output's terms."""
        left, right, output = self.every.columns
        paired, count = self.batches.features.paired, left.max() + 1
        singles, pairs = np.zeros((2, self.width, count)), np.zeros((2, self.width, paired, paired))
        crossed = {j: np.zeros((own.size, count)) for j, own in predictor.groups.items()}
        inner = {j: np.diag(predictor.precisions[own]) for j, own in predictor.groups.items()}
        for _, features, weights, likelihood in self.batches:
            design, features = predictor.design(features), features[:count]
            _, slopes, information = likelihood.derivatives(predictor(features, design))
            slopes, own, squares = (
                slopes * weights,
                np.einsum("jjn->jn", information).clip(0) * weights,
                features**2,
            )
            singles += slopes @ features.T, own @ squares.T
            for j in np.unique(output[right > 0]):
                pairs[0, j] += features[:paired] * slopes[j] @ features[:paired].T
                pairs[1, j] += squares[:paired] * own[j] @ squares[:paired].T
            for j, rows in design.items():
                crossed[j] += (weighted := rows * own[j]) @ features.T
                inner[j] += weighted @ rows.T
        for j, cross in crossed.items():
            singles[1, j] -= (cross * np.linalg.solve(inner[j], cross)).sum(axis=0)
        slopes, information = np.where(
            right > 0, pairs[:, output, left * (right > 0), right], singles[:, output, left]
        )
        return slopes, information.clip(0)

    def _revised(self, current: Predictor, tried: list[int], absent: Floats) -> tuple[list[int], Predictor]:
        """The blocks that earn their place among those `tried`, and a start for their fit."""
        blocks = [self.blocks[k] for k in tried]
        coef = np.pad(current.coef, (0, sum(block.size for block in blocks) - current.coef.size))
        wide = Predictor(self.width, blocks, np.r_[current.variances, absent], coef, np.zeros(len(tried)))
        posterior, kept = Posterior(expand(wide, self.batches)), np.arange(len(tried)) < len(current.blocks)
        counts = Counter(self.families[k] for k in tried[: len(current.blocks)])
        arrivals = len(current.blocks) + np.flatnonzero(absent < 1)
        for place in np.r_[arrivals, np.argsort(-wide.sizes, kind="stable")].tolist():
            if tried[place] not in self.fixed:
                family = self.families[tried[place]]
                counts[family] -= int(kept[place])
                kept[place] = posterior.revise(place, self._price(family, counts[family]))
                counts[family] += int(kept[place])
        own, blocks = (
            kept.repeat(wide.sizes),
            [block for block, stays in zip(blocks, kept, strict=True) if stays],
        )
        narrow = Predictor(self.width, blocks, posterior.variances[kept], coef[own], posterior.gains[kept])
        starts = [narrow.at((coef + length * (posterior.mean - coef))[own]) for length in (1.0, 0.3, 0.0)]
        return np.array(tried, int)[kept].tolist(), max(
            starts, key=lambda start: objective(start, self.batches)
        )


class Posterior:
    """The normal law of the coefficients that an expansion gives, as the blocks' variances change."""

    def __init__(self, here: Expansion) -> None:
        predictor, self.covariance = here.predictor, here.covariance()
        self.mean = predictor.coef + self.covariance @ here.gradient
        self.variances, self.gains = predictor.variances.copy(), predictor.gains.copy()
        self.ends = np.r_[0, predictor.sizes.cumsum()]

    def revise(self, place: int, price: float) -> bool:
        """Give a block its best variance, or none if its evidence is below the `price`. True if it stays."""
        own = slice(*self.ends[place : place + 2])
        spreads, axes = np.linalg.eigh(self.covariance[own, own])
        spreads = np.maximum(spreads, 1e-14 * spreads[-1])
        mean = self.mean[own] @ axes
        slopes, information = mean / spreads, np.maximum(1 / spreads - 1 / self.variances[place], 0.0)
        top = max(information[0], 1e-6)
        variances = np.minimum(SIGNALS / top, GREATEST_VARIANCE)
        gains = _evidence(variances, slopes, information).sum(axis=1)
        best = gains.argmax()
        stays, self.gains[place] = bool(gains[best] > price), gains[best]
        self.variances[place] = variances[best, 0] if stays else min(ABSENT / top, self.variances[place])
        revised, regression = (
            1 / (information + 1 / self.variances[place]),
            self.covariance[:, own] @ axes / spreads,
        )
        self.mean += regression @ (revised * slopes - mean)
        self.covariance += regression * (revised - spreads) @ regression.T
        self.covariance[:, own] = regression * revised @ axes.T  # the same, without the cancellation
        self.covariance[own] = self.covariance[:, own].T
        return stays


def _evidence(variances: Floats, slopes: Floats, information: Floats) -> Floats:
    """What a column adds to the log marginal likelihood, if its coefficient has each of these variances."""
    signals = variances * information
    return (slopes**2 * variances / (1 + signals) - np.log1p(signals)) / 2
