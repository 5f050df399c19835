import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from py_models.learners.lasso import tune_lasso
from py_models.stats.errors import NotComputable
from py_models.stats.lasso_path import fit_lasso_path

REFERENCE = json.loads((Path(__file__).parents[1] / "reference" / "development.json").read_text())


@pytest.mark.parametrize("tune_by", ["auc", "deviance"])
def test_path_and_cross_validation_agree_with_glmnet(tune_by):
    data, expected = {name: np.array(column) for name, column in REFERENCE["patients"].items()}, REFERENCE["lasso"]
    numbers = [data["age"], data["age"] ** 2 / 100, data["crp"], data["noise"], data["smoker"]]
    x = np.column_stack([*numbers, data["unit"] == "b", data["unit"] == "c"])
    tuned = tune_lasso(x, data["y"].astype(float), data["weight"].astype(float), data["fold"], tune_by)

    assert abs(len(tuned.penalties) - len(expected["penalties"])) <= 1
    shared = slice(min(len(tuned.penalties), len(expected["penalties"])))
    assert tuned.penalties[shared] == pytest.approx(expected["penalties"][shared], rel=1e-4)
    assert np.abs((tuned.coefficients[shared] - expected["path"][shared])[:, 1:] * x.std(axis=0)).max() < 1e-3
    assert tuned.criterion[shared] == pytest.approx(expected[tune_by][shared], abs=2e-3)
    best = max if tune_by == "auc" else min
    assert expected[tune_by][tuned.best] == pytest.approx(best(expected[tune_by]), abs=1e-3)


def simulate_ill_conditioned_data(shape, rng):
    n, p = {"wide": (40, 90)}.get(shape, (250, 12))
    x = rng.normal(size=(n, p))
    y = (rng.random(n) < expit(x[:, 0] - x[:, 1] - 1)).astype(float)
    if shape == "collinear":
        x = x[:, :1] + 0.02 * x
    elif shape == "separated":
        x[:, 2] = y
    elif shape == "rare flags":
        x[:, 2:] = x[:, 2:] > 2.3
    elif shape == "constant and repeated":
        x[:, 2], x[:, 3] = 0.1, x[:, 0]
    elif shape == "outliers and scales":
        x = np.exp(2 * x) * np.geomspace(1e-6, 1e6, p) + 1e3
    return x, y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "shape", ["plain", "wide", "collinear", "separated", "rare flags", "constant and repeated", "outliers and scales"]
)
def test_every_fit_meets_the_conditions_for_an_optimum(shape, seed):
    rng = np.random.default_rng(seed)
    x, y = simulate_ill_conditioned_data(shape, rng)
    weights, folds = rng.integers(1, 4, len(y)).astype(float), np.arange(len(y)) * 5 // len(y)
    path = fit_lasso_path(x, y, weights, np.bincount(folds))

    assert len(path.penalties) > 20
    assert not path.coefficients[0, 0, 1:].any()
    for fit in range(6):
        retained = folds != fit - 1
        unit_weights, varies = weights[retained] / weights[retained].sum(), np.ptp(x[retained], axis=0) > 0
        centred = (x[retained] - unit_weights @ x[retained])[:, varies]
        betas = path.coefficients[:, fit]
        residuals = (expit(betas[:, :1] + betas[:, 1:] @ x[retained].T) - y[retained]) * unit_weights
        gradients, slopes = residuals @ centred / np.sqrt(unit_weights @ centred**2), betas[:, 1:][:, varies]
        penalties = path.penalties[:, None]
        violations = np.where(
            slopes != 0, np.abs(gradients + penalties * np.sign(slopes)), np.abs(gradients) - penalties
        )
        assert max(violations.max(), np.abs(residuals.sum(axis=1)).max()) < (1e-3 if fit else 5e-5)
        assert not betas[:, 1:][:, ~varies].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_separable_sample_is_followed_to_saturation(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(120, 80)), (rng.random(120) < 0.3).astype(float)
    ends = fit_lasso_path(x, y, np.ones(120), np.array([], dtype=int)).coefficients[[0, -1], 0]
    null, last = np.logaddexp(0, (1 - 2 * y) * (ends[:, :1] + ends[:, 1:] @ x.T)).sum(axis=1)
    assert 0.999 < 1 - last / null < 0.9992


def test_a_lone_predictor_is_not_shrunk_away_by_tied_aucs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    y = (rng.random(3000) < expit(x[:, 0])).astype(float)
    tuned = tune_lasso(x, y, np.ones(3000), np.arange(3000) % 10, "auc")
    assert tuned.coefficients[tuned.best, 1] == pytest.approx(1, abs=0.15)


def test_events_in_one_fold_cannot_be_cross_validated():
    x, folds = np.arange(20.0)[:, None], np.arange(20) % 2
    with pytest.raises(NotComputable, match="too few events"):
        tune_lasso(x, (np.arange(20) == 4).astype(float), np.ones(20), folds, "auc")
