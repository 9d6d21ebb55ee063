"""Small real data sets, as arrays. Each function's docstring gives the origin and the credit."""

from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from rdens.numerics.arrays import Floats
from rdens.numerics.checks import check_choice

__all__ = ["crimtab", "faithful", "iris", "iris_species", "star_velocities"]


def star_velocities(kind: str = "radial") -> Floats:
    """The "radial" (9,092 stars) or "rotational" (3,933) velocities of bright stars, in whole km/s.

    From D. Hoffleit and W. H. Warren (1991), The Bright Star Catalogue, Yale University Observatory;
    the values are those in the R package logcondens. Stars without a measurement are left out.

    >>> star_velocities().shape
    (9092,)
    """
    kinds = ("radial", "rotational")
    check_choice(kind, "kind", kinds)
    values = _table("stars")[:, kinds.index(kind)]
    return values[~np.isnan(values)]


def faithful() -> Floats:
    """272 eruptions of the Old Faithful geyser: the duration, and the wait until the next, in minutes.

    From W. Haerdle (1991), Smoothing Techniques with Implementation in S, as R's `datasets::faithful`.

    >>> faithful().shape
    (272, 2)
    """
    return _table("faithful")


def crimtab() -> Floats:
    """The middle finger's length and the height of 3,000 criminals, in cm, one row each.

    From W. R. Macdonell (1902), On criminal anthropometry and the identification of criminals,
    Biometrika 1, 177-227; Student used it in 1908. As R's `datasets::crimtab`, which credits
    Jean R. Lobry and Anne-Beatrice Dufour. The values are the midpoints of the table's cells.

    >>> crimtab().shape
    (3000, 2)
    """
    table = _table("crimtab")
    return table[:, :2].repeat(table[:, 2].astype(int), axis=0)


def iris() -> Floats:
    """The sepal's length and width and the petal's length and width of 150 irises, in cm.

    Measured by E. Anderson (1935), The irises of the Gaspe Peninsula, Bulletin of the American Iris Society
    59, 2-5; published by R. A. Fisher (1936), Annals of Eugenics 7, 179-188. As R's `datasets::iris`.

    >>> iris().shape
    (150, 4)
    """
    return _table("iris")[:, :4].copy()


def iris_species() -> NDArray[np.str_]:
    """The species of each row of `iris`, as Anderson identified it.

    >>> np.unique(iris_species()).tolist()
    ['setosa', 'versicolor', 'virginica']
    """
    return np.array(["setosa", "versicolor", "virginica"])[_table("iris")[:, 4].astype(int)]


def _table(name: str) -> Floats:
    with (files(__name__) / f"{name}.csv").open() as file:
        return np.loadtxt(file, delimiter=",", skiprows=1)
