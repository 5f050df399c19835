"""The odds ratio of treatment and the benefit group at each value of a benefit index."""

from typing import Self

import numpy as np
from pydantic import model_validator

from py_models.model.expressions import NULL, ArrayInterpreter, Expression, build_spline
from py_models.settings import Strict
from py_models.stats.arrays import Bools, Floats, Ints

GROUPS = ("all", "B", "NB", "B1", "B2", "B3")
ALL, B, NB, B1, B2, B3 = range(len(GROUPS))
NO_GROUP = -1
# An index this close below a boundary is on it, so that 0.06 + 0.14 reaches 0.2 in any order of addition.
BOUNDARY_TOLERANCE = 1e-10

_INDEX = ("column", "index")


class BenefitScale(Strict):
    """ln(odds ratio) = intercept + slope * index + the sum over knots of c * max(index - knot, 0)^3.

    A patient is in B where the odds ratio is below 1, else in NB. A published index that gives only its
    boundary states `benefit_from` instead. B1 starts at `b1_from`, B2 at `b2_from`, and B3 is below that.
    """

    intercept: float | None = None
    slope: float | None = None
    cubes: dict[float, float] = {}
    benefit_from: float | None = None
    b2_from: float | None = None
    b1_from: float | None = None
    fallback: str | None = None  # the index that scores patients whom this one cannot

    @model_validator(mode="after")
    def _validate_completeness(self) -> Self:
        if (self.intercept is None) != (self.slope is None) or (self.cubes and self.slope is None):
            raise ValueError("the odds ratio needs both an intercept and a slope")
        if (self.slope is None) == (self.benefit_from is None):
            raise ValueError("give either intercept and slope, or benefit_from")
        if (self.b2_from is None) != (self.b1_from is None):
            raise ValueError("three groups need both b2_from and b1_from")
        if self.b2_from is not None and self.b1_from is not None and self.b2_from >= self.b1_from:
            raise ValueError("b1_from must be above b2_from: a higher index means more benefit")
        return self

    def build_log_odds_ratio(self, index: Expression) -> Expression:
        return NULL if self.slope is None else ("+", self.intercept, build_spline(index, self.slope, self.cubes))

    def build_groups(self, index: Expression) -> tuple[Expression, Expression]:
        """Return expressions for two indices into GROUPS: B or NB, and B1, B2 or B3."""

        def count_boundary(boundary: float) -> Expression:
            return ("number", (">=", index, boundary - BOUNDARY_TOLERANCE))

        if self.benefit_from is None:
            benefits: Expression = ("number", ("<", self.build_log_odds_ratio(index), -BOUNDARY_TOLERANCE))
        else:
            benefits = count_boundary(self.benefit_from)
        if self.b1_from is None or self.b2_from is None:
            return ("-", NB, benefits), NULL
        return ("-", NB, benefits), ("-", ("-", B3, count_boundary(self.b2_from)), count_boundary(self.b1_from))

    def compute_log_odds_ratios(self, index: Floats) -> Floats:
        return np.full(len(index), ArrayInterpreter({"index": index}).evaluate(self.build_log_odds_ratio(_INDEX)))

    def assign_groups(self, index: Floats) -> Ints:
        """Return `build_groups` as (2, n) integers, with NO_GROUP for null."""
        interpreter, groups = ArrayInterpreter({"index": index}), np.empty((2, len(index)), dtype=np.int64)
        groups[0], groups[1] = (np.fmax(interpreter.evaluate(group), NO_GROUP) for group in self.build_groups(_INDEX))
        return groups


def build_benefit(scale: BenefitScale | None, index: Expression) -> dict[str, Expression]:
    """Return the expressions that `scale` derives from `index`. Each is null where `scale` does not define it."""
    two_groups, three_groups = scale.build_groups(index) if scale else (NULL, NULL)
    odds_ratio = ("exp", scale.build_log_odds_ratio(index)) if scale else NULL
    return {"benefit_index": index, "odds_ratio": odds_ratio, "two_groups": two_groups, "three_groups": three_groups}


def build_group_masks(groups: Ints) -> dict[str, Bools]:
    """Map each of GROUPS to its (n,) members, given (2, n) `groups`."""
    return {name: (groups == group).any(axis=0) | (group == ALL) for group, name in enumerate(GROUPS)}
