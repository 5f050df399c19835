import numpy as np
import pytest

from py_models.stats.splines import build_spline_basis, select_knots, to_truncated_powers
from tests.py_models.validation_reference import AGE, COUNTS, R, approximate_reference


def test_knots_and_basis_agree_with_hmisc():
    knots = select_knots(AGE, 4)
    assert knots == approximate_reference(R["spline"]["knots"])
    assert build_spline_basis(AGE[:8], knots) == approximate_reference(np.array(R["spline"]["basis"]))


def test_weights_count_as_repeated_rows():
    assert select_knots(AGE, 5, COUNTS) == pytest.approx(select_knots(np.repeat(AGE, COUNTS.astype(int)), 5))


@pytest.mark.parametrize("count", [3, 5, 7])
def test_slope_and_cubes_are_the_same_curve(count):
    knots, x = select_knots(AGE, count), np.linspace(-6, 6, 50)
    coefficients = np.random.default_rng(count).normal(size=count - 1)
    slope, cubes = to_truncated_powers(coefficients, knots)
    rewritten = slope * x + sum(weight * np.maximum(x - knot, 0) ** 3 for knot, weight in cubes.items())
    assert rewritten == pytest.approx(build_spline_basis(x, knots) @ coefficients)


def test_a_variable_with_two_values_stays_linear():
    x = (AGE > 0.3).astype(float)
    assert build_spline_basis(x, select_knots(x, 3)).shape == (len(x), 1)
