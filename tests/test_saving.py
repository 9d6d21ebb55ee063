"""Saved fits: every released version opens, and no edit gets past the schema."""

import base64
import hashlib
import json
import stat

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA

import rdens
from rdens import KDEConvex, Penalty
from rdens.interop.r import queries as r_queries

SAVED = sorted(DATA.glob("saved/v*.json"))
EXPECTED = json.loads((DATA / "saved" / "densities.json").read_text())
X = np.random.default_rng(36).gamma(2, size=60)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_fits_saved_in_every_released_format_open(path, tmp_path):
    res = rdens.load(path)
    assert res.certificate.verify()
    assert_allclose(res.llf, EXPECTED[path.stem]["llf"], rtol=1e-12)
    assert_allclose(res.fittedvalues[:5], EXPECTED[path.stem]["first"], rtol=1e-12)
    res.save(tmp_path / "again.json")
    assert str(rdens.load(tmp_path / "again.json").summary()) == str(res.summary())


def test_the_state_of_an_r_fit_from_version_1_opens():
    fit = json.loads((DATA / "saved" / "r_state_v1.json").read_text())
    phi = np.array(fit["phi"])
    assert_allclose(r_queries.evaluate(fit, "logpdf", [phi[:, 0]]), phi[:, 1], rtol=1e-12)
    assert r_queries.for_summary(fit)["status"] == "OPTIMAL"


def test_a_saved_mixture_opens():
    res = rdens.load(DATA / "saved" / "mixture_v2.json")
    assert all(component.certificate.verify() for component in res.components)
    assert_allclose(res.llf, EXPECTED["mixture_v2"]["llf"], rtol=1e-12)
    assert_allclose(res.weights_, EXPECTED["mixture_v2"]["weights"], rtol=1e-12)


def with_atoms_on_a_scale():
    return KDEConvex(np.r_[X, np.zeros(20)], 1, Penalty(1, 3), scale="log", bounds=(0, np.inf), atoms=0).fit()


def test_scales_atoms_and_open_ends_come_back(tmp_path):
    res = with_atoms_on_a_scale()
    res.save(tmp_path / "fit.json")
    json.loads((tmp_path / "fit.json").read_text(), parse_constant=pytest.fail)  # no Infinity or NaN
    copy = rdens.load(tmp_path / "fit.json")
    assert (copy.scale, copy.cdf(0), copy.llf, copy.converged) == ("log", 0.25, res.llf, True)
    assert_array_equal(copy.predictive().pdf([0.1, 50]), res.predictive().pdf([0.1, 50]))


def resigned(document):
    digest = hashlib.sha256(json.dumps(document["fit"], sort_keys=True).encode()).hexdigest()
    return json.dumps(document | {"sha256": digest})


def places(value, path=()):
    """The path to every field, with an array counting as one."""
    if isinstance(value, dict | list) and "base64" not in value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def edits(value):
    yield from ("text", None, -1, 1e308, [], {}, [[0]], True, 10**400)
    if isinstance(value, dict) and "base64" in value:
        array = np.frombuffer(base64.b64decode(value["base64"]), value["dtype"]).reshape(value["shape"])
        wild = (-1, 10**9) if array.dtype.kind == "i" else (np.nan, np.inf, -1e308)
        variants = [array[:-1], array[:0], array[::-1], array[None], 0 * np.isfinite(array)]
        for new in variants + [
            np.where(np.arange(array.size).reshape(array.shape) == 1, w, array) for w in wild
        ]:
            data = base64.b64encode(new.astype(value["dtype"]).tobytes()).decode()
            yield value | {"shape": list(new.shape), "base64": data}
        yield value | {"shape": [10**12]}
        yield value | {"dtype": "O"}


@pytest.mark.filterwarnings("ignore::rdens.ConvergenceWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "path", [p for p in SAVED if not p.stem.startswith("v1") or "mesh" in p.stem], ids=lambda p: p.stem
)
def test_an_edited_file_names_the_field_or_still_holds_a_usable_fit(path, tmp_path):
    text, edited, refused = path.read_text(), tmp_path / "edited.json", 0
    for *parents, key in places(json.loads(text)["fit"]):
        document = json.loads(text)
        holder = document["fit"]
        for parent in parents:
            holder = holder[parent]
        for new in [*edits(holder[key]), KeyError]:
            holder.pop(key) if new is KeyError else holder.__setitem__(key, new)
            edited.write_text(resigned(document))
            try:
                res = rdens.load(edited)
            except ValueError as error:
                assert "the field fit" in str(error), (parents, key, new)
                refused += 1
            else:
                assert not np.isnan(res.pdf(res.knots)).any() or not res.converged, (parents, key, new)
    assert refused > 200


