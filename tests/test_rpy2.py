"""From Python to R. `make test-r` runs this file alone, in the Python that has rpy2."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pages import PAGES, code_of
from rpy2.robjects import r

from rdens import KDEConvex

LUNG = "with(survival::lung, survival::Surv(time, status))"
HEART = "with(survival::heart, survival::Surv(start, stop, event))"


@pytest.mark.parametrize(
    "code", ["c(4, 0, NA, 1, 9)", "c(4L, 0L, NA, 1L, 9L)", "cbind(a = c(4L, 0L, NA, 1L, 9L))"]
)
def test_na_is_honoured(code):
    with pytest.raises(ValueError, match="1 of 5 rows"):
        KDEConvex(r(code))
    res = KDEConvex(r(code), freq_weights=r("1:5"), missing="drop").fit()
    assert_array_equal(res.params, KDEConvex([4, 0, 1, 9], freq_weights=[1, 2, 4, 5]).fit().params)


@pytest.mark.parametrize("code", ["faithful", "as.matrix(faithful)"])
def test_matrices_and_data_frames_keep_their_rows_and_names(code):
    model = KDEConvex(r(code))
    assert model.endog_names == ("eruptions", "waiting")
    assert model.endog[:2].tolist() == [[3.6, 79], [1.8, 54]]


@pytest.mark.parametrize("code", ["factor(c(1, 5))", "letters", "iris", "Sys.Date() + 1:3"])
def test_factors_text_and_dates_are_refused(code):
    with pytest.raises(ValueError, match="convert it to numbers"):
        KDEConvex(r(code))


@pytest.mark.parametrize("data", ["cbind(rain = precip)", "trees[1:2]"])
def test_to_r_is_the_object_that_r_builds(data, tmp_path):
    ours, theirs = str(tmp_path / "python.rds"), str(tmp_path / "r.rds")
    res = KDEConvex(r(data), alpha=1).fit()
    r["saveRDS"](res.to_r(), ours)
    # reticulate cannot be loaded inside rpy2, so R builds its object in another process.
    subprocess.run(
        ["Rscript", "-e", f"saveRDS(rdens::kde_convex({data}, alpha = 1), '{theirs}')"], check=True
    )
    assert r["identical"](r["readRDS"](ours), r["readRDS"](theirs))[0]
    assert np.asarray(res.to_r().rx2("logLik")) == res.llf


def test_a_discrete_fit_stays_discrete_in_r(tmp_path):
    path = str(tmp_path / "f.rds")
    r["saveRDS"](KDEConvex(np.repeat([0, 1, 2], [20, 50, 30]), alpha=1, step=1).fit().to_r(), path)
    code = f"library(rdens); fit <- readRDS('{path}'); cat(fit$step, predict(fit, 0:2, 'pmf'))"
    run = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True)
    # These shares are log-concave, so they are their own fit.
    assert list(map(float, run.stdout.split())) == pytest.approx([1, 0.2, 0.5, 0.3], rel=1e-6)


def test_a_surv_object_is_fitted_as_censored_and_goes_back_to_r(tmp_path):
    res, path = KDEConvex(r(LUNG), alpha=0.5).fit(), str(tmp_path / "f.rds")
    assert res.median() == pytest.approx(310, rel=0.06)  # Kaplan-Meier's
    r["saveRDS"](res.to_r(), path)
    code = f"library(rdens); cat(median(readRDS('{path}')))"
    run = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True)
    assert float(run.stdout) == pytest.approx(res.median(), rel=1e-6)


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page, "r")], ids=lambda page: page.name)
def test_the_r_examples_in_the_docs_run(page, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "page.R").write_text("options(warn = 2)\n" + code_of(page, "r"))
    run = subprocess.run(["Rscript", "page.R"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_r_values_are_read_alike_by_every_method():
    res = KDEConvex([4, 0, 1, 9], alpha=0.5).fit()
    assert_array_equal(res.cdf(r("c(1L, NA)")), [res.cdf(1), np.nan])
    assert_array_equal(res.ppf(r("c(TRUE, NA)")), [9, np.nan])
    with pytest.raises(ValueError, match="R factor"):
        res.cdf(r("factor(c(4, 9))"))
    plane = KDEConvex(r("faithful[1:30, ]"), alpha=1).fit()
    assert_array_equal(plane.pdf(r("faithful[1:30, 2:1]")), plane.fittedvalues)


def test_surv_objects_are_intervals():
    res = KDEConvex(r(LUNG), alpha=0.5).fit()
    assert res.ndim == 1 and res.median() == pytest.approx(310, abs=15)
    with pytest.raises(ValueError, match='type "mright"'):
        KDEConvex(r("survival::Surv(1:3, factor(c('none', 'a', 'b')))"))


def test_delayed_entry_is_read_and_goes_back_to_r(tmp_path):
    res, path = KDEConvex(r(HEART), alpha=0.5).fit(), str(tmp_path / "f.rds")
    start, stop, event = (np.asarray(r(f"survival::heart${name}")) for name in ("start", "stop", "event"))
    expected = np.log(np.where(event == 1, res.pdf(stop), res.sf(stop)) / res.sf(start)).sum()
    r["saveRDS"](res.to_r(), path)
    scores = f"sum(log(fitted(fit))), sum(predict(fit, {HEART}, 'loglik'))"
    code = f"library(rdens); fit <- readRDS('{path}'); cat(fit$logLik, {scores})"
    run = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True, check=True)
    assert list(map(float, run.stdout.split())) == pytest.approx([expected] * 3, rel=1e-6)
