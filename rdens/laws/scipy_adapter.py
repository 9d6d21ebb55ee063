"""A fitted distribution in the clothes of scipy.stats."""

from typing import Any

import numpy as np
from scipy import stats

from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats


class ScipyDistribution(stats.rv_continuous):
    """Forwards scipy's hooks to a one-dimensional `Distribution`."""

    def __init__(self, fitted: Any, **options: Any) -> None:
        self.fitted = fitted
        low, high = fitted.ppf([0.0, 1.0])
        low = np.nextafter(low, -np.inf) if fitted.pmf(low) else low  # scipy gives its lower end no mass
        super().__init__(**{"a": low, "b": high, "name": "rdens", **options})

    def expect(
        self,
        func: Any = None,
        args: Any = (),
        loc: float = 0,
        scale: float = 1,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **options: Any,
    ) -> Any:
        """scipy integrates the density, and would miss every point mass."""
        if not self.fitted._law.jumps().size:
            return super().expect(func, args, loc, scale, lb, ub, conditional, **options)
        ends = (np.array(Walls.at(lb, ub)) - loc) / scale
        points, masses = self.fitted._law.rule(ends)
        inside = (ends[0] <= points) & (points <= ends[1])
        values = np.vectorize(func or float, otypes=[float])(loc + scale * points[inside])
        return masses[inside] @ values / (masses[inside].sum() if conditional else 1)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return {**super()._updated_ctor_param(), "fitted": self.fitted}

    def _pdf(self, x: Floats) -> Floats:
        return self.fitted.pdf(x)

    def _logpdf(self, x: Floats) -> Floats:
        return self.fitted.logpdf(x)

    def _cdf(self, x: Floats) -> Floats:
        return self.fitted.cdf(x)

    def _sf(self, x: Floats) -> Floats:
        return self.fitted.sf(x)

    def _ppf(self, q: Floats) -> Floats:
        return self.fitted.ppf(q)

    def _isf(self, q: Floats) -> Floats:
        return self.fitted.isf(q)

    def _munp(self, order: int) -> float:
        return self.fitted.moment(order)

    def _stats(self) -> tuple[float, float, float, float]:
        """Skewness and kurtosis come from standardised points, since raw moments would cancel."""
        law, mean, sd = self.fitted._law, self.fitted.mean(), self.fitted.std()
        points, masses = law.quadrature()
        z, index = (points - mean) / sd, law.tail_indices().min()
        skewness = masses @ z**3 if index > 3 else np.nan
        return mean, sd**2, skewness, masses @ z**4 - 3 if index > 4 else np.inf

    def _shape_info(self) -> list[Any]:
        """No parameters; `scipy.stats.make_distribution` asks."""
        return []

    def _entropy(self) -> float:
        return self.fitted.entropy()
