import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from py_models.cohort import Cohort, Variable
from py_models.model.design import Design
from py_models.model.model import Input
from py_models.model.predictors import Predictors
from py_models.stats.errors import NotComputable
from py_models.stats.splines import build_spline_basis, get_rounded_knots
from tests.py_models.random_models import score_with_sql

VARIABLE_TYPES = {pl.Float64: "number", pl.Boolean: "boolean", pl.String: "category"}


def build_cohort(ranges=None, **columns):
    patients = pl.DataFrame(columns).fill_nan(None)
    variables = {name: Variable(VARIABLE_TYPES[data_type]) for name, data_type in patients.schema.items()}
    return Cohort("test", patients, variables, {}, ranges or {})


def simulate_cohort(seed, wards=("east", "north", "west"), patient_count=200):
    rng = np.random.default_rng(seed)
    age = np.where(rng.random(patient_count) < 0.2, np.nan, rng.normal(60, 12, patient_count))
    has_range = np.isnan(age) & (rng.random(patient_count) < 0.5)
    return build_cohort(
        ranges={"age": np.where(has_range[:, None], [80, np.inf], np.nan)},
        age=age,
        crp=rng.lognormal(3, 1, patient_count),
        diabetes=pl.Series(rng.random(patient_count) < 0.3).scatter([0, 1], None),
        ward=pl.Series(rng.choice(wards, patient_count)).scatter([1, 2], None),
    )


def fit_design(cohort, weights, **options):
    predictors = Predictors.from_cohort(cohort, cohort.variables)
    return Design.from_predictors(predictors, **options).fit(predictors, np.asarray(weights, dtype=float))


@pytest.mark.parametrize("merge", [True, False])
def test_the_model_s_sql_equals_the_matrix_times_the_coefficients(merge):
    rng = np.random.default_rng(0)
    design = fit_design(simulate_cohort(1), rng.poisson(1, 200), spline_knots=4, interactions=[("age", "ward")])
    design = design.add_linear_terms({"crp": Input()})
    coefficients = rng.normal(size=len(design.names))
    by_name = dict(zip(design.names, coefficients, strict=True))
    model = design.to_model(by_name, merge=merge, title="Fitted", output="logit", intercept=-1)
    assert len(model.terms) == (6 if merge else 11)

    cohort = simulate_cohort(2, wards=("east", "west", "unseen"))
    expected = score_with_sql(model.to_sql(), cohort, ["score"])["score"]
    assert_array_equal(expected.is_null(), cohort.patients["ward"].eq_missing("unseen"))
    assert_allclose(design.build_matrix(cohort) @ coefficients - 1, expected, rtol=1e-9)


def test_spline_columns_are_the_restricted_cubic_basis_at_the_training_knots():
    cohort, weights = simulate_cohort(1), np.random.default_rng(0).poisson(1, 200).astype(float)
    design, crp = fit_design(cohort, weights, spline_knots=4), cohort.patients["crp"].to_numpy()
    columns = [design.names.index(name) for name in ("crp", "spline_1(crp)", "spline_2(crp)")]
    expected = build_spline_basis(crp, get_rounded_knots(crp, 4, weights))
    assert_allclose(design.build_matrix(cohort)[:, columns], expected, atol=1e-9)


def test_fill_values_come_from_the_rows_of_positive_weight():
    cohort = build_cohort(
        ranges={"x": np.array([[np.nan, np.nan]] * 4 + [[-np.inf, 3]])},
        x=[1.0, 1.0, 7.0, None, None],
        flag=[False, False, True, None, None],
        ward=["b", "b", "a", None, None],
    )
    design = fit_design(cohort, [1, 1, 20, 0, 0], spline_knots=3)
    assert design.names == ["x", "spline_1(x)", "flag", "ward=a"]
    assert design.build_matrix(cohort)[3:].tolist() == [[7, 0, 1, 1], [3, 0, 1, 1]]


def test_anonymised_levels_give_the_same_matrix():
    cohort, weights = simulate_cohort(1), np.ones(200)
    predictors = Predictors.from_cohort(cohort, cohort.variables).anonymise_levels()
    design = Design.from_predictors(predictors).fit(predictors, weights)
    assert "west" not in repr((design, predictors))
    assert_array_equal(design.build_matrix(predictors), fit_design(cohort, weights).build_matrix(cohort))


def test_study_file_terms_are_null_where_a_value_or_range_does_not_settle_them():
    cohort = build_cohort(
        ranges={"age": np.array([[np.nan, np.nan], [70, 79], [60, 69]])}, age=[66.0, None, None], ward=["c", "a", None]
    )
    design = Design.from_terms(["age >= 67", "ward", "ward = a or b & age < 80"], cohort)
    assert design.names == ["age >= 67", "ward=c", "ward = a or b & age < 80"]
    assert_array_equal(design.build_matrix(cohort), [[0, 1, 0], [1, 0, 1], [np.nan] * 3])


@pytest.mark.parametrize(
    ("term", "reason"),
    [("ldh", "no patient has ldh"), ("ward > 2", "does not suit ward"), ("not ward = a or b", "is ambiguous")],
)
def test_a_term_that_does_not_suit_the_cohort_has_a_reason(term, reason):
    with pytest.raises(NotComputable, match=reason):
        Design.from_terms([term], simulate_cohort(1))
