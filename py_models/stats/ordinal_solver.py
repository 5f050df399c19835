"""Newton's method for the proportional-odds model, logit P(Y >= k) = threshold_k + x'b + stratum + offset.

With a = threshold_k + eta and b = threshold_(k+1) + eta, the probability of level k factors as
F(a) - F(b) = F(a) * (1 - F(b)) * (1 - exp(b - a)). The last factor is the same for everyone at that level, so a
patient costs one exp. Rows are sorted into cells (stratum * n_levels + level) and columns are
contiguous, so every sum is a vector operation and a stratum costs no column.

Parameters are ordered thresholds, coefficients, stratum intercepts.
"""

import numpy as np
from numba import njit

from py_models.stats import cholesky
from py_models.stats.arrays import Floats, Ints

MAX_ITERATIONS = 40

kernel = njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"})


@kernel
def solve_ordinal(
    columns: Floats,
    offset: Floats,
    weights: Floats,
    starts: Ints,
    n_levels: int,
    penalty: Floats,
    parameters: Floats,
    tolerance: float,
) -> tuple[float, Floats]:
    """Maximise log-likelihood - v' penalty v / 2 in place, where v is every parameter but the thresholds.

    `columns` is (p, n); cell c is rows starts[c] to starts[c + 1]; every level must occur. Stops when no step moves a
    linear predictor by `tolerance`. Returns the maximum (NaN if there is none, as under separation) and the
    information's Cholesky factor. An aliased parameter has zeros there, and keeps its starting value.
    """
    size, first = len(parameters), n_levels - 1
    column_rms = np.ones(size)
    for j in range(len(columns)):
        column, square = columns[j], 0.0
        for i in range(len(column)):
            square += column[i] * column[i]
        column_rms[first + j] = np.sqrt(square / len(column))
    score, step, work = np.zeros(size), np.zeros(size), np.zeros((6, len(weights)))
    information = factor = np.zeros((size, size))
    best, full_rank = -np.inf, 0
    for _ in range(MAX_ITERATIONS):
        value = _evaluate_objective(
            columns, offset, weights, starts, n_levels, penalty, parameters, score, information, work
        )
        if not value > best - 1e-10 * abs(best):
            for j in range(size):
                step[j] /= 2
                parameters[j] -= step[j]
            continue
        best, factor = value, cholesky.factorise_matrix(information)
        step = cholesky.solve_system(factor, score)
        largest, rank = 0.0, 0
        for j in range(size):
            parameters[j] += step[j]
            value += score[j] * step[j] / 2
            largest = max(largest, abs(step[j]) * column_rms[j])
            rank += factor[j, j] > 0
        if rank < full_rank:  # a loss of rank during the iterations means separation, not aliasing
            break
        if largest < tolerance:
            return value, factor
        full_rank = rank
    return np.nan, factor


@kernel
def sort_into_cells(y: Floats, levels: Floats, strata: Ints, n_strata: int, rows: Ints) -> tuple[Ints, Ints]:
    """Return `rows` in the order of their cells, by a stable counting sort, and the start of each cell."""
    cells, ordered = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
    starts = np.zeros(n_strata * len(levels) + 2, np.int64)
    for i in range(len(rows)):
        cell, value = strata[rows[i]] * len(levels), y[rows[i]]
        for k in range(len(levels)):
            cell += levels[k] < value
        cells[i] = cell
        starts[cell + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(rows)):
        ordered[starts[cells[i] + 1]] = rows[i]
        starts[cells[i] + 1] += 1
    return ordered, starts[:-1]


@kernel
def gather_columns(x: Floats, rows: Ints) -> Floats:
    """Return x[rows].T as a contiguous array, without an intermediate copy."""
    columns = np.empty((x.shape[1], len(rows)))
    for i in range(len(rows)):
        row = x[rows[i]]
        for j in range(len(row)):
            columns[j, i] = row[j]
    return columns


@kernel
def initialise_thresholds(weights: Floats, starts: Ints, n_levels: int, parameters: Floats) -> None:
    """Set the thresholds to those of a model without covariates."""
    totals, total = np.zeros(n_levels), 0.0
    for cell in range(len(starts) - 1):
        for i in range(starts[cell], starts[cell + 1]):
            totals[cell % n_levels] += weights[i]
            total += weights[i]
    below = 0.0
    for k in range(n_levels - 1):
        below += totals[k]
        parameters[k] = np.log((total - below) / below)


