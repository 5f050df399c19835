"""The points of a ROC curve that may be published: those with enough patients between any two."""

from dataclasses import dataclass, field

import polars as pl

from py_models.evaluation.subgroups import WHOLE_COHORT
from wardhouse.masking.table import EVALUATION_KEYS, TOLERANCE, Row


@dataclass
class RocGrid:
    """The published points of one ROC curve. Any two differ by 0, or at least `min_count`, in each class."""

    min_count: int
    class_sizes: tuple[float, float]  # events and non-events
    points: dict[tuple[float, float], None] = field(default_factory=lambda: dict.fromkeys([(1.0, 0.0), (0.0, 1.0)]))
    blocked: list[tuple[float, float]] = field(default_factory=list)

    def add_point(self, sensitivity: float | None, specificity: float | None) -> bool:
        """Publish the point if it keeps the spacing, and return whether it did."""
        if sensitivity is None or specificity is None:
            return False
        event_count, non_event_count = self.class_sizes
        largest = self.min_count - TOLERANCE
        for other in self.blocked:
            if abs(sensitivity - other[0]) * event_count + abs(specificity - other[1]) * non_event_count < largest:
                return False
        for other in self.points:
            if TOLERANCE < abs(sensitivity - other[0]) * event_count < largest:
                return False
            if TOLERANCE < abs(specificity - other[1]) * non_event_count < largest:
                return False
        self.points[round(sensitivity, 12), round(specificity, 12)] = None
        return True

    def get_sorted_points(self) -> list[tuple[float | None, float | None]]:
        """Return the sensitivities and specificities, from everyone positive to nobody."""
        return [*sorted(self.points, key=lambda point: (-point[0], point[1]))]


class RocGrids:
    """Finds the grid of a row. Scores that rank the patients alike, as a model and its recalibration do, share one."""

    def __init__(self, curves: pl.DataFrame, outcomes: pl.DataFrame, min_count: int) -> None:
        """`curves` is `marts.roc_curves`, and `outcomes` the outcomes' rows of `marts.variable_summaries`."""
        self._min_count = min_count
        self._grids: dict[object, RocGrid] = {}
        self._signatures: dict[tuple[str, ...], object] = {}
        self._non_event_counts: dict[tuple[str, str], int] = {}
        if not curves.is_empty():
            signature = pl.struct(pl.col("sensitivity", "specificity").round(9)).hash() % 2**40
            self._signatures = {
                row[:-1]: row[-1] for row in curves.group_by(EVALUATION_KEYS).agg(signature.sum()).rows()
            }
        for row in outcomes.iter_rows(named=True):
            non_event_count = row["n_available"] - (row["n_in_category"] or 0)
            self._non_event_counts[row["analysis"], row["characteristic"]] = non_event_count

    def get_grid(self, row: Row) -> RocGrid:
        labels = tuple(row.get(name, WHOLE_COHORT) for name in EVALUATION_KEYS)
        event_count, other_count = row["_events"] or 0, (row["_patients"] or 0) - (row["_events"] or 0)
        key = (self._signatures.get(labels, labels), event_count, other_count)
        if key not in self._grids:
            # Under censoring weights, one patient moves a rate by up to the inverse of the uncensored share.
            known = min(other_count, self._non_event_counts.get((row["analysis"], row["outcome"]), other_count))
            share = known / other_count if other_count else 1
            self._grids[key] = RocGrid(self._min_count, (event_count * share, known))
        return self._grids[key]

    def add_points(self, rows: pl.DataFrame) -> pl.Series:
        """Offer the sensitivity and specificity of each of `rows` in turn, and return which were published."""
        return pl.Series(
            [
                not row.get("_is_hidden") and self.get_grid(row).add_point(row["sensitivity"], row["specificity"])
                for row in rows.iter_rows(named=True)
            ],
            dtype=pl.Boolean,
        )
