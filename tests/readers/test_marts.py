import json

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.studies import ROOT, InlineStudy, write_study
from wardhouse.query import open_warehouse

REFERENCE = json.loads((ROOT / "tests" / "reference" / "characteristics.json").read_text())
LONG_NAME = "x" * 60
STUDY = f"""
datasets:
  ward:
    patients:
      file: ward.csv
      id: id
      arm: arm
      site: site
      variables:
        age: age
        crp: {{column: crp, unit: mg/L}}
        ldh: {{column: ldh, unit: U/L}}
        diabetes: diabetes
        blood_group: blood_group
        died: {{column: died, type: boolean}}
        Outcome_Died: {{column: age, type: number}}
        score_lu: {{column: age, type: number}}
        ldh_high: {{column: age, type: number}}
        remark: {{column: id, type: category}}
outcomes:
  died: {{variable: died}}
  {LONG_NAME}1: {{variable: died}}
  {LONG_NAME}2: {{variable: age, at_least: 60}}
analyses:
  check: {{kind: validate, dataset: ward, outcome: died, models: [lu], missing: complete_case}}
  older: {{kind: validate, dataset: ward, outcome: died, models: [lu], missing: complete_case, where: age > 60}}
"""


@pytest.fixture(scope="module")
def warehouse(demo):
    with open_warehouse(demo) as connection:
        yield connection


@pytest.fixture(scope="module")
def ward(demo, tmp_path_factory):
    """The SQL models on R's patients. What only dbt can build stands empty."""
    number = pl.int_range(pl.len())
    patients = pl.DataFrame(REFERENCE["patients"], strict=False).with_columns(
        id=number,
        died=number % 3 == 0,
        site=pl.when(number >= 10).then(pl.when(number % 4 == 0).then(pl.lit("A")).otherwise(pl.lit("O'B"))),
        ldh=pl.when(number < 9).then(pl.lit("<100")).otherwise(pl.lit("300")),
    )
    built = InlineStudy(write_study(tmp_path_factory.mktemp("ward"), STUDY, ward_csv=patients.write_csv().encode()))
    with duckdb.connect(demo / ".wardhouse" / "build.duckdb", read_only=True) as source:
        for model in ("int_results", "int_fitted_models", "int_predictions"):
            built.connection.from_arrow(source.sql(f"from staging.{model} limit 0").to_arrow_table()).create(model)
            built._project._built.add(model)
    return built


def test_every_table_and_column_is_flat_and_described(warehouse):
    assert not warehouse.sql("select table_name from duckdb_tables() where coalesce(comment, '') = ''").fetchall()
    assert not warehouse.sql("""
        select table_name, column_name, data_type from duckdb_columns()
        where database_name = current_database() and not internal and (
            coalesce(comment, '') = '' or length(column_name) > 63
            or data_type not in ('VARCHAR', 'DOUBLE', 'BIGINT', 'INTEGER', 'BOOLEAN', 'TIMESTAMP', 'DATE')
            and table_name <> 'omics_features'  -- whose values are a list for each feature
        )
    """).fetchall()


def test_the_scored_cohort_has_just_the_values_of_the_long_tables(warehouse):
    wide = warehouse.table("marts.scored_cohort").pl()
    assert wide.height == warehouse.table("core.patients").shape[0]
    long = warehouse.sql("""
        select columns.column_name, dataset, patient_id, any_value(number) as number, any_value(text) as text
        from (
            select 'variable' as kind, null as analysis, variable as name, dataset, patient_id, value as number,
                case when coalesce(value, value_low, value_high) is null then label end as text
            from core.baseline
            union all select 'outcome', null, outcome, dataset, patient_id, value, null from core.outcomes
            union all select unnest(['score', 'risk']), analysis, model, dataset,
                patient_id, unnest([score, risk]), null
            from marts.predictions
            union all select unnest(['benefit_index', 'benefit_group', 'two_way_group']), analysis, model, dataset,
                patient_id, unnest([benefit_index, null, null]), unnest([null, benefit_group, two_way_group])
            from marts.benefit_scores
        ) as cells
        inner join marts.scored_cohort_columns as columns
            on cells.kind = columns.kind and cells.name = columns.name
                and coalesce(columns.analysis = cells.analysis, true)
        where number is not null or text is not null
        group by all
    """).pl()
    columns = long.partition_by("column_name", as_dict=True)
    assert {("age",), ("outcome_who_day_14",), ("risk_xie",), ("benefit_group_plasma_benefit",)} <= set(columns)
    for (name,), cells in columns.items():
        is_text = wide.schema[name] == pl.String
        actual = wide.select("dataset", "patient_id", value=pl.col(name).cast(pl.String if is_text else pl.Float64))
        expected = cells.select("dataset", "patient_id", value="text" if is_text else "number")
        if name == "bmi_category":
            actual = actual.filter(pl.col("value") != "unknown")
        assert_frame_equal(actual.drop_nulls(), expected, check_row_order=False)


def test_an_eligibility_column_counts_as_the_eligibility_rules_do(warehouse):
    sizes = warehouse.sql("""
        select column_name, min(n_remaining) from marts.scored_cohort_columns as columns
        inner join audit.attrition on columns.analysis = attrition.analysis and name = cohort
        where kind = 'eligibility' and (step = 0 or reason like 'does not meet:%' or reason like 'not known whether:%')
        group by all
    """).fetchall()
    assert len(sizes) > 10
    for column, size in sizes:
        assert warehouse.sql(f"select count_if({column}) from marts.scored_cohort").fetchone() == (size,)