@pytest.mark.parametrize(("name", "where"), [("v1_polyhedral", ()), ("v2_knots", ("model",))])
def test_another_alpha_is_named(name, where, tmp_path):
    document = json.loads((DATA / "saved" / f"{name}.json").read_text())
    (document["fit"][where[0]] if where else document["fit"])["alpha"] = 0.7
    (tmp_path / "fit.json").write_text(resigned(document))
    with pytest.raises(ValueError, match=r"field fit\.model\.alpha"):
        rdens.load(tmp_path / "fit.json")


def test_a_fit_that_is_not_the_optimum_opens_with_a_warning(tmp_path):
    with pytest.warns(rdens.ConvergenceWarning):
        KDEConvex(X, 1).fit(maxiter=1).save(tmp_path / "fit.json")
    with pytest.warns(rdens.ConvergenceWarning, match="does not pass its certificate"):
        assert not rdens.load(tmp_path / "fit.json").converged


def test_deeply_nested_text_is_refused(tmp_path):
    (tmp_path / "fit.json").write_text("[" * 200_000)
    with pytest.raises(ValueError, match="not a saved rdens fit"):
        rdens.load(tmp_path / "fit.json")


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_over_a_file_keeps_its_mode(mode, tmp_path):
    path = tmp_path / "fit.json"
    path.touch()
    path.chmod(mode)
    KDEConvex(X).fit().save(path)
    assert stat.S_IMODE(path.stat().st_mode) == mode


CLOUD = X.reshape(-1, 2)
RESULTS = {
    "predictive": (lambda: KDEConvex(X).fit().predictive(), lambda got: got.logpdf([-9, 1])),
    "smoothed mixture": (lambda: rdens.ConvexMixture(X, 2).fit().smooth(), lambda got: got.cdf([0, 1])),
    "marginal": (lambda: KDEConvex(CLOUD, 1).fit().smooth([0.2, 0.3]).marginal("x2"), lambda got: got.pdf(1)),
    "conditional": (lambda: KDEConvex(CLOUD, 1).fit().conditional({0: 1.5}), lambda got: got.ppf(0.3)),
    "selection": (lambda: rdens.select(X), lambda got: [repr(got), str(got.fit.summary())]),
    "alphas": (lambda: rdens.select_alpha(X), lambda got: [repr(got), str(got.table.dtypes)]),
    "bootstrap": (
        lambda: KDEConvex(X).fit().bootstrap(lambda fit: fit.mean(), 20),
        lambda got: got.conf_int(),
    ),
    "test": (lambda: KDEConvex(X).fit().test_fit(19), lambda got: [got.pvalue, *got.null_distribution]),
    "comparison": (lambda: rdens.compare(X[:30], X[30:], n_resamples=19), lambda got: str(got.summary())),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_kind_of_result_is_saved_whole(kind, tmp_path):
    (make, look), path = RESULTS[kind], tmp_path / "result.json"
    result = make()
    result.save(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    rdens.load(path).save(path)
    assert type(rdens.load(path)) is type(result)
    assert_array_equal(look(rdens.load(path)), look(result))


def test_a_file_cannot_name_just_any_method(tmp_path):
    KDEConvex(X).fit().predictive().save(path := tmp_path / "result.json")
    document = json.loads(path.read_text())
    document["fit"]["method"] = "save"
    path.write_text(resigned(document))
    with pytest.raises(ValueError, match=r"field fit\.method"):
        rdens.load(path)


def test_a_predictive_law_of_version_2_keeps_its_tails():
    expected = [-5.251527790919319, -1.551982497592491, -4.942840648063285]
    assert_allclose(
        rdens.load(DATA / "saved" / "predictive_v2.json").logpdf([-3, 1, 9]), expected, rtol=1e-12
    )


@pytest.mark.parametrize("name", ["conditional_counts_v3", "conditional_amounts_v3"])
def test_a_saved_fit_with_covariates_opens(name):
    res = rdens.load(DATA / "saved" / f"{name}.json")
    assert res.converged and res.llf == pytest.approx(EXPECTED[name]["llf"], rel=1e-9)
    assert_allclose(res.predict({"x": [0.3, 1.7], "g": ["a", "b"]}).cdf(3), EXPECTED[name]["cdf"], rtol=1e-9)
