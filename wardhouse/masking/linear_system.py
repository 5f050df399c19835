"""Sparse Gaussian elimination that tracks which linear combinations of some unknowns are determined."""

from collections.abc import Mapping

# Coefficients are integers modulo this prime, so elimination is exact.
_PRIME = 2**31 - 1

Combination = Mapping[int, int]  # coefficients by the index of the unknown
Expression = dict[int, int]  # non-zero coefficients by the index of a free unknown


class LinearSystem:
    """Holds each unknown, and each protected combination, as an expression in the unknowns that are still free."""

    def __init__(self, unknown_count: int) -> None:
        self._unknown_count = unknown_count
        self._expressions: list[Expression] = [{index: 1} for index in range(unknown_count)]
        # The indices of the expressions in which each free unknown occurs.
        self._occurrences: list[set[int]] = [{index} for index in range(unknown_count)]

    def add_equation(self, combination: Combination) -> None:
        """Declare that the value of `combination` is known."""
        if expression := self._expand_combination(combination):
            self._eliminate_unknown(expression)

    def protect_combination(self, combination: Combination) -> None:
        """Make `publish_unknown` refuse any unknown that would determine `combination`."""
        expression = self._expand_combination(combination)
        for free in expression:
            self._occurrences[free].add(len(self._expressions))
        self._expressions.append(expression)

    def publish_unknown(self, index: int) -> None:
        """Declare that unknown `index` is known, unless that would determine a protected combination."""
        if not (expression := self._expressions[index]):
            return
        candidates = min((self._occurrences[free] for free in expression), key=len)
        protected = (self._expressions[other] for other in candidates if other >= self._unknown_count)
        if not any(_is_proportional(expression, other) for other in protected):
            self._eliminate_unknown(dict(expression))

    def is_determined(self, index: int) -> bool:
        return not self._expressions[index]

    def _expand_combination(self, combination: Combination) -> Expression:
        total: Expression = {}
        for index, factor in combination.items():
            for free, coefficient in self._expressions[index].items():
                total[free] = (total.get(free, 0) + factor * coefficient) % _PRIME
        return {free: coefficient for free, coefficient in total.items() if coefficient}

    def _eliminate_unknown(self, known: Expression) -> None:
        """Solve `known` for its rarest unknown, which keeps the expressions sparse, and substitute everywhere."""
        pivot = min(known, key=lambda free: len(self._occurrences[free]))
        inverse = pow(known[pivot], -1, _PRIME)
        for index in list(self._occurrences[pivot]):
            expression = self._expressions[index]
            factor = expression[pivot] * inverse % _PRIME
            for free, coefficient in known.items():
                if updated := (expression.get(free, 0) - factor * coefficient) % _PRIME:
                    expression[free] = updated
                    self._occurrences[free].add(index)
                else:
                    del expression[free]
                    self._occurrences[free].remove(index)


def _is_proportional(first: Expression, second: Expression) -> bool:
    if first.keys() != second.keys():
        return False
    anchor = next(iter(first))
    return all((first[free] * second[anchor] - second[free] * first[anchor]) % _PRIME == 0 for free in first)
