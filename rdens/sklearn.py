"""scikit-learn estimators. They need the extra `rdens[sklearn]`."""

from rdens.interop.sklearn import ConvexDensity

__all__ = ["ConvexDensity"]
