import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rdens import RenyiFamily
from rdens.numerics.family import log_drops
from rdens.numerics.line.integrals import segment_moments

ALPHAS = [-2, -1, 0, 0.25, 0.5, 1, 1.5, 2, 3]
F = np.array([0.1, 0.7, 1.0, 4.0])


@pytest.mark.parametrize("alpha", ALPHAS)
def test_link_is_minus_the_derivative_and_fenchel_is_tight(alpha):
    family = RenyiFamily(alpha)
    g = family.inverse_link(F)
    step = 1e-6 * np.maximum(np.abs(g), 1e-3)
    assert_allclose(family.link(g), F)
    assert_allclose((family.psi(g - step) - family.psi(g + step)) / (2 * step), F, rtol=1e-6)
    assert_allclose(family.psi(g) + family.conjugate(-F), -F * g, atol=1e-12)
    assert family.conjugate(1.0) == np.inf


@pytest.mark.parametrize("alpha", ALPHAS)
def test_box_cox_form_is_the_same_density(alpha):
    family, u, unit = RenyiFamily(alpha), np.array([-0.2, 0.0, 0.3]), 7.0
    stretch, shift = family.affine(unit)
    assert_allclose(family.link(stretch * u + shift), np.exp(-log_drops(u, family.rho)) / unit)


def test_psi_outside_its_domain():
    assert [RenyiFamily(alpha).psi(-1.0) for alpha in (-1, 0, 0.5)] == [np.inf] * 3
    assert RenyiFamily(2).psi(1.0) == RenyiFamily(2).link(1.0) == 0


@given(
    st.floats(-4, 4),
    st.sampled_from([-3, -1, -0.75, -0.5, -0.5 + 1e-9, -1 / 3, -0.25, -1e-3, 0, 1e-9, 0.5, 1]),
    st.integers(2, 5),
)
def test_segment_moments_match_high_precision_quadrature(log_z, rho, count):
    z, out = 10.0**log_z, np.empty(count)
    segment_moments(z, 1.0, float(rho), out)
    end = min(1, 1 / mpmath.mpf(rho * z)) if rho > 0 else 1
    breaks = [0, *(b for b in (1 / z, 5 / z, 30 / z, 200 / z) if b < end), end]

    def f(t):
        return mpmath.exp(-z * t) if rho == 0 else abs(1 - mpmath.mpf(rho) * z * t) ** (1 / mpmath.mpf(rho))

    with mpmath.workdps(30):
        exact = [float(mpmath.quad(lambda t, k=k: t**k * f(t), breaks)) for k in range(count)]
    assert_allclose(out, exact, rtol=1e-10)
