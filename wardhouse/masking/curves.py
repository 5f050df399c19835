"""Rules for calibration and incidence curves."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col

from py_models.evaluation.calibration import MAX_CURVE_POINTS
from py_models.evaluation.subgroups import WHOLE_COHORT
from py_models.stats.arrays import Bools, Floats
from py_models.stats.estimates import Z_95
from py_models.stats.rounding import get_round_step, round_significant
from wardhouse.masking.context import ARM, EVENT, OUTCOME, SCORED, MaskingContext, get_benefit_conditions
from wardhouse.masking.evaluations import join_evaluation
from wardhouse.masking.suppression import Population, Priority, RegisteredCount
from wardhouse.masking.table import EVALUATION_KEYS, MaskedTable, Row

_OBSERVED = ("observed_risk", "ci_lower", "ci_upper")
# With no more distinct risks than this, the smoother can pass through each one's own event rate.
_MAX_DISCRETE_RISKS = 12
_AT_RISK_INTERVALS = 4
_NO_EVENT_YET = (OUTCOME, "not yet")


def mask_calibration(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Interpolate each curve at round risks. Its own points are patients' exact risks, at even ranks."""
    yield
    join_evaluation(table, context)
    curves = []
    for curve in table.source.sort("point").partition_by(EVALUATION_KEYS):
        columns = {} if curve["_is_hidden"][0] else _get_calibration_grid(curve, table.min_count)
        point_count = max(1, len(columns.get("predicted_risk", ())))
        values = {
            name: pl.Series(columns[name], nan_to_null=True) if len(columns.get(name, ())) else pl.lit(None, pl.Float64)
            for name in ("predicted_risk", *_OBSERVED)
        }
        curves.append(curve[[0] * point_count].with_columns(point=pl.int_range(1, point_count + 1), **values))
    table.set_rows(pl.concat(curves).sort(*EVALUATION_KEYS, "point"))


