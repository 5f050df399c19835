"""Cholesky factorisation that numba kernels can call. Unlike LAPACK's, it skips linearly dependent columns."""

import numpy as np
from numba import njit

from py_models.stats.arrays import Floats

# A column is aliased when the earlier ones explain all but this fraction of its sum of squares.
ALIAS_TOLERANCE = 1e-11


@njit(nogil=True, cache=True)
def factorise_matrix(matrix: Floats) -> Floats:
    """Return the lower triangular L with L L' = `matrix` (p, p). Aliased columns of L are entirely zero."""
    size = len(matrix)
    lower = np.zeros((size, size))
    for j in range(size):
        for i in range(j, size):
            remainder = matrix[i, j]
            for k in range(j):
                remainder -= lower[i, k] * lower[j, k]
            if i > j:
                lower[i, j] = remainder / lower[j, j]
            elif remainder > ALIAS_TOLERANCE * matrix[j, j]:
                lower[j, j] = np.sqrt(remainder)
            else:
                break
    return lower


@njit(nogil=True, cache=True)
def solve_system(lower: Floats, rhs: Floats) -> Floats:
    """Solve L L' x = `rhs` for L = `lower`, with x zero at aliased columns."""
    size = len(rhs)
    x = np.zeros(size)
    for i in range(size):
        if lower[i, i] > 0:
            remainder = rhs[i]
            for k in range(i):
                remainder -= lower[i, k] * x[k]
            x[i] = remainder / lower[i, i]
    for i in range(size - 1, -1, -1):
        if lower[i, i] > 0:
            remainder = x[i]
            for k in range(i + 1, size):
                remainder -= lower[k, i] * x[k]
            x[i] = remainder / lower[i, i]
    return x
