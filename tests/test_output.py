"""Summaries and saved fits."""

import json
import os
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import rdens
from rdens.summary import _certificate_entries

NAME = r"<b>cost</b> & $\x_1$ 100%"
SERIES = pd.Series(np.random.default_rng(5).gamma(2, size=200), name=NAME)
MODELS = {
    "concave": {"freq_weights": np.arange(200) % 3},
    "string": {"regularizer": rdens.Penalty(1, 1), "bounds": (0, None)},
    "monotone": {"regularizer": rdens.Increasing(), "bounds": (None, 20)},
    "grid": {"alpha": 0, "grid": np.linspace(-1, 20, 50)},
    "tuned": {"alpha": 1, "regularizer": rdens.Penalty(2, 3), "weights": np.arange(200)},
}


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def res(request):
    return rdens.KDEConvex(SERIES, **request.param).fit()


def test_a_name_stays_text_in_every_summary(res):
    summary = res.summary()
    assert NAME in summary.as_text()
    assert f"{res.llf:.8g}" in summary.as_text()
    assert "&lt;b&gt;cost&lt;/b&gt; &amp;" in summary._repr_html_()
    assert r"\& \$\textbackslash{}x\_1\$ 100\%" in summary.as_latex()


def test_saved_and_pickled_fits_come_back_whole(res, tmp_path):
    res.save(tmp_path / "fit.json")
    for copy in (rdens.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(res))):
        assert str(copy.summary()) == str(res.summary())
        assert_array_equal(copy.fittedvalues, res.fittedvalues)
        assert_array_equal(copy.certificate.multipliers, res.certificate.multipliers)
        assert copy.certificate.verify()
        assert_array_equal(copy.model.fit().params, res.params)


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "fit.json"
    rdens.KDEConvex(SERIES, 0.5).fit().save(path)
    text = path.read_text()
    for content, cause in [
        (text[:500], "not valid JSON"),
        (text.replace('"alpha": 0.5', '"alpha": 0.6'), "checksum"),
        (text.replace('"version": 3', '"version": 4'), "Upgrade rdens"),
        ("[1, 2]", "not a saved rdens fit"),
    ]:
        path.write_text(content)
        with pytest.raises(ValueError, match=cause):
            rdens.load(path)
    path.write_text(json.dumps(json.loads(text), indent=2), encoding="utf-8-sig", newline="\r\n")
    assert rdens.load(path).converged


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "fit.json"
    path.write_text("old")

    def disk_full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        rdens.KDEConvex(SERIES).fit().save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("fit.json", "old")]


def test_the_summary_says_when_a_fit_is_much_narrower_than_its_data():
    cloud = np.random.default_rng(6).gamma(3, size=(400, 2))
    few, many = rdens.KDEConvex(cloud[:15], 0.5).fit(), rdens.KDEConvex(cloud, 0.5).fit()
    assert f"only {min(few.std() / cloud[:15].std(axis=0)):.0%} of" in " ".join(str(few.summary()).split())
    assert "hull" not in str(many.summary())


def test_a_gap_of_zero_has_no_sign():
    res = rdens.KDEConvex(SERIES, 1).fit()
    shown = SimpleNamespace(**{name: getattr(res.certificate, name) for name in dir(res.certificate)})
    shown.duality_gap = shown.relative_gap = -0.0
    entries = dict(_certificate_entries(res._estimate, shown))
    assert entries["Duality gap"] == entries["Relative gap"] == "0.0e+00"


def test_the_summary_says_which_model_scored_best():
    text = rdens.KDEConvex(rdens.datasets.faithful()[:, 0]).fit().summary().as_text()
    assert "This model was chosen from" in " ".join(text.split())
