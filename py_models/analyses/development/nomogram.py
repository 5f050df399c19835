"""The nomogram as a table: points for each predictor's values, and the risk at each total."""

import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit, logit

from py_models.learners.training_pipeline import PipelineFit
from py_models.model.predictors import Predictors
from py_models.stats.arrays import Floats
from py_models.stats.rounding import round_to_min_count
from py_models.tables.results import Results

TOTAL_AXIS = "total points"
TOTAL_RISKS = np.array([0.001, 0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.99])
MAX_CELLS = 5000
MIN_LOG_ODDS_RANGE = 1e-9  # a narrower axis is rounding error


def add_nomogram(results: Results, model: str, fit: PipelineFit, predictors: Predictors) -> None:
    """The widest axis spans 0 to 100 points. Predictors that interact share an axis, a row for each combination."""
    add_rows = partial(results.add_rows, "nomograms", model=model)
    axes = _group_axes([fit.design.term_variables[j] for j in fit.linear.columns])
    ticks = {name: _select_ticks(predictors, name) for axis in axes for name in axis}
    if reason := _explain_missing_nomogram(axes, ticks):
        results.add_row("nomograms", model=model, axis=TOTAL_AXIS, point=0, reason=reason)
        return

    def compute_logits(axis: list[str], cells: Floats) -> Floats:
        """Every predictor that is not on `axis` takes its fill value."""
        values = {name: np.full(len(cells), np.nan) for name in predictors.values}
        values |= dict(zip(axis, cells.T, strict=True))
        return fit.compute_logits(fit.design.build_matrix(replace(predictors, values=values, ranges={})))

    typical = compute_logits([], np.empty((1, 0)))[0]
    grids = [np.array(list(product(*(ticks[name] for name in axis)))) for axis in axes]
    effects = [compute_logits(axis, cells) - typical for axis, cells in zip(axes, grids, strict=True)]
    if (widest := max(np.ptp(effect) for effect in effects)) < MIN_LOG_ODDS_RANGE:
        results.add_row("nomograms", model=model, axis=TOTAL_AXIS, point=0, reason="no predictor changes the risk")
        return
    points_per_logit = 100 / widest
    for axis, cells, effect in zip(axes, grids, effects, strict=True):
        is_number = len(axis) == 1 and predictors.variables[axis[0]].type == "number"
        add_rows(
            axis="*".join(axis),
            point=np.arange(len(cells)),
            label=[
                ", ".join(_format_label(predictors, *pair) for pair in zip(axis, cell, strict=True)) for cell in cells
            ],
            predictor_value=cells[:, 0] if is_number else None,
            points=(effect - effect.min()) * points_per_logit,
        )

    lowest, highest = (typical + sum(end(effect) for effect in effects) for end in (np.min, np.max))
    inside = logit(TOTAL_RISKS)[(logit(TOTAL_RISKS) > lowest) & (logit(TOTAL_RISKS) < highest)]
    totals = np.array([lowest, *inside, highest])
    points, risks = (totals - lowest) * points_per_logit, expit(totals)
    add_rows(axis=TOTAL_AXIS, point=np.arange(len(totals)), points=points, risk=risks)


def _explain_missing_nomogram(axes: list[list[str]], ticks: dict[str, Floats]) -> str | None:
    if not axes:
        return "no predictor was selected"
    if all(len(values) == 1 for values in ticks.values()):
        return "too few patients differ from the rest"
    is_too_large = any(math.prod(len(ticks[name]) for name in axis) > MAX_CELLS for axis in axes)
    return "too many predictors interact to tabulate" if is_too_large else None


def _group_axes(term_variables: list[tuple[str, ...]]) -> list[list[str]]:
    """Return the connected components of the predictors, where a term connects its variables."""
    components = {name: {name} for names in term_variables for name in names}
    for names in term_variables:
        merged = set().union(*(components[name] for name in names))
        components |= dict.fromkeys(merged, merged)
    return [sorted(axis) for name, axis in components.items() if name == min(axis)]


def _select_ticks(predictors: Predictors, name: str) -> Floats:
    """Return up to 12 distinct values, or else round numbers across the middle 98%. No tick is a rare value."""
    observed = predictors.get_observed(name)[~predictors.is_missing(name)]
    distinct, shares = np.unique(observed), predictors.patient_shares
    shares = None if shares is None else shares[~predictors.is_missing(name)]
    if predictors.variables[name].type != "number":
        return distinct
    if len(distinct) <= 12:
        return np.unique(round_to_min_count(distinct, observed, shares))
    low, high = np.quantile(observed, [0.01, 0.99])
    if low == high:
        low, high = distinct[0], distinct[-1]
    magnitude = 10 ** math.floor(math.log10((high - low) / 12))
    step = next(size * magnitude for size in (1, 2, 5, 10, 20) if size * magnitude >= (high - low) / 12)
    rounded = np.round(np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step, 12)
    return np.unique(np.clip(rounded, *round_to_min_count(distinct[[0, -1]], observed, shares)))


def _format_label(predictors: Predictors, name: str, value: float) -> str:
    if name in predictors.levels:
        return predictors.levels[name][int(value)]
    return str(bool(value)).lower() if predictors.variables[name].type == "boolean" else f"{value:g}"
