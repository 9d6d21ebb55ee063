"""A fitted distribution in the clothes of scipy.stats."""

from typing import Any

from scipy import stats

from rdens.arrays import Floats


class ScipyDistribution(stats.rv_continuous):
    """Forwards scipy's hooks to a one-dimensional `Distribution`."""

    def __init__(self, fitted: Any, **options: Any) -> None:
        self.fitted = fitted
        super().__init__(**{"a": fitted.ppf(0.0), "b": fitted.ppf(1.0), "name": "rdens", **options})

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

    def _stats(self) -> tuple[float, float, None, None]:
        return self.fitted.mean(), self.fitted.var(), None, None

    def _entropy(self) -> float:
        return self.fitted.entropy()
