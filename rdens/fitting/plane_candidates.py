"""The candidates in two dimensions: total variation, and concave fits.

The constants were tuned on the tuning densities in benchmarks/plane.py.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.misfit import misfit_of
from rdens.fitting.candidates import Candidate, Trial, held_out_losses
from rdens.fitting.evidence import Evidence
from rdens.fitting.folds import Folds
from rdens.fitting.plane import lam_path, path_options, triangles_for
from rdens.numerics.family import RenyiFamily
from rdens.problem import Problem
from rdens.regularizers import Concave, Penalty
from rdens.regularizers.base import Ends
from rdens.solvers.options import Options
from rdens.solvers.table import solve
from rdens.statement import Estimate
