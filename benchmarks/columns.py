"""Real columns from R's own packages, read through Rscript. Every second one is in TUNING."""

import zlib

import numpy as np
from harness import in_r

ALL = """
    faithful$eruptions faithful$waiting islands precip rivers Nile LakeHuron lynx sunspot.year
    airquality$Ozone airquality$Wind airquality$Solar.R quakes$depth quakes$mag quakes$long quakes$stations
    iris$Petal.Length iris$Sepal.Width ChickWeight$weight attenu$accel attenu$dist randu$x nottem
    diff(log(EuStockMarkets[,1])) treering[1:2000] state.area USArrests$Assault morley$Speed
    MASS::galaxies MASS::geyser$duration MASS::Boston$crim MASS::Boston$medv MASS::Boston$lstat
    MASS::Boston$dis MASS::Boston$age MASS::Boston$rm MASS::SP500 MASS::birthwt$bwt MASS::cats$Hwt
    MASS::Pima.te$ped MASS::Pima.te$glu MASS::cpus$perf MASS::GAGurine$GAG MASS::Cars93$Price
    MASS::mammals$body MASS::crabs$CL MASS::mcycle$accel MASS::fgl$RI boot::melanoma$thickness
    boot::channing$entry boot::acme$acme boot::coal$date survival::lung$time survival::pbc$bili
    survival::pbc$albumin survival::pbc$alk.phos survival::veteran$time survival::mgus2$hgb
""".split()  # noqa: SIM905
TUNING, HELD_OUT = ALL[::2], ALL[1::2]


def read(names):
    """The columns by name, without their missing values."""
    parts = ", ".join(f"na.omit(as.double({name})), NaN" for name in names)
    values = in_r(f"c({parts})")
    columns = np.split(values, np.flatnonzero(np.isnan(values)) + 1)
    return {name: column[:-1] for name, column in zip(names, columns, strict=False)}


def jittered(name, x):
    """The column in a random order; if it has ties, each value moves within the usual step between values."""
    rng, values = np.random.default_rng(zlib.crc32(name.encode())), np.unique(x)
    gaps = np.diff(values)
    step = 0.0 if values.size == x.size else np.quantile(gaps, 0.1)
    return rng.permutation(x + step * rng.uniform(-0.5, 0.5, x.size))


def splits(x, folds=5):
    """(training, held-out) pairs."""
    return [(np.delete(x, np.s_[fold::folds]), x[fold::folds]) for fold in range(folds)]
