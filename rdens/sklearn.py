"""scikit-learn estimators. They need the extra `rdens[sklearn]`."""

from rdens.interop.sklearn import ConvexDensity  # first, since it says what to install

# isort: split
from rdens.interop.regressor import ConvexRegressor

__all__ = ["ConvexDensity", "ConvexRegressor"]