def test_a_cohort_column_counts_the_patients_of_its_estimates(warehouse):
    counts = warehouse.sql("""
        select column_name, max(n_patients) from marts.scored_cohort_columns as columns
        inner join marts.metrics using (analysis)
        inner join marts.analyses using (analysis)
        where columns.kind = 'cohort' and name = 'main' and analyses.kind = 'validate'
        group by all
    """).fetchall()
    assert len(counts) > 2
    for column, expected in counts:
        assert warehouse.sql(f"select count_if({column}) from marts.scored_cohort").fetchone() == (expected,), column


def test_colliding_or_long_column_names_stay_unique(ward):
    listed = ward.fetch_rows("select column_name, kind, name from {scored_cohort_columns}")
    assert len({column.lower() for column, *_ in listed if len(column) <= 63}) == len(listed)
    names = {(kind, name): column for column, kind, name in listed}
    assert [names["variable", name] for name in ("Outcome_Died", "score_lu")] == ["Outcome_Died", "score_lu"]
    died, long_2, high = names["outcome", "died"], names["outcome", f"{LONG_NAME}2"], names["range_high", "ldh"]
    assert ward.fetch_rows(f"""
        select bool_and({died} = died::double and {long_2} = (age >= 60)::double and score_lu = age and ldh_high = age),
            count({names["score", "lu"]}), count_if({high} between 99 and 100 and ldh is null),
            bool_and(in_older = (age > 60))
        from {{scored_cohort}}
    """) == [(True, 0, 9, True)]


def test_the_leaderboard_has_the_metrics_and_ranks_like_with_like(warehouse):
    leaderboard = warehouse.table("marts.model_leaderboard").pl()
    key = ["analysis", "model", "dataset", "outcome", "evaluation", "subgroup"]
    metrics = warehouse.table("marts.metrics").pl().join(leaderboard, on=key, how="semi")
    for name in ("auc", "calibration_slope", "calibration_in_the_large", "oe_ratio", "brier", "ipa"):
        expected = metrics.filter(metric=name).select(*key, "estimate", "ci_lower", "ci_upper").drop_nulls("estimate")
        actual = leaderboard.select(*key, estimate=name, ci_lower=f"{name}_lower", ci_upper=f"{name}_upper")
        assert_frame_equal(actual.drop_nulls("estimate"), expected, check_row_order=False)
    rank = pl.col("auc").round(9).rank("min", descending=True).over([name for name in key if name != "model"])
    assert leaderboard.select(rank.eq_missing(pl.col("auc_rank")).all()).item()
    scores = leaderboard.filter(analysis="complete_cases")
    assert set(scores.filter("is_single_predictor")["model"]) == {"age", "spo2_room_air"}
    assert scores.filter("is_intended_outcome", model="curb65")["outcome"].to_list() == ["death_30d"]


def read_characteristics(ward, columns, condition):
    return ward.fetch_rows(
        f"select {columns} from {{baseline_characteristics}} where analysis = 'check' and {condition} order by all"
    )


def test_standardised_differences_and_summaries_agree_with_r(ward):
    name = "characteristic || if(category in ('all', 'true'), '', category)"
    actual = dict(read_characteristics(ward, f"{name}, standardised_difference", "patient_group = 'treated'"))
    assert len(REFERENCE["differences"]) == 6
    assert {name: actual[name] for name in REFERENCE["differences"]} == pytest.approx(REFERENCE["differences"])
    summary = "n_available, mean, std_dev, median_value, lower_quartile, upper_quartile"
    (crp,) = read_characteristics(ward, summary, "patient_group = 'treated' and characteristic = 'crp'")
    assert crp == pytest.approx(REFERENCE["treated_crp"])


def test_groups_add_up_and_ranges_are_counted_apart(ward):
    assert read_characteristics(
        ward, "distinct grouped_by, patient_group, reference_group, n_patients", "grouped_by <> 'arm'"
    ) == [
        ("cohort", "main", "main", 90),
        ("outcome=died", "0", "0", 60),
        ("outcome=died", "1", "0", 30),
        ("site", "(missing)", "O'B", 10),
        ("site", "A", "O'B", 20),
        ("site", "O'B", "O'B", 60),
    ]
    ldh_condition = "grouped_by = 'cohort' and characteristic = 'ldh'"
    assert read_characteristics(ward, "category, n_available, proportion, median_value", ldh_condition) == [
        ("<100", 90, 0.1, None),
        ("exact values", 81, None, 300),
    ]
    assert not read_characteristics(ward, "category", "characteristic in ('died', 'remark')")
    constant = "patient_group = 'A' and characteristic = 'ldh' and category = 'exact values'"
    ((difference, reason),) = read_characteristics(ward, "standardised_difference, reason", constant)
    assert difference is None and "none that vary" in reason


def test_an_analysts_own_grouping_gives_what_the_mart_does(warehouse):
    arms = "with arms as (select *, arm as patient_group from marts.scored_cohort where in_plasma_benefit)"
    actual = warehouse.sql(f"{arms} from marts.characteristics_by('arms')").pl()
    expected = warehouse.sql("""
        from marts.baseline_characteristics where analysis = 'plasma_benefit' and cohort = 'main' and grouped_by = 'arm'
    """).pl()
    assert actual.height > 10
    assert_frame_equal(actual, expected.select(actual.columns), check_row_order=False)
    reversed_reference = warehouse.sql(f"{arms} from marts.characteristics_by('arms', reference := 'treated')").pl()
    assert reversed_reference["standardised_difference"].sum() == pytest.approx(
        -actual["standardised_difference"].sum()
    )
    with pytest.raises(duckdb.Error, match="no group named plasma"):
        warehouse.sql(f"{arms} from marts.characteristics_by('arms', reference := 'plasma')").fetchall()
