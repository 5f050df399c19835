from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from py_models.analyses.validation.steps import impute_cohort
from py_models.stats.chained_equations import impute_by_chained_equations
from py_models.stats.resampling import create_rng
from tests.py_models.validation_cohorts import build_cohort, build_settings, build_untimed_outcome, simulate_cohort

N = 4000


def impute_once(frame, seed=1, iterations=10, **options):
    return impute_by_chained_equations(frame, [create_rng(seed)], iterations, **options).frames[0]


def simulate_complete_and_incomplete():
    """Values go missing only where `seen` is high, so the observed ones alone mislead."""
    rng = np.random.default_rng(0)
    seen = rng.normal(size=N)
    latent = seen + rng.normal(size=(3, N))
    levels = np.array(["low", "middle", "high"])[np.digitize(latent[2], [-0.5, 0.8])]
    complete = pl.DataFrame({"seen": seen, "skewed": np.exp(latent[0]), "flag": latent[1] > 0, "level": levels})
    retained = {name: pl.Series(rng.random(N) > 0.6 * (seen > 0)) for name in ("skewed", "flag", "level")}
    return complete, complete.with_columns(pl.when(rows).then(name).alias(name) for name, rows in retained.items())


def test_every_type_is_recovered_when_missing_at_random():
    complete, incomplete = simulate_complete_and_incomplete()
    imputed = impute_once(incomplete)
    assert imputed.schema == complete.schema
    assert imputed.null_count().sum_horizontal().item() == 0
    for summary in (pl.col("skewed").log(), pl.col("flag"), pl.col("level") == "high", pl.col("level") == "low"):
        truth, observed, actual = (frame.select(summary.mean()).item() for frame in (complete, incomplete, imputed))
        assert abs(actual - truth) < abs(observed - truth) / 4
    for column in incomplete:
        assert imputed[column.name].filter(column.is_not_null()).equals(column.drop_nulls())


def test_ranges_hold_their_imputed_values():
    _, incomplete = simulate_complete_and_incomplete()
    rows, bounds = incomplete["skewed"].is_null().arg_true().to_numpy()[:90], np.full((N, 2), np.nan)
    bounds[rows] = np.tile([[1, 2], [-np.inf, 0.5], [1e4, np.inf]], (30, 1))
    drawn = impute_once(incomplete, ranges={"skewed": bounds})["skewed"].to_numpy()[rows]
    assert ((bounds[rows, 0] <= drawn) & (drawn <= bounds[rows, 1])).all()
    assert len(set(drawn[::3])) > 10
    assert set(drawn[2::3]) == {1e4}


def test_nothing_is_learned_from_rows_of_weight_zero():
    _, incomplete = simulate_complete_and_incomplete()
    is_new = np.arange(N) >= N // 2
    weights = np.where(is_new, 0, create_rng(1).poisson(1, N))
    changed = incomplete.with_columns(
        skewed=pl.col("skewed") * pl.Series(np.where(is_new, 1000, 1)),
        level=pl.when(pl.Series(is_new) & (pl.col("level") == "low")).then(pl.lit("unseen")).otherwise("level"),
    )

    def impute_frame(frame):
        return impute_once(frame, 2, 3, weights=weights)

    # Without the category, whose draws take more or fewer random numbers, the training rows come out identical.
    assert impute_frame(incomplete.drop("level")).head(N // 2).equals(impute_frame(changed.drop("level")).head(N // 2))
    second = impute_frame(changed)
    donated = second["skewed"].filter(incomplete["skewed"].is_null())
    assert set(donated) <= set(incomplete["skewed"].filter(weights > 0))
    assert (second["level"] == "unseen").sum() == (changed["level"] == "unseen").sum()


def test_donors_with_equal_predictions_are_all_drawn():
    values = pl.DataFrame({"x": [*map(float, range(100)), *[None] * 300]})
    assert impute_once(values)["x"].tail(300).n_unique() > 80


def test_more_variables_than_patients():
    x = create_rng(1).normal(size=(20, 40))
    x[create_rng(2).random(x.shape) < 0.2] = np.nan
    assert np.isfinite(impute_once(pl.DataFrame(x).fill_nan(None), 3, 2).to_numpy()).all()


def test_what_is_not_imputed_is_reported():
    blank = np.full(50, np.nan)
    columns = {"never": blank, "banded": blank, "rare": np.append([1.0, 2], blank[2:])}
    columns |= {"some": np.append(np.arange(40.0), blank[:10]), "same": [True] * 49 + [None]}
    cohort = build_cohort(
        columns, [build_untimed_outcome("died", np.arange(50) % 2)], ranges={"banded": np.ones((50, 2))}
    )
    frame, results = impute_cohort(build_settings(models="all", imputations=3), cohort, seed=1, workers=1)
    assert frame.columns == ["imputation", "row", *columns]
    assert frame.select("imputation", "row").rows() == [(m, row) for m in (1, 2, 3) for row in range(50)]
    assert frame.null_count().row(0)[2:] == (150, 150, 144, 0, 0)
    assert dict(results["imputation_diagnostics"].select("variable", "reason").rows()) == {
        "never": "never measured",
        "banded": "known only as a range, so there is no exact value to learn from",
        "rare": "measured in only 2 patients; imputing needs 10",
        "some": None,
        "same": None,
    }


@pytest.mark.parametrize(("missing", "strategy"), [(0, "impute"), (0.3, "complete_case")])
def test_no_sets_are_made_when_none_are_needed(missing, strategy):
    frame, _ = impute_cohort(
        build_settings(models="all", missing=strategy), simulate_cohort(missing=missing), seed=1, workers=1
    )
    assert (frame.height, frame.columns[:3]) == (0, ["imputation", "row", "age"])


def test_the_outcome_is_in_the_imputation_model():
    cohort, truth = simulate_cohort(3000, missing=0.5), simulate_cohort(3000).patients["marker"]
    died = pl.Series(cohort.outcomes["died"].value == 1)
    frame, results = impute_cohort(build_settings(models="all", imputations=4), cohort, seed=1, workers=2)
    imputed = frame.filter(imputation=1)["marker"]
    true_gap, gap = (marker.filter(died).mean() - marker.filter(~died).mean() for marker in (truth, imputed))
    assert gap == pytest.approx(true_gap, abs=0.08)
    assert results["imputation_diagnostics"]["r_hat"].item() < 1.3


def test_the_order_of_the_variables_does_not_matter():
    cohort = build_cohort(simulate_complete_and_incomplete()[1].head(200).to_dict(), [])
    reordered = replace(cohort, variables=dict(reversed(cohort.variables.items())))
    first, second = (
        impute_cohort(build_settings(models="all"), one, seed=1, workers=1)[0] for one in (cohort, reordered)
    )
    assert first.equals(second.select(first.columns))
