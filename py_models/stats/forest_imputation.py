"""Imputation by random forests, with missForest's method (Stekhoven and Bühlmann, Bioinformatics 2012;28:112)."""

from functools import partial

import numpy as np

from py_models.stats.arrays import Bools, Floats

MAX_ITERATIONS = 10


def impute_by_forest(x: Floats, is_category: Bools, weights: Floats, rng: np.random.Generator, n_trees: int) -> Floats:
    """Complete `x` (n, p), in which a category is a column of codes. An all-NaN column stays NaN.

    Each incomplete column is predicted from the others in turn, the most complete first. That is repeated until the
    imputed numbers and categories both change more than they did the time before, and the earlier values are kept.
    """
    missing = np.isnan(x)
    usable = np.flatnonzero(~missing.all(axis=0))
    targets = sorted((j for j in usable if missing[:, j].any()), key=lambda j: weights @ missing[:, j])
    filled = x.copy()
    for j in targets:
        known, observed_weights = x[~missing[:, j], j], weights[~missing[:, j]]
        if is_category[j]:
            filled[missing[:, j], j] = np.bincount(known.astype(int), observed_weights).argmax()
        else:
            filled[missing[:, j], j] = np.average(known, weights=observed_weights)
    if not targets or len(usable) < 2:
        return filled

    numbers = [j for j in targets if not is_category[j]]
    categories = [j for j in targets if is_category[j]]
    # In standard deviations, so that a change of unit does not change the stopping iteration.
    std_devs = np.maximum(np.nanstd(x[:, numbers], axis=0), 1e-300)
    last_changes = np.full(2, np.inf)
    # A single incomplete column has the same inputs every time.
    for _ in range(MAX_ITERATIONS if len(targets) > 1 else 1):
        previous = filled.copy()
        for j in targets:
            predictors, is_missing = filled[:, usable[usable != j]], missing[:, j]
            forest = partial(
                _predict_forest, predictors[~is_missing], weights[~is_missing], predictors[is_missing], rng, n_trees
            )
            if is_category[j]:
                # The squared error of a category's indicators is its Gini impurity.
                levels = np.unique(x[~is_missing, j])
                indicators = np.equal.outer(x[~is_missing, j], levels).astype(float)
                filled[is_missing, j] = levels[forest(indicators, 1).argmax(axis=1)]
            else:
                filled[is_missing, j] = forest(x[~is_missing, j, None], 5)[:, 0]
        deltas = filled - previous
        changes = np.array([np.sum((deltas[:, numbers] / std_devs) ** 2), np.count_nonzero(deltas[:, categories])])
        if np.all(changes >= last_changes):
            return previous
        last_changes = changes
    return filled


def _predict_forest(
    x: Floats, weights: Floats, new: Floats, rng: np.random.Generator, n_trees: int, y: Floats, min_leaf_size: int
) -> Floats:
    """The mean of scikit-learn's trees, for y (n, k). Its own forests spend half their time cloning and checking."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    state = np.random.RandomState(rng.integers(2**32))
    tree = DecisionTreeRegressor(max_features="sqrt", min_samples_leaf=min_leaf_size, random_state=state)
    x_train, x_new = np.asfortranarray(x, np.float32), np.ascontiguousarray(new, np.float32)
    total = np.zeros((len(new), y.shape[1]))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(n_trees):
            counts = rng.multinomial(len(y), weights / weights.sum()).astype(float)
            total += tree.fit(x_train, y, counts, check_input=False).tree_.predict(x_new).reshape(total.shape)
    return total / n_trees
