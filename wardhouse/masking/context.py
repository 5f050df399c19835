"""What the rules of one warehouse share: its tables, its count registry, and the meaning of its row labels."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property

import duckdb
import polars as pl

from py_models.evaluation.subgroups import MISSING_LEVEL, WHOLE_COHORT
from py_models.settings import MAIN_COHORT
from py_models.stats.arrays import Floats
from wardhouse.masking.roc_grid import RocGrids
from wardhouse.masking.stored_messages import StoredMessages
from wardhouse.masking.suppression import (
    INSTANCE_SEPARATOR,
    REMAINDER,
    CountRegistry,
    GroupLevel,
    Population,
    Priority,
    RegisteredCount,
)
from wardhouse.masking.table import MaskedTable, Row
from wardhouse.tables.catalog import Catalog

# Groupings that are no variable. The colon keeps them apart from a variable's name.
OUTCOME, ARM, SPLIT, BENEFIT_GROUP = ":outcome", ":arm", ":split", ":benefit_group"
EVENT, NON_EVENT = (OUTCOME, "1"), (OUTCOME, "0")
SCORED = ":scored"  # the restriction of every model, so that any two models' patients can be nested
TEST_EVALUATIONS = ("split_sample", "prospective")

# Both groupings cut one index, so B and B1 are nested, and so are NB and B3.
_BENEFIT_LEVELS = {"B": "most", "B1": "most", "B2": "middle", "NB": "least", "B3": "least"}
_TIME_POINT = re.compile(r"(day|timepoint)=(.*?), (\w+=.*)", re.DOTALL)


class MaskingContext:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        tables: dict[str, MaskedTable],
        catalog: Catalog,
        min_count: int,
    ) -> None:
        self.tables = tables
        self.min_count = min_count
        self.registry = CountRegistry(min_count, self._are_outcomes_nested)
        # For each ROC curve: its `_point_count`, and `_is_hidden` unless every point is published. Its rule sets this.
        self.roc_summaries = pl.DataFrame()
        self._connection = connection
        self._catalog = catalog
        self._rare_levels: dict[str | None, set[GroupLevel]] = {}

    def get_source(self, name: str) -> pl.DataFrame:
        """Return the true rows of table `name`, with its working columns; no rows if the warehouse lacks it."""
        return self.tables[name].source if name in self.tables else pl.DataFrame()

    def get_rows(self, name: str, *predicates: pl.Expr) -> pl.DataFrame:
        source = self.get_source(name)
        return source if source.is_empty() else source.filter(*predicates)

    def add_count(
        self,
        row: Row,
        conditions: Iterable[GroupLevel],
        value: float,
        population: Population,
        priority: Priority | None = None,
        partition: Hashable = None,
    ) -> RegisteredCount:
        """Register `value` as a count in the cohort of `row`, as `CountRegistry.add_count` does.

        Cohorts of one size, outcomes with the same events, and indices with the same groups are one instance.
        """
        analysis, cohort = population.path[1:3] or (None, None)
        dataset, size = self.cohorts[analysis].get(cohort) or (row.get("dataset") or cohort, None)
        instances = []
        for grouping, level in conditions:
            if grouping == OUTCOME:
                grouping += INSTANCE_SEPARATOR + self._outcome_instances.get(
                    (dataset, population.outcome), population.outcome or ""
                )
            elif grouping == BENEFIT_GROUP:
                grouping += INSTANCE_SEPARATOR + self.get_index_instance(population.path[1:])
            instances.append((grouping, level))
        instance = f"{dataset}{INSTANCE_SEPARATOR}{row.get('_cohort_size') or size}"
        return self.registry.add_count(
            instance, tuple(sorted(instances)), round(value), population, priority, partition
        )

    def add_remainder(
        self, row: Row, value: float, population: Population, priority: Priority | None = None
    ) -> RegisteredCount:
        """Register the `value` patients of `population` who are left out of some other count."""
        return self.add_count(row, [(REMAINDER, "")], value, population, priority)

    def get_index_instance(self, path: tuple[str, ...]) -> str:
        """Return a name for the groups of the index at `path`: its analysis, cohort, model and perhaps evaluation."""
        return self._index_instances.get(path[:4], "/".join(path[:4]))

    def get_path(self, row: Row, *suffix: str) -> tuple[str, ...]:
        """Return the population path of `row`: its build, analysis and cohort, then `suffix`."""
        return row.get("_build") or "", row["analysis"], row.get("cohort") or self._get_cohort(row), *suffix

    def get_conditions(self, row: Row) -> list[GroupLevel]:
        """Return the conditions that define the patients of an evaluation's `row`, within its cohort."""
        cohort, conditions = self._get_cohort(row), []
        subgroup = (row.get("subgroup") or WHOLE_COHORT).removeprefix(f"cohort={cohort}").removeprefix(", ")
        if match := _TIME_POINT.fullmatch(subgroup):
            conditions.append((match[1], match[2]))
            subgroup = match[3]
        if "=" in subgroup:
            grouping, _, level = subgroup.partition("=")
            conditions.append(get_condition(grouping, level))
        if cohort == MAIN_COHORT and row["analysis"] in self._split_analyses:
            conditions.append((SPLIT, "test" if row.get("evaluation") in TEST_EVALUATIONS else "training"))
        return conditions

    def get_rare_levels(self, analysis: str | None) -> set[GroupLevel]:
        """Return the levels that too few patients have in the main cohort of `analysis`, or in the whole study."""
        if analysis not in self._rare_levels:
            sizes = self.level_sizes | self._cohort_level_sizes.get(("", analysis or "", MAIN_COHORT), {})
            self._rare_levels[analysis] = {level for level, size in sizes.items() if 0 < size < self.min_count}
            is_rare = (pl.col("analysis") == (analysis or "")) & (pl.col("n_patients") < self.min_count)
            later_levels = self.get_rows("marts.level_counts", is_rare).iter_rows(named=True)
            self._rare_levels[analysis] |= {(row["variable"], row["level"]) for row in later_levels}
        return self._rare_levels[analysis]

    def get_observed_values(self, variable: str) -> Floats:
        """Return every patient's baseline value of `variable`."""
        if "core.baseline" not in self._catalog:
            return pl.Series(dtype=pl.Float64).to_numpy()
        query = "select value from core.baseline where variable = ? and value is not null"
        return self._connection.execute(query, [variable]).pl()["value"].to_numpy()

    @cached_property
    def messages(self) -> StoredMessages:
        return StoredMessages(self._connection, self._catalog)

    @cached_property
    def cohorts(self) -> dict[str | None, dict[str | None, tuple[str, int]]]:
        """By analysis, the dataset of each cohort and its eligible patients, before the analysis leaves any out."""
        cohorts: dict[str | None, dict[str | None, tuple[str, int]]] = defaultdict(dict)
        is_rule = pl.col("reason").is_in(self.messages.list_eligibility_reasons())
        is_eligibility_step = (pl.col("step") == 0) | (pl.col("step").is_not_null() & is_rule)
        steps = self.get_rows("audit.attrition", is_eligibility_step).iter_rows(named=True)
        for row in sorted(steps, key=lambda row: -row["n_remaining"]):
            cohorts[row["analysis"]][row["cohort"]] = row.get("dataset", ""), row["n_remaining"]
        return cohorts

    @cached_property
    def level_sizes(self) -> dict[GroupLevel, int]:
        """The largest count at each level of a site, batch or variable, in any cohort."""
        largest: dict[GroupLevel, int] = {}
        for sizes in self._cohort_level_sizes.values():
            largest |= {level: max(size, largest.get(level, 0)) for level, size in sizes.items()}
        return largest

    @cached_property
    def _cohort_level_sizes(self) -> dict[tuple[str, ...], dict[GroupLevel, int]]:
        return self.registry.get_level_sizes()

    @cached_property
    def roc_grids(self) -> RocGrids:
        return self.create_roc_grids()

    def create_roc_grids(self) -> RocGrids:
        outcomes = self.get_rows("marts.variable_summaries", pl.col("is_outcome"))
        return RocGrids(self.get_source("marts.roc_curves"), outcomes, self.min_count)

    @cached_property
    def settings(self) -> dict[str, Row]:
        """Each analysis's entry in the study file."""
        rows = self.get_source("marts.analyses").iter_rows(named=True)
        return defaultdict(dict, {row["analysis"]: json.loads(row["settings"] or "{}") for row in rows})

    @cached_property
    def variable_types(self) -> dict[str, str]:
        return {row["variable"]: row["type"] for row in self.get_source("core.dictionary").iter_rows(named=True)}

    @cached_property
    def has_unrounded_results(self) -> bool:
        """Whether the build rounded no cut-off or limit. Such a build has no accuracy in its decision curves."""
        decisions = self._catalog.get("marts.decision_curves")
        return decisions is not None and "sensitivity" not in decisions

    @cached_property
    def _split_analyses(self) -> set[str]:
        metrics = self.get_rows("marts.metrics", pl.col("evaluation").is_in(TEST_EVALUATIONS))
        return set() if metrics.is_empty() else set(metrics["analysis"])

    def _get_cohort(self, row: Row) -> str:
        if row.get("evaluation") not in ("holdout", "external"):
            return MAIN_COHORT
        if (subgroup := row.get("subgroup") or "").startswith("cohort="):
            return subgroup.removeprefix("cohort=").partition(", ")[0]
        return next((name for name in self.cohorts[row["analysis"]] if name and name != MAIN_COHORT), MAIN_COHORT)

    def _are_outcomes_nested(self, dataset: str, first: str, second: str) -> bool:
        """Return whether everyone with one of the outcomes has the other, as at two horizons of one event."""
        if dataset not in self._outcome_patterns:
            return True
        patterns = self._outcome_patterns[dataset]
        has_first, has_second = patterns.get(first), patterns.get(second)
        return has_first is not None and has_second is not None and (has_first <= has_second or has_second <= has_first)

    @cached_property
    def _outcome_instances(self) -> dict[tuple[str | None, str | None], str]:
        """By dataset and outcome, the first outcome that exactly the same patients have."""
        return {
            (dataset, outcome): min(name for name, others in patterns.items() if others == pattern)
            for dataset, patterns in self._outcome_patterns.items()
            for outcome, pattern in patterns.items()
        }

    @cached_property
    def _index_instances(self) -> dict[tuple[str, ...], str]:
        """A hash of the sizes of each index's groups, by analysis, cohort, model and evaluation."""
        effects = self.get_rows("marts.treatment_effects", pl.col("benefit_group") != WHOLE_COHORT)
        if effects.is_empty():
            return {}
        sizes = pl.struct("outcome", "benefit_group", "n_treated", "n_control").hash() % 2**40
        rows = effects.group_by("analysis", "cohort", "model", "evaluation").agg(sizes.sum().cast(pl.String)).rows()
        # The tables that name no evaluation describe the fitted index in a whole cohort.
        fitted = {row[:3]: row[4] for row in rows if row[3] in ("apparent", "external", "holdout")}
        return {row[:4]: row[4] for row in rows} | fitted

    @cached_property
    def _outcome_patterns(self) -> dict[str, dict[str, set[int]]]:
        """By dataset and outcome, the distinct combinations of outcomes in which it is at its worst level."""
        if "core.outcomes" not in self._catalog:
            return {}
        rows = self._connection.sql("""
            with worst as (select dataset, outcome, max(value) as value from core.outcomes group by all),
            events as (select * from core.outcomes semi join worst using (dataset, outcome, value) where value > 0),
            patterns as (select dataset, patient_id, bit_xor(hash(outcome)) as pattern from events group by all)
            select dataset, outcome, list(distinct pattern) from events join patterns using (dataset, patient_id)
            group by all
        """).fetchall()
        patterns: dict[str, dict[str, set[int]]] = defaultdict(dict)
        for dataset, outcome, hashes in rows:
            patterns[dataset][outcome] = set(hashes)
        return patterns


def get_condition(grouping: str, level: str) -> GroupLevel:
    """Return the condition under the names that every table shares."""
    level = MISSING_LEVEL if level == "(missing)" else level
    if grouping in ("benefit_group", "two_way_group"):
        return BENEFIT_GROUP, _BENEFIT_LEVELS.get(level, level)
    return (ARM if grouping == "arm" else grouping), level


def get_benefit_conditions(row: Row) -> list[GroupLevel]:
    group = row.get("benefit_group", WHOLE_COHORT)
    return [] if group == WHOLE_COHORT else [get_condition("benefit_group", group)]
