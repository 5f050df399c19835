import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from ingest import dictionary
from ingest.model_files import find_model_paths, load_models
from py_models.cohort import Assay, Cohort, Variable
from py_models.model.benefit import GROUPS, BenefitScale
from py_models.model.model import Model, Prediction
from tests.py_models.random_models import generate_cohort, generate_model, score_with_sql

LIBRARY = load_models(find_model_paths(None), dictionary.get_variables())
NUMERIC_OUTPUTS = ["score", "risk", "uncorrected_risk", "odds_ratio", "is_fallback"]
GROUP_NAMES = np.array([*GROUPS, None])


def assert_sql_equals_predict(model, fallback, rng):
    cohort = generate_cohort(rng, [model, fallback] if fallback else [model])
    expected = score_with_sql(model.to_sql(fallback), cohort, [*NUMERIC_OUTPUTS, "two_groups", "three_groups", "bases"])
    actual = model.predict(cohort, fallback)
    for name in NUMERIC_OUTPUTS:
        assert_allclose(getattr(actual, name), expected[name].cast(float), rtol=1e-9, atol=1e-12, err_msg=name)
    assert GROUP_NAMES[actual.groups].tolist() == [expected["two_groups"].to_list(), expected["three_groups"].to_list()]
    assert_allclose(model.compute_bases(cohort), np.array(expected["bases"].to_list(), dtype=float), rtol=1e-12)
    return actual


def build_index(variable, **benefit):
    terms = {variable: {"linear": variable, "coefficient": 1}}
    return Model(title="Index", output="index", inputs={variable: "number"}, terms=terms, benefit=benefit)


def build_cohort(**columns):
    return Cohort("test", pl.DataFrame(columns), dict.fromkeys(columns, Variable("number")), {})


@pytest.mark.parametrize("name", LIBRARY)
def test_sql_equals_predict_for_each_library_model(name):
    model = LIBRARY[name]
    prediction = assert_sql_equals_predict(model, model.get_fallback(LIBRARY), np.random.default_rng(0))
    assert np.isfinite(prediction.score).any() == model.has_score


def test_sql_equals_predict_for_random_models():
    predictions = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        model = generate_model(rng)
        predictions.append(assert_sql_equals_predict(model, generate_model(rng) if model.benefit else None, rng))
    combined = Prediction.concatenate(predictions)
    assert 0.3 < np.isfinite(combined.score).mean() < 0.9
    assert combined.is_fallback.any() and set(GROUP_NAMES[combined.groups].ravel()) == {*GROUPS[1:], None}


def test_an_index_just_below_a_boundary_by_rounding_is_on_it():
    model = build_index("x", benefit_from=0.27, b2_from=0.2, b1_from=0.37)
    prediction = model.predict(build_cohort(x=[0.19, 0.3 - 0.1, 0.27, 0.37, None]))
    assert GROUP_NAMES[prediction.groups].tolist() == [["NB", "NB", "B", "B", None], ["B3", "B2", "B2", "B1", None]]
    assert np.array_equal(model.benefit.assign_groups(prediction.score), prediction.groups)
    assert np.isnan(prediction.odds_ratio).all()


def test_boundaries_in_the_wrong_order_are_rejected():
    with pytest.raises(ValidationError, match="b1_from must be above"):
        BenefitScale(benefit_from=0.3, b2_from=0.4, b1_from=0.2)


def test_the_fallback_scores_only_patients_without_a_score():
    model, fallback = build_index("x", intercept=1, slope=-1), build_index("y", intercept=0, slope=-2)
    prediction = model.predict(build_cohort(x=[0.5, None, None], y=[1.0, 1.0, None]), fallback)
    assert_allclose(prediction.score, [0.5, np.nan, np.nan])
    assert_allclose(prediction.odds_ratio, np.exp([0.5, -2, np.nan]))
    assert prediction.is_fallback.tolist() == [False, True, False]
    assert GROUP_NAMES[prediction.take(np.array([1, 0])).groups[0]].tolist() == ["B", "NB"]


def test_predict_reads_assay_features_and_treats_absent_variables_as_missing():
    assay = Assay(["il6", "tnf"], np.array([[1, 2], [3, np.nan]], dtype=np.float32))
    cohort = replace(build_cohort(x=[0.0, 0.0]), assays={"olink": assay})
    assert_allclose(build_index("tnf", benefit_from=0).predict(cohort).score, [2, np.nan])
    assert np.isnan(build_index("absent", benefit_from=0).predict(cohort).score).all()


def test_an_empty_cohort_has_empty_predictions():
    model = generate_model(rng := np.random.default_rng(0))
    prediction = model.predict(generate_cohort(rng, [model]).take(np.arange(0)))
    assert (prediction.score.shape, prediction.groups.shape) == ((0,), (2, 0))


def test_importing_the_model_does_not_import_polars():
    code = "import sys, py_models.model.model; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