@kernel
def _evaluate_objective(
    columns: Floats,
    offset: Floats,
    weights: Floats,
    starts: Ints,
    n_levels: int,
    penalty: Floats,
    parameters: Floats,
    score: Floats,
    information: Floats,
    work: Floats,
) -> float:
    """Return the penalised log-likelihood, and fill in `score` and the lower triangle of `information`."""
    (p, n), size, first = columns.shape, len(parameters), n_levels - 1
    eta, residual, at_own, at_next, u, v = work[0], work[1], work[2], work[3], work[4], work[5]
    for j in range(size):
        score[j] = 0
        for k in range(j + 1):
            information[j, k] = 0
    for i in range(n):
        eta[i] = offset[i]
    for j in range(p):
        column, coefficient = columns[j], parameters[first + j]
        for i in range(n):
            eta[i] += coefficient * column[i]
    for i in range(n):
        eta[i] = np.exp(eta[i])

    value = 0.0
    for cell in range(len(starts) - 1):
        # Unsigned bounds avoid the check for negative indices, which would stop the loops being vectorised.
        low, high = np.uint64(starts[cell]), np.uint64(starts[cell + 1])
        if low == high:
            continue
        level, stratum = cell % n_levels, first + p + cell // n_levels
        own, following = max(level - 1, 0), min(level, first - 1)  # at the ends, one of these gets only zeros
        against = np.exp(-parameters[own] - parameters[stratum]) if level > 0 else 0.0
        odds = np.exp(parameters[following] + parameters[stratum]) if level < first else 0.0
        total = own_score = next_score = own_curve = next_curve = 0.0
        for row in range(low, high):
            below, above = against / eta[row], odds * eta[row]
            p_at_least, p_at_most, weight = 1 / (1 + below), 1 / (1 + above), weights[row]
            lower_score, upper_score = weight * below * p_at_least, weight * above * p_at_most
            at_own[row], at_next[row] = lower_score * p_at_least, upper_score * p_at_most
            residual[row], eta[row] = lower_score - upper_score, p_at_least * p_at_most
            total += weight
            own_score += lower_score
            next_score += upper_score
            own_curve += lower_score * p_at_least
            next_curve += upper_score * p_at_most
        score[own] += own_score
        score[following] -= next_score
        score[stratum] += own_score - next_score
        information[own, own] += own_curve
        information[following, following] += next_curve
        information[stratum, own] += own_curve
        information[stratum, following] += next_curve
        information[stratum, stratum] += own_curve + next_curve
        if 0 < level < first:
            shrink = against * odds
            value += total * np.log(1 - shrink)  # NaN where thresholds have crossed, which halves the step
            gap_score = total * shrink / (1 - shrink)
            score[own] += gap_score
            score[following] -= gap_score
            information[own, own] += gap_score / (1 - shrink)
            information[following, following] += gap_score / (1 - shrink)
            information[following, own] -= gap_score / (1 - shrink)
        for j in range(p):
            with_own = with_next = 0.0
            for row in range(low, high):
                with_own += columns[j, row] * at_own[row]
                with_next += columns[j, row] * at_next[row]
            information[first + j, own] += with_own
            information[first + j, following] += with_next
            information[stratum, first + j] += with_own + with_next
    product = 1.0
    for i in range(n):  # rows of weight 1 share a logarithm
        if weights[i] == 1 and product > 1e-100:
            product *= eta[i]
        else:
            value += weights[i] * np.log(eta[i]) + (np.log(product) if product < 1 else 0.0)
            product = 1.0
    value += np.log(product)

    for j in range(0, p, 2):  # in tiles of 2 x 4, so that products share loads; a tile at an edge repeats a column
        j1 = min(j + 1, p - 1)
        upper, lower = columns[j], columns[j1]
        s0 = s1 = 0.0
        for i in range(n):
            s0 += upper[i] * residual[i]
            s1 += lower[i] * residual[i]
            u[i], v[i] = upper[i] * (at_own[i] + at_next[i]), lower[i] * (at_own[i] + at_next[i])
        score[first + j], score[first + j1] = s0, s1
        for k in range(0, j1 + 1, 4):
            k1, k2, k3 = min(k + 1, j1), min(k + 2, j1), min(k + 3, j1)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
            for i in range(n):
                c0, c1, c2, c3 = columns[k, i], columns[k1, i], columns[k2, i], columns[k3, i]
                s0, s1, s2, s3 = s0 + u[i] * c0, s1 + u[i] * c1, s2 + u[i] * c2, s3 + u[i] * c3
                t0, t1, t2, t3 = t0 + v[i] * c0, t1 + v[i] * c1, t2 + v[i] * c2, t3 + v[i] * c3
            for at, upper_sum, lower_sum in ((k, s0, t0), (k1, s1, t1), (k2, s2, t2), (k3, s3, t3)):
                information[first + j, first + at], information[first + j1, first + at] = upper_sum, lower_sum

    for j in range(len(penalty)):
        for k in range(len(penalty)):
            penalty_gradient = penalty[j, k] * parameters[first + k]
            score[first + j] -= penalty_gradient
            value -= penalty_gradient * parameters[first + j] / 2
            if k <= j:
                information[first + j, first + k] += penalty[j, k]
    return value
