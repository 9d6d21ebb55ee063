"""Reference files, and slow obvious versions of what the package computes quickly."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate

DATA = Path(__file__).parent / "data"


def references(folder):
    paths = sorted((DATA / folder).glob("*.json"))
    return pytest.mark.parametrize(
        "case", [pytest.param(json.loads(p.read_text()), id=p.stem) for p in paths]
    )


def integral(function, breaks):
    pieces = pairwise(np.unique(breaks))
    return sum(integrate.quad(function, a, b, epsabs=1e-13, epsrel=1e-12, limit=200)[0] for a, b in pieces)


def breaks_of(res):
    return np.r_[res.knots, res.ppf([0, 1])]


def l1_distance(first, second):
    levels = np.linspace(0, 1, 20_001)
    x = np.unique(np.r_[first.ppf(levels), second.ppf(levels)])
    middle = (x[1:] + x[:-1]) / 2
    return np.abs(first.pdf(middle) - second.pdf(middle)) @ np.diff(x)
