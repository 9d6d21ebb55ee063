"""Properties of the package as a whole: layers, start-up, threads and saved formats."""

import ast
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import rdens
from rdens import Decreasing, KDEConvex, Penalty

PACKAGE = Path(rdens.__file__).parent
CONDITIONAL_CORE = ["table", "features", "newton", "terms", "tilts", "bases", "location", "laws", "blend"]
CONDITIONAL_CORE += ["response", "members", "certificate", "estimate", "calibration", "resampling"]
# Each layer may import only from itself and those before it. What users touch comes after them all.
# A module belongs to the longest name that it starts with.
LAYERS = [
    {"errors", "numerics", "io.document", "io.fields", "io.migrations"},
    {"data"},
    {"laws", "plots.layout", "plots.picture"},  # a distribution can draw itself
    {"problem"},
    {"certificate"},
    {"solvers"},
    {"censoring", "inference.kuiper", "inference.misfit", "inference.censored_misfit"},
    {"choice"},
    {"io", "inference", "mixture.estimate"} | {f"conditional.{name}" for name in CONDITIONAL_CORE},
]


def imports_of(node):
    """The rdens modules that are imported, inside functions and for types too."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("rdens"):
        members = {f"{node.module}.{alias.name}" for alias in node.names}
        return {name if name in MODULES else node.module for name in members}
    return set().union(*map(imports_of, ast.iter_child_nodes(node)))


MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
GRAPH = {name: imports_of(ast.parse(path.read_text())) for name, path in MODULES.items()}


def layer_of(module):
    ranks = {f"rdens.{name}.": rank for rank, names in enumerate(LAYERS) for name in names}
    return ranks.get(
        max((name for name in ranks if f"{module}.".startswith(name)), key=len, default=""), len(LAYERS)
    )


def test_imports_run_one_way():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(MODULES)
    upward = [(name, used) for name in GRAPH for used in GRAPH[name] if layer_of(used) > layer_of(name)]
    assert upward == []


def test_only_the_schema_asks_which_regularizer_it_has():
    kinds = r"\b(Shape|Concave|Decreasing|Increasing|Penalty|Cone|Priced|Box|Power|Budget)\b"
    asking = {
        name for name, path in MODULES.items() if re.search(rf"isinstance\(.*{kinds}", path.read_text())
    }
    assert asking == {"rdens.io.models"}


def test_only_the_schema_names_a_space_by_a_string():
    names = r'"(polyhedral|steps|triogram|hessians)"(?!,\s*"(solve|triogram)_)'
    naming = {name for name, path in MODULES.items() if re.search(names, path.read_text())}
    assert naming == {"rdens.io.densities", "rdens.io.migrations"}


def python(code, **environment):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | environment
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_a_fit_imports_nothing_heavy():
    loaded = python("import rdens, sys; rdens.KDEConvex([0, 1, 3]).fit(); print(*sys.modules)").split()
    assert not {"cvxpy", "statsmodels", "scipy.stats", "pandas", "matplotlib", "joblib", "dask"} & set(loaded)


def test_import_works_where_nothing_can_be_written():
    code = """
import tempfile
def refuse(*args, **kwargs): raise PermissionError
tempfile.TemporaryFile = refuse  # numba's probe of each cache folder
from rdens.numerics.family import height
print(height(2.0, -0.5))
"""
    assert float(python(code)) == 0.25


def test_threads_give_the_serial_answers():
    x = np.random.default_rng(26).gamma(2, size=3000)
    shared = [
        KDEConvex(x),
        KDEConvex(x, 0, grid=200),
        KDEConvex(x, 1, Penalty(1, 3)),
        KDEConvex(x, regularizer=Decreasing(), bounds=(0, None)),
        KDEConvex(x[:200].reshape(-1, 2)),
        KDEConvex(x[:200].reshape(-1, 2), 1, Penalty(lam=0.01), grid=12),
    ]
    jobs = [(model, "auto") for model in shared] * 4 + [(shared[1], "dual")] * 4
    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(lambda job: job[0].fit(job[1]).fittedvalues, jobs))
    for (model, method), values in zip(jobs, threaded, strict=True):
        assert_array_equal(values, model.fit(method).fittedvalues)
