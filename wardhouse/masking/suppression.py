"""Secondary suppression over the counts of all tables at once.

A count is identified by its cohort, conditions and value, so that one cell in several tables is one unknown. Counts
are published in order of priority, and one is refused if the sums that link the counts would then determine a small
count or a small difference. No refused count is a linear combination of the published ones.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntEnum, auto
from functools import cache
from itertools import product
from typing import NamedTuple

from wardhouse.masking.linear_system import Combination, LinearSystem

GroupLevel = tuple[str, str]  # a grouping and one of its levels, such as ("site", "A")
# Follows a dataset or a grouping to tell its instances apart, such as two cohorts or two outcomes. Equal counts of
# different instances are different unknowns, but their difference is still protected.
INSTANCE_SEPARATOR = "\0"
REMAINDER = ":remainder"  # the grouping of patients left out, who are a subset of no other such count


class RegisteredCount(NamedTuple):
    dataset: str
    conditions: tuple[GroupLevel, ...]  # sorted
    value: int
    owner: int  # for a count below the minimum its population's number, as such counts are often equal by chance


class Population(NamedTuple):
    """The patients among whom a count was taken. It decides whether one count can be a subset of another."""

    path: tuple[str, ...]  # such as (analysis, cohort); a prefix contains its extensions, and () is the dataset
    restriction: str | None = None  # only those who have this variable or score
    outcome: str | None = None


class Priority(IntEnum):
    """The order of publication: where two counts conflict, the later is masked."""

    COHORT_SIZE = auto()
    COHORT_RESULT = auto()
    FLOW_STEP = auto()
    GROUP_SIZE = auto()
    GROUP_RESULT = auto()
    CUTOFF = auto()
    CHARACTERISTIC = auto()
    DETAIL = auto()
    AT_RISK = auto()
    INCIDENCE = auto()
    EXCLUSION = auto()
    HISTORY = auto()


@cache
def _strip_instances(conditions: tuple[GroupLevel, ...]) -> tuple[GroupLevel, ...]:
    return tuple((grouping.partition(INSTANCE_SEPARATOR)[0], level) for grouping, level in conditions)


def _get_close_pairs(values: list[int], gap: int) -> Iterator[tuple[int, int]]:
    """Yield the pairs of the sorted, distinct `values` that differ by less than `gap`."""
    for index, value in enumerate(values):
        yield from ((value, other) for other in values[index + 1 : index + gap] if other - value < gap)


class CountRegistry:
    """Collects counts and equations. After `solve_suppression`, `is_masked` says which counts must not be shown."""

    def __init__(self, min_count: int, are_outcomes_nested: Callable[[str, str, str], bool]) -> None:
        self._min_count = min_count
        self._are_outcomes_nested = are_outcomes_nested
        self._populations: dict[RegisteredCount, set[Population]] = defaultdict(set)
        self._priorities: dict[RegisteredCount, Priority] = {}
        self._owners: dict[Population, int] = {}
        self._partitions: dict[Population, dict[Hashable, set[RegisteredCount]]] = defaultdict(lambda: defaultdict(set))
        self._margins: dict[frozenset[RegisteredCount], list[RegisteredCount]] = {}
        self._equations: set[tuple[RegisteredCount, tuple[RegisteredCount, ...]]] = set()
        self._sensitive: set[RegisteredCount] = set()
        self._masked: set[RegisteredCount] = set()

    def add_count(
        self,
        dataset: str,
        conditions: tuple[GroupLevel, ...],
        value: int,
        population: Population,
        priority: Priority | None = None,
        partition: Hashable = None,
    ) -> RegisteredCount:
        """Register a count with sorted `conditions`, and return it. With no `priority` it is not offered.

        Counts with the same `partition`, `population` and groupings are disjoint, and their margins are added.
        """
        owner = self._owners.setdefault(population, len(self._owners)) if value < self._min_count else -1
        count = RegisteredCount(dataset, conditions, value, owner)
        self._populations[count].add(population)
        if priority is not None:
            self._priorities[count] = min(priority, self._priorities.get(count, priority))
        if partition is not None and conditions:
            self._partitions[population][partition, dataset, *(grouping for grouping, _ in conditions)].add(count)
        return count

    def add_equation(self, total: RegisteredCount, parts: Iterable[RegisteredCount]) -> None:
        """Declare that the registered `parts` add up to the registered `total`."""
        self._equations.add((total, tuple(sorted(parts))))

    def mark_sensitive(self, count: RegisteredCount) -> None:
        """Protect `count` even if it is zero, as it describes a group of too few patients."""
        self._sensitive.add(count)

    def solve_suppression(self) -> None:
        for population, partitions in self._partitions.items():
            for cells in partitions.values():
                for margin in self._add_margins(frozenset(cells), population):
                    self._populations[margin].add(population)
        self._sensitive.update(count for count in self._populations if self._is_small(count.value))
        for total, parts in self._equations:
            if self._is_small(total.value):
                self._sensitive.update(parts)

        indices = {count: i for i, count in enumerate(self._populations) if count.value or count in self._sensitive}
        system = LinearSystem(len(self._populations))

        def build_combination(
            added: Iterable[RegisteredCount], subtracted: Iterable[RegisteredCount] = ()
        ) -> Combination:
            combination: dict[int, int] = defaultdict(int)
            for sign, counts in ((1, added), (-1, subtracted)):
                for count in filter(indices.__contains__, counts):
                    combination[indices[count]] += sign
            return combination

        for total, parts in sorted(self._equations, key=lambda equation: len(equation[0].conditions)):
            system.add_equation(build_combination([total], parts))
        for added, subtracted in self._get_protected_combinations():
            system.protect_combination(build_combination(added, subtracted))
        totals = defaultdict(list)
        for total, parts in self._equations:
            for part in parts if total in self._priorities else ():
                totals[part].append(indices.get(total))
        stages = defaultdict(list)
        for count in (count for count in self._priorities if count in indices and count not in self._sensitive):
            stages[self._priorities[count], len(count.conditions)].append(count)

        def get_order(count: RegisteredCount) -> tuple[object, ...]:
            """Parts of a masked total go last, which keeps the masked cells in few rows, and then small counts."""
            has_masked_total = any(index is not None and not system.is_determined(index) for index in totals[count])
            return has_masked_total, -count.value, count

        for stage in sorted(stages):
            for count in sorted(stages[stage], key=get_order):
                system.publish_unknown(indices[count])
        self._masked = self._sensitive | {count for count, i in indices.items() if not system.is_determined(i)}

    def is_masked(self, count: RegisteredCount) -> bool:
        return count in self._masked

    def get_level_sizes(self) -> dict[tuple[str, ...], dict[GroupLevel, int]]:
        """Return the largest count at each level of each grouping, by build, analysis and cohort."""
        sizes: dict[tuple[str, ...], dict[GroupLevel, int]] = defaultdict(lambda: defaultdict(int))
        for count, populations in self._populations.items():
            levels = [condition for condition in count.conditions if not condition[0].startswith(":")]
            for path in {population.path[:3] for population in populations} if levels else ():
                for level in levels:
                    sizes[path][level] = max(sizes[path][level], count.value)
        return sizes

    def _is_small(self, value: int) -> bool:
        return 0 < value < self._min_count

    def _add_margins(self, cells: frozenset[RegisteredCount], population: Population) -> list[RegisteredCount]:
        """Add the sums of `cells` over every set of their groupings, and return those sums."""
        if cells in self._margins:
            return self._margins[cells]
        dataset, conditions, *_ = next(iter(cells))
        margins: dict[RegisteredCount, None] = {}
        for axis in range(len(conditions)):
            groups = defaultdict(list)
            for cell in cells:
                groups[cell.conditions[:axis] + cell.conditions[axis + 1 :]].append(cell)
            totals = []
            for remaining, parts in groups.items():
                totals.append(self.add_count(dataset, remaining, sum(part.value for part in parts), population))
                self.add_equation(totals[-1], parts)
            margins |= dict.fromkeys([*totals, *self._add_margins(frozenset(totals), population)])
        self._margins[cells] = list(margins)
        return self._margins[cells]

    def _get_protected_combinations(self) -> Iterator[tuple[list[RegisteredCount], list[RegisteredCount]]]:
        """Yield the counts to add and to subtract: sensitive counts, their small sums, and small differences."""
        for count in self._sensitive:
            yield [count], []
        for _, parts in self._equations:
            sensitive = [part for part in parts if part in self._sensitive]
            # A sum of m non-empty groups that equals m shows that each has one patient.
            if len(sensitive) > 1 and sum(part.value for part in sensitive) < max(self._min_count, len(sensitive) + 1):
                yield sensitive, []
        variants: dict[Hashable, dict[int, list[RegisteredCount]]] = defaultdict(lambda: defaultdict(list))
        for count in self._populations:
            if count.value >= self._min_count and not any(
                grouping.startswith(REMAINDER) for grouping, _ in count.conditions
            ):
                dataset = count.dataset.partition(INSTANCE_SEPARATOR)[0]
                variants[dataset, _strip_instances(count.conditions)][count.value].append(count)
        for by_value in variants.values():
            for value, next_value in _get_close_pairs(sorted(by_value), self._min_count):
                for smaller, larger in product(by_value[value], by_value[next_value]):
                    if self._can_be_nested(smaller, larger):
                        yield [larger], [smaller]

    def _can_be_nested(self, first: RegisteredCount, second: RegisteredCount) -> bool:
        for one, other in product(self._populations[first], self._populations[second]):
            depth = min(len(one.path), len(other.path))
            if one.path[:depth] != other.path[:depth]:
                continue
            if one.restriction and other.restriction and one.restriction != other.restriction:
                continue
            if not one.outcome or not other.outcome or one.outcome == other.outcome:
                return True
            if self._are_outcomes_nested(first.dataset.partition(INSTANCE_SEPARATOR)[0], one.outcome, other.outcome):
                return True
        return False
