"""Predictive mean matching: a missing value is copied from a donor whose predicted mean is close to its own."""

import numpy as np
from numba import njit

from py_models.stats.arrays import Floats, Ints
from py_models.stats.cholesky import factorise_matrix, solve_system
from py_models.stats.ranks import count_below

NEAREST_DONORS = 5
# The ridge penalty on standardised columns. It keeps the system solvable with more columns than rows.
RIDGE = 1.0
_PREDICTION_STEPS = 2.0**24
_INDEX_BITS = 28


def draw_regression(gram: Floats, target: int, excluded: slice, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The regression of column `target` on all but `excluded`: its coefficients, and a draw from their posterior.

    `gram` is Z'Z (q, q) over the patients who have the value, and column 0 of Z is all ones.
    """
    size, count = len(gram), gram[0, 0]
    system = gram + RIDGE * np.eye(size)
    system[0, 0] = count
    system[excluded] = system[:, excluded] = 0
    lower = factorise_matrix(system)
    fitted = solve_system(lower, gram[target])
    residual_squares = max(gram[target, target] - fitted @ gram[target], 0)
    # The ridge is a proper prior on the slopes, so only the intercept costs a degree of freedom.
    sigma = np.sqrt(residual_squares / rng.chisquare(max(count - 1, 1)))
    return fitted, fitted + sigma * solve_system(lower, lower @ rng.standard_normal(size))


def match_donors(donor_means: Floats, recipient_means: Floats, rng: np.random.Generator) -> Ints:
    """For each recipient, the index of one of the `NEAREST_DONORS` donors whose predicted mean is closest."""
    # Sorting one integer of prediction and index is faster than argsort, and orders ties alike on every machine.
    keys = np.sort((_quantise_means(donor_means) << _INDEX_BITS) + np.arange(len(donor_means)))
    draws = rng.random((len(recipient_means), 2))
    return keys[_choose_donors(keys >> _INDEX_BITS, _quantise_means(recipient_means), draws)] & (2**_INDEX_BITS - 1)


def _quantise_means(means: Floats) -> Ints:
    return np.rint(np.minimum(np.maximum(means, -1000), 1000) * _PREDICTION_STEPS).astype(np.int64)


@njit(nogil=True, cache=True)
def _choose_donors(donors: Ints, recipients: Ints, draws: Floats) -> Ints:
    n = len(donors)
    chosen = count_below(donors, recipients)
    for i in range(len(recipients)):
        mean, above = recipients[i], chosen[i]
        below = donor_index = above - 1
        for _ in range(1 + int(draws[i, 0] * min(NEAREST_DONORS, n))):
            if above == n or (below >= 0 and mean - donors[below] <= donors[above] - mean):
                donor_index, below = below, below - 1
            else:
                donor_index, above = above, above + 1
        # Donors with equal predictions are tied: draw among all of them, not only the nearest by index.
        if (donor_index > 0 and donors[donor_index - 1] == donors[donor_index]) or (
            donor_index < n - 1 and donors[donor_index + 1] == donors[donor_index]
        ):
            first = np.searchsorted(donors, donors[donor_index])
            donor_index = first + int(draws[i, 1] * (np.searchsorted(donors, donors[donor_index] + 1) - first))
        chosen[i] = donor_index
    return chosen
