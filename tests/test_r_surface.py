"""Every public Python name has a row in the R package's table, whose R code the R tests run."""

import csv
import dataclasses
import inspect
import re
from pathlib import Path

import rdens
from rdens.laws.smoothed.bandwidth import SmoothedDistribution
from rdens.problem.regularizers import Regularizer

PACKAGE = Path(__file__).parents[1] / "R"
with (PACKAGE / "tests" / "testthat" / "surface.csv").open() as file:
    ROWS = list(csv.DictReader(file))


def members(kind):
    """The methods and attributes that the class adds to its public bases."""
    if issubclass(kind, BaseException) or issubclass(kind, Regularizer):
        return set()
    exported = [getattr(rdens, name) for name in rdens.__all__]
    hidden_bases = [base for base in kind.__mro__ if base not in exported and "rdens" in base.__module__]
    names = set(vars(kind)).union(*map(vars, hidden_bases))
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for targets in re.findall(r"^ +(self\..*?) = ", inspect.getsource(kind), re.MULTILINE):
        names |= set(re.findall(r"self\.(\w+)", targets))
    return {f"{kind.__name__}.{name}" for name in names if not name.startswith("_")}


def public_names():
    classes = [value for name in rdens.__all__ if inspect.isclass(value := getattr(rdens, name))]
    names = {*rdens.__all__, "sklearn", *(f"datasets.{name}" for name in rdens.datasets.__all__)}
    return names.union(*map(members, [*classes, SmoothedDistribution]))


def test_every_public_name_has_its_row_and_no_row_is_left_over():
    assert {row["python"] for row in ROWS} == public_names()


def test_each_row_has_r_code_or_a_reason():
    assert [row["python"] for row in ROWS if bool(row["r"]) == bool(row["absent"])] == []