def _get_calibration_grid(curve: pl.DataFrame, min_count: int) -> dict[str, Floats]:
    """Return the columns at risks of two significant digits, with `min_count` patients between any two and beyond."""
    risks = curve["predicted_risk"].to_numpy()
    patients_per_point = max(1, (curve["_patients"][0] - 1) // (MAX_CURVE_POINTS - 1))
    # From the first to the last of m consecutive points there are at least (m - 1) * patients_per_point + 1 patients.
    min_points = 1 + int(np.ceil((min_count - 1) / patients_per_point))
    if len(risks) <= _MAX_DISCRETE_RISKS:
        return _get_discrete_calibration(curve, min_count)
    midpoints = (risks[1:] + risks[:-1]) / 2
    candidates = np.where(
        midpoints < 0.9, round_significant(midpoints, 2), np.round(1 - round_significant(1 - midpoints, 1), 12)
    )
    grid, previous_rank = [], 0
    for risk in np.unique(candidates):
        rank = int(np.searchsorted(risks, risk))
        if min(rank - previous_rank, len(risks) - rank) >= min_points:
            grid.append(risk)
            previous_rank = rank
    observed = {
        name: round_significant(np.interp(grid, risks, curve[name].cast(pl.Float64).to_numpy()), 3)
        for name in _OBSERVED
    }
    return {"predicted_risk": np.array(grid), **observed}


def _get_discrete_calibration(curve: pl.DataFrame, min_count: int) -> dict[str, Floats]:
    """Return the rounded points whose interval implies `min_count` events and non-events, if the risks are shared."""
    observed, lower, upper = curve.select(col(_OBSERVED).cast(pl.Float64)).to_numpy().T
    with np.errstate(divide="ignore", invalid="ignore"):
        size = observed * (1 - observed) * (2 * Z_95 / (upper - lower)) ** 2
    is_shown = (size * np.minimum(observed, 1 - observed) >= min_count) & (
        curve["_patients"][0] >= min_count * curve.height
    )
    return {name: round_significant(curve[name].to_numpy()[is_shown], 2) for name in ("predicted_risk", *_OBSERVED)}


def mask_incidence(table: MaskedTable, context: MaskingContext) -> Iterator[None]:
    """Register the events by each day, and the patients at risk on a few days, so that any two differ by enough."""
    keys = table.get_present_columns(*EVALUATION_KEYS, "cohort", "benefit_group", "arm")
    event_counts, sizes = np.zeros((2, table.source.height))
    is_offered, is_marked = np.zeros((2, table.source.height), bool)
    for curve in table.source.with_row_index().sort("days").partition_by(keys):
        rows, at_risk, days = (curve[name].fill_null(0).to_numpy() for name in ("index", "n_at_risk", "days"))
        risk = curve["estimate"].fill_null(strategy="forward").fill_null(0).to_numpy()
        before = np.append(0, risk[:-1])
        # Integers until someone is censored. After that a lower bound on the events of each step.
        steps, at_least = (risk - before) * at_risk[0], (risk - before) * at_risk / np.maximum(1 - before, 1e-12)
        event_counts[rows] = np.floor(np.cumsum(np.where(np.abs(steps - steps.round()) < 1e-9, steps, at_least)) + 1e-6)
        sizes[rows], has_enough = at_risk[0], at_risk >= table.min_count
        is_offered[rows[has_enough]] = _select_days(event_counts[rows[has_enough]], table.min_count)
        step = float(np.nan_to_num(get_round_step(days[-1] / _AT_RISK_INTERVALS), nan=1))
        marks = np.append(np.searchsorted(days, np.arange(0, days[-1] - step / 2, step)), len(days) - 1)
        is_marked[rows[marks[has_enough[marks]]]] = True
    table.add_columns(
        _events=pl.Series(event_counts),
        _size=pl.Series(sizes),
        _is_offered=pl.Series(is_offered),
        _is_marked=pl.Series(is_marked),
    )
    table.add_columns(_final_events=col("_events").max().over(keys))

    def register_row(row: Row) -> dict[str, RegisteredCount]:
        group = get_benefit_conditions(row)
        conditions = [*group, *([(ARM, row["arm"])] if row["arm"] != WHOLE_COHORT else [])]
        population = Population(context.get_path(row, *([row["model"]] if group else [])), SCORED, row["outcome"])
        partition = (row["benefit_group"][-1].isdigit(), row["days"])
        counts = {"size": context.add_count(row, conditions, row["_size"], population, Priority.AT_RISK)}
        first_priority = Priority.DETAIL if row["_events"] == row["_final_events"] else Priority.INCIDENCE
        series = {"events": (row["_events"], first_priority if row["_is_offered"] else None)}
        if row["_is_marked"]:  # those no longer at risk include the events, so the two may not differ by a few
            series["ended"] = (row["_size"] - row["n_at_risk"], Priority.AT_RISK)
        for name, (value, priority) in series.items():
            cells = ((name, EVENT, value, priority), (f"not_{name}", _NO_EVENT_YET, row["_size"] - value, None))
            for key, condition, count, offered in cells:
                counts[key] = context.add_count(
                    row, [*conditions, condition], count, population, offered, (name, partition)
                )
        return counts | ({"n_at_risk": counts["not_ended"]} if row["_is_marked"] else {})

    table.register_counts(register_row)
    yield
    table.suppress_rows(
        ~col("_is_offered") | table.is_count_masked("events") | table.is_small(col("_size") - col("_events"))
    )
    table.round_columns(table.is_count_masked("size"), 2 / col("_size"), *table.statistics)
    # The last day of a curve is some patient's last day of follow-up.
    table.drop_rows((col("n_at_risk") < table.min_count) & (col("days") > 0))


def _select_days(event_counts: Floats, min_count: int) -> Bools:
    """Return which days to offer. The first and last day of a plateau date an event, unless enough share that date."""
    is_selected = np.zeros(len(event_counts), bool)
    starts = np.flatnonzero(np.diff(event_counts, prepend=-1))
    for start, end in zip(starts, [*starts[1:], len(event_counts)], strict=False):
        is_selected[start] |= start == 0 or event_counts[start] - event_counts[start - 1] >= min_count
        is_selected[end - 1] |= end == len(event_counts) or event_counts[end] - event_counts[start] >= min_count
        if not is_selected[start:end].any():
            is_selected[max(range(start, end), key=lambda index: index & -index)] = True  # the roundest index
    return is_selected
