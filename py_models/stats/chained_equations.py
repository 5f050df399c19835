"""Multiple imputation by chained equations, with predictive mean matching for every type of variable.

Numbers enter the regressions as normal scores, so that a skewed laboratory value has no undue leverage.
A category is drawn as a sequence of binary variables: the first level or not, then the second or not, and so on.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri

from py_models.stats.arrays import Bools, Floats, Ints
from py_models.stats.mean_matching import draw_regression, match_donors
from py_models.tables.messages import Constant, Count, Message

MIN_OBSERVED = 10


@dataclass(frozen=True)
class ImputedSets:
    frames: list[pl.DataFrame]  # a completed copy for each chain; empty if no column can be imputed
    chain_means: dict[str, Floats]  # (chains, iterations): the mean of each column's imputed values or level codes
    skip_reasons: dict[str, str]  # of the columns that keep their nulls

    def compute_r_hat(self, name: str) -> float:
        """Gelman and Rubin's statistic over the second half of the iterations. It is near 1 at convergence."""
        means = self.chain_means[name][:, self.chain_means[name].shape[1] // 2 :]
        length = means.shape[1]
        if length < 2 or not np.ptp(means, axis=1).any():
            return np.nan
        return np.sqrt((length - 1) / length + means.mean(axis=1).var(ddof=1) / means.var(axis=1, ddof=1).mean())


def impute_by_chained_equations(
    frame: pl.DataFrame,
    rngs: Sequence[np.random.Generator],
    iterations: int,
    *,
    ranges: Mapping[str, Floats] | None = None,
    auxiliary: Floats | None = None,
    weights: Floats | None = None,
    map_chains: Callable[..., Iterable[tuple[pl.DataFrame, Floats]]] = map,
) -> ImputedSets:
    """Impute the nulls of a frame of number, boolean and text columns, with one chain for each of `rngs`.

    `ranges` gives (n, 2) bounds for values known only as a range. `auxiliary` (n, k) holds columns, such as
    outcomes, that are regressors and are not imputed. `weights` are whole counts, as a bootstrap gives.
    Rows of weight zero are imputed, but are neither fitted nor donors.
    """
    model = _ImputationModel(frame, ranges or {}, auxiliary, weights)
    if not model.targets:
        return ImputedSets([], {}, model.skip_reasons)
    frames, means = zip(*map_chains(partial(model.run_chain, iterations), rngs), strict=True)
    chain_means = dict(zip((target.name for target in model.targets), np.stack(means, axis=1), strict=True))
    return ImputedSets(list(frames), chain_means, model.skip_reasons)


@dataclass(frozen=True)
class _Target:
    """A variable to impute. Donors are row indices, each repeated as often as its weight."""

    name: str
    levels: pl.Series | None  # None for a number
    values: Floats  # numbers or level codes; NaN where still to be drawn
    columns: slice  # its columns of the design matrix
    donors: Ints
    missing: Ints
    within_range: list[tuple[Ints, Ints]]  # recipients, and the donors whose value is inside their range
    unknown: Ints  # every row that has no exact value


class _ImputationModel:
    """The standardised design matrix and the targets, which all chains share."""

    def __init__(
        self, frame: pl.DataFrame, ranges: Mapping[str, Floats], auxiliary: Floats | None, weights: Floats | None
    ) -> None:
        self._frame = frame
        self._counts = np.ones(frame.height, dtype=np.int64) if weights is None else np.rint(weights).astype(np.int64)
        self.targets: list[_Target] = []
        self.skip_reasons: dict[str, str] = {}
        self._blocks = [np.ones((frame.height, 1))]
        for column in frame:
            self._add_column(column, ranges.get(column.name))
        if auxiliary is not None:
            self._blocks.append(self._standardise_block(auxiliary))

    def run_chain(self, iterations: int, rng: np.random.Generator) -> tuple[pl.DataFrame, Floats]:
        """Return a completed copy of the frame, and the mean imputed value as (targets, iterations)."""
        chain = _Chain(np.ascontiguousarray(np.hstack(self._blocks)), self._counts, self.targets, rng)
        means = np.empty((len(self.targets), iterations))
        for iteration in range(iterations):
            for index, target in enumerate(self.targets):
                chain.redraw_target(target)
                means[index, iteration] = chain.values[target.name][target.unknown].mean()
        columns = [_fill_column(self._frame[target.name], target, chain.values[target.name]) for target in self.targets]
        return self._frame.with_columns(columns), means

    def _add_column(self, column: pl.Series, bounds: Floats | None) -> None:
        levels, values = _encode_column(column, self._counts)
        unknown = np.flatnonzero(column.is_null().to_numpy())
        exact = _repeat_rows(~np.isnan(values), self._counts)
        n_observed = int(np.count_nonzero(self._counts[~np.isnan(values)]))
        ranged = unknown[:0] if bounds is None else unknown[~np.isnan(bounds[unknown, 0])]
        is_imputed = len(unknown) > 0 and n_observed >= MIN_OBSERVED
        if len(unknown) and not is_imputed:
            self.skip_reasons[column.name] = _format_skip_reason(n_observed, has_ranges=len(ranged) > 0)

        within_range = []
        if bounds is not None and len(ranged):
            # A range that contains no donor keeps its point nearest to the median.
            median = np.median(values[exact]) if len(exact) else 0
            values[ranged] = np.clip(median, bounds[ranged, 0], bounds[ranged, 1])
            within_range = _find_donors_in_range(bounds, ranged, exact, values)
        donors = _repeat_rows(~np.isnan(values), self._counts)
        if len(donors) == 0:
            return
        if levels is None:
            block = _compute_normal_scores(values, donors)[:, None]
        else:
            block = np.where(np.isnan(values)[:, None], np.nan, values[:, None] == np.arange(len(levels) - 1))
        first = sum(earlier.shape[1] for earlier in self._blocks)
        self._blocks.append(self._standardise_block(block))
        if is_imputed:
            columns, missing = slice(first, first + block.shape[1]), np.setdiff1d(unknown, ranged, assume_unique=True)
            self.targets.append(_Target(column.name, levels, values, columns, donors, missing, within_range, unknown))

    def _standardise_block(self, block: Floats) -> Floats:
        """Scale each column of `block` to weighted mean 0 and variance 1. NaN becomes 0."""
        is_known = ~np.isnan(block)
        totals = np.maximum(self._counts @ is_known, 1)
        centered = np.where(is_known, block - self._counts @ np.where(is_known, block, 0) / totals, 0)
        std_dev = np.sqrt(self._counts @ centered**2 / totals)
        return centered / np.where(std_dev > 1e-9, std_dev, np.inf)


class _Chain:
    """The current completed data, and its weighted cross-products. `@` would hold the GIL for so small a result."""

    def __init__(self, design: Floats, counts: Ints, targets: list[_Target], rng: np.random.Generator) -> None:
        self._design, self._counts, self._rng = design, counts, rng
        self.values = {target.name: target.values.copy() for target in targets}
        for target in targets:
            self._copy_donor_values(target, target.missing, rng.choice(target.donors, len(target.missing)))
        self._gram = (design.T * counts) @ design

    def redraw_target(self, target: _Target) -> None:
        donors, recipients, values = target.donors, target.missing, self.values[target.name]
        for level, column in enumerate(range(target.columns.start, target.columns.stop)):
            if level:
                donors, recipients = donors[values[donors] >= level], recipients[values[recipients] >= level]
                if len(recipients) == 0:
                    break
            fitted, drawn = draw_regression(self._compute_gram(donors), column, target.columns, self._rng)
            donor_means, recipient_means = np.array([fitted, drawn]) @ self._design.T
            for recipient_rows, donor_rows in (*target.within_range, (recipients, donors)):
                matches = match_donors(donor_means[donor_rows], recipient_means[recipient_rows], self._rng)
                self._copy_donor_values(target, recipient_rows, donor_rows[matches])
            products = np.dot(self._design[:, target.columns].T * self._counts, self._design)
            self._gram[target.columns], self._gram[:, target.columns] = products, products.T

    def _compute_gram(self, rows: Ints) -> Floats:
        """Return Z'Z over `rows`: directly, or by subtracting the other rows if they are fewer."""
        if 2 * len(rows) <= self._gram[0, 0]:
            block = self._design.take(rows, axis=0)
            return np.dot(block.T, block)
        is_other = np.ones(len(self._counts), dtype=bool)
        is_other[rows] = False
        block = self._design.take(_repeat_rows(is_other, self._counts), axis=0)
        return self._gram - np.dot(block.T, block)

    def _copy_donor_values(self, target: _Target, recipients: Ints, donors: Ints) -> None:
        values = self.values[target.name]
        values[recipients] = values[donors]
        self._design[recipients, target.columns] = self._design[donors, target.columns]


def _repeat_rows(is_selected: Bools, counts: Ints) -> Ints:
    rows = np.flatnonzero(is_selected)
    return np.repeat(rows, counts[rows])


def _encode_column(column: pl.Series, counts: Ints) -> tuple[pl.Series | None, Floats]:
    """Return the levels among the rows of positive `counts`, and each row's code; any other level is NaN."""
    if column.dtype.is_numeric():
        return None, column.cast(pl.Float64).to_numpy().copy()
    levels = column.filter(counts > 0).drop_nulls().unique().sort()
    names = pl.Enum(levels.cast(pl.String))
    return levels, column.cast(pl.String).cast(names, strict=False).to_physical().cast(pl.Float64).to_numpy().copy()


def _fill_column(column: pl.Series, target: _Target, values: Floats) -> pl.Series:
    if target.levels is None:
        return pl.Series(column.name, values)
    return column.zip_with(column.is_not_null(), target.levels.gather(np.nan_to_num(values).astype(np.int64)))


def _compute_normal_scores(values: Floats, donors: Ints) -> Floats:
    distinct, ties = np.unique(values[donors], return_counts=True)
    scores = np.interp(values, distinct, ndtri((np.cumsum(ties) - ties / 2) / len(donors)))
    return np.where(np.isnan(values), np.nan, scores)


def _find_donors_in_range(bounds: Floats, ranged: Ints, exact: Ints, values: Floats) -> list[tuple[Ints, Ints]]:
    ordered = exact[np.argsort(values[exact], kind="stable")]
    first = np.searchsorted(values[ordered], bounds[ranged, 0], side="left")
    end = np.searchsorted(values[ordered], bounds[ranged, 1], side="right")
    spans, span_of_row = np.unique(np.column_stack([first, end]), axis=0, return_inverse=True)
    return [(ranged[span_of_row == span], ordered[low:high]) for span, (low, high) in enumerate(spans) if high > low]


def _format_skip_reason(n_observed: int, *, has_ranges: bool) -> str:
    if n_observed:
        template = "measured in only {count} patients; imputing needs {limit}"
        return Message("too_few_observed", template, count=Count(n_observed), limit=Constant(MIN_OBSERVED))
    return "known only as a range, so there is no exact value to learn from" if has_ranges else "never measured"
