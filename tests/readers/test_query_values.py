"""Each ready query's values on the demo, against a computation from the patient-level tables."""

import csv

import duckdb
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from polars import col
from pytest import approx
from scipy import stats
from scipy.special import logit

from wardhouse.query import load_ready_queries, open_warehouse

QUERIES = load_ready_queries()


@pytest.fixture(scope="module")
def warehouse(demo):
    with open_warehouse(demo) as connection:
        yield connection


@pytest.fixture(scope="module")
def patients(warehouse):
    return warehouse.sql("from marts.scored_cohort").pl()


@pytest.fixture(scope="module")
def admissions(patients):
    """The cohort of `complete_cases`, which imputes nothing. Its two single predictors have columns like a model's."""
    return patients.filter("eligible_complete_cases").with_columns(
        score_age="age", score_spo2_room_air=-col("spo2_room_air"), score_carr_final="score_complete_cases_carr_final"
    )


def read_query(warehouse, name, **filters):
    return warehouse.sql(QUERIES[name]).pl().filter(True, **filters)


def read_row(warehouse, name, **filters):
    (row,) = read_query(warehouse, name, **filters).to_dicts()
    return row


def compute_auc(patients, score, outcome):
    scores, outcomes = patients.select(score, outcome).drop_nulls().to_numpy().T
    events, non_events = scores[outcomes == 1].round(9), scores[outcomes == 0].round(9)
    return stats.mannwhitneyu(events, non_events).statistic / len(events) / len(non_events)


def compute_accuracy(is_positive, outcomes):
    is_positive, is_event = is_positive.to_numpy(), outcomes.to_numpy() == 1
    return {
        "sensitivity": is_positive[is_event].mean(),
        "specificity": 1 - is_positive[~is_event].mean(),
        "ppv": is_event[is_positive].mean(),
        "npv": 1 - is_event[~is_positive].mean(),
    }


def compute_standardised_difference(values, reference):
    return (values.mean() - reference.mean()) / np.sqrt((values.var() + reference.var()) / 2)


def test_every_ready_query_has_a_test_of_its_values():
    assert [query for query in QUERIES if not any(name.startswith(f"test_{query}_") for name in globals())] == []


def test_alerts_has_a_column_for_each_metric_and_no_subgroup():
    values = {"events_caught": 0.8, "lead_time_hours": 9.0, "alerts_per_100_patient_days": 40.0}
    values["number_needed_to_evaluate"] = 12.0
    labels = dict.fromkeys(("analysis", "dataset", "outcome", "model", "evaluation", "is_synthetic"), "a")
    rows = [
        {**labels, "subgroup": subgroup, "cutoff": 5, "metric": metric, "estimate": value}
        for subgroup in ("all", "hours_from_index=4", "cohort=b, hours_from_index=4")
        for metric, value in values.items()
    ]
    with duckdb.connect() as connection:
        connection.execute("create schema marts")
        connection.from_arrow(pl.DataFrame(rows).to_arrow()).create("marts.alert_metrics")
        assert read_query(connection, "alerts").select(list(values)).to_dicts() == [values]


def test_against_best_predictor_compares_on_the_same_patients(warehouse, admissions):
    row = read_row(warehouse, "against_best_predictor", analysis="complete_cases", outcome="death_30d", model="curb65")
    scored = admissions.drop_nulls("score_curb65")
    auc, age, spo2 = (
        compute_auc(scored, f"score_{name}", "outcome_death_30d") for name in ("curb65", "age", "spo2_room_air")
    )
    assert age > spo2 and row["best_predictor"] == "age"
    assert (row["auc"], row["comparator_auc"], row["difference"]) == approx((auc, age, auc - age))
    assert row["ci_lower"] < row["difference"] < row["ci_upper"] < 0 and row["p_value"] < 0.05


def test_baseline_table_has_quartiles_counts_and_standardised_differences(warehouse, admissions):
    group = {"analysis": "complete_cases", "grouped_by": "outcome=death_30d", "patient_group": "1"}
    died, survived = (admissions.filter(outcome_death_30d=value) for value in (1, 0))
    age = read_row(warehouse, "baseline_table", **group, characteristic="age")
    assert age["n_or_median_iqr"] == "{:g} ({:g} to {:g})".format(*np.quantile(died["age"], [0.5, 0.25, 0.75]))
    assert age["standardised_difference"] == round(compute_standardised_difference(died["age"], survived["age"]), 2)
    diabetes = read_row(warehouse, "baseline_table", **group, characteristic="diabetes")
    assert diabetes["n_or_median_iqr"] == f"{died['diabetes'].sum()} ({died['diabetes'].mean():.1%})"
    assert (diabetes["n_patients"], diabetes["n_available"]) == (died.height, died["diabetes"].count())


@pytest.mark.parametrize(
    ("column", "group"), [("two_way_group", "B"), ("two_way_group", "NB"), ("benefit_group", "B2")]
)
def test_benefit_by_group_has_the_odds_ratio_of_the_two_by_two_table(warehouse, patients, column, group):
    key = {"cohort": "main", "evaluation": "apparent", "outcome": "dead_day_14", "benefit_group": group}
    row = read_row(warehouse, "benefit_by_group", **key)
    members = patients.filter("in_plasma_benefit", col(f"{column}_plasma_benefit") == group)
    treated, control = (members.filter(arm=arm)["outcome_dead_day_14"].drop_nulls() for arm in ("treated", "control"))
    assert (row["n_treated"], row["n_control"]) == (len(treated), len(control))
    assert np.log(row["odds_ratio"]) == approx(logit(treated.mean()) - logit(control.mean()), abs=1e-6)


def test_benefit_candidates_are_ratios_of_held_out_odds_ratios(warehouse):
    rows = read_query(warehouse, "benefit_candidates")
    assert "apparent" not in rows["evaluation"] and not rows.select("evaluation", "model").is_duplicated().any()
    best = rows.filter(col("model").str.starts_with("index_"), evaluation="split_sample")
    assert best["is_selected"].to_list() == [True] + [False] * (best.height - 1)
    key = {"evaluation": "leave_one_trial_out"}
    effects = read_query(warehouse, "benefit_by_group", **key, cohort="main", outcome="who_day_14")
    odds_ratios = dict(effects.select("benefit_group", "odds_ratio").rows())
    ratio = rows.filter(**key, model="plasma_benefit")["ratio_b_to_nb"].item()
    assert ratio == approx(odds_ratios["B"] / odds_ratios["NB"])


def test_benefit_index_weights_reproduce_each_patients_index_and_group(warehouse, patients):
    rows = read_query(warehouse, "benefit_index_weights", model="basic")
    terms = {
        "intercept": pl.lit(1),
        "who_score": col("who_score"),
        "who_score & age >= 67": col("who_score") * (col("age") >= 67),
        "cardiovascular_disease": col("cardiovascular_disease"),
        "diabetes & chronic_lung_disease": col("diabetes") & col("chronic_lung_disease"),
    }
    index = sum(weight * terms[term].cast(pl.Float64) for term, weight in rows.select("term", "weight").rows())
    trial = patients.filter("eligible_plasma_benefit").with_columns(index=index.round(9)).drop_nulls("index")
    assert trial.height > 2000
    assert trial["index"].to_numpy() == approx(trial["benefit_index_plasma_benefit_basic"].to_numpy())
    groups = np.array(["B3", "B2", "B1"])[np.digitize(trial["index"], rows.select("b2_from", "b1_from").row(0))]
    assert groups.tolist() == trial["benefit_group_plasma_benefit_basic"].to_list()


def test_best_models_are_the_five_with_the_highest_auc(warehouse, admissions):
    aucs = {
        name: compute_auc(admissions, f"score_{name}", "outcome_death_30d")
        for name in ("curb65", "age", "spo2_room_air")
    }
    expected = sorted(aucs, key=aucs.get, reverse=True)
    rows = read_query(warehouse, "best_models", analysis="complete_cases", outcome="death_30d")
    assert rows.select("auc_rank", "model").rows() == list(enumerate(expected, 1))
    assert rows["auc"].to_list() == approx([aucs[name] for name in expected])
    key = {"analysis": "published_scores", "outcome": "death_30d", "evaluation": "external"}
    metrics = warehouse.sql("from marts.metrics where metric = 'auc' and subgroup = 'all'").pl().filter(**key)
    highest = metrics["estimate"].drop_nulls().sort(descending=True)[:5]
    assert read_query(warehouse, "best_models", **key)["auc"].to_list() == highest.to_list()


def test_cutoffs_count_a_score_at_the_cutoff_as_positive(warehouse, admissions):
    row = read_row(warehouse, "cutoffs", analysis="complete_cases", outcome="death_30d", model="curb65", cutoff=2)
    scored = admissions.drop_nulls("score_curb65")
    expected = compute_accuracy(scored["score_curb65"] >= 2, scored["outcome_death_30d"])
    assert {name: row[name] for name in expected} == approx(expected)


def test_developed_performance_has_the_metrics_of_the_stored_risks(warehouse, patients):
    rows = read_query(warehouse, "developed_performance")
    assert set(rows["analysis"]) == {"positive_test", "severity", "mortality"}
    row = read_row(warehouse, "developed_performance", model="positive_test", evaluation="holdout")
    held_out = patients.filter("eligible_positive_test_south_coast")
    risks, outcomes = held_out.select("risk_positive_test", "outcome_pcr_positive").to_numpy().T
    assert (row["n_patients"], row["n_events"]) == (len(outcomes), outcomes.sum())
    assert row["auc"] == approx(compute_auc(held_out, "risk_positive_test", "outcome_pcr_positive"))
    assert row["ipa"] == approx(1 - np.mean((risks - outcomes) ** 2) / outcomes.var())


def test_differing_features_are_the_twenty_smallest_p_values(warehouse):
    levels = warehouse.sql("""
        select feature, list(level) filter (value = 1 and is_known), list(level) filter (value = 0 and is_known)
        from (
            select dataset, patient_id, feature, sample_values[list_index]::double as level,
                level is not null as is_known
            from core.omics_features join core.omics_samples using (dataset, assay, panel)
            where assay = 'olink' and is_baseline
        ) join core.outcomes using (dataset, patient_id)
        where outcome = 'severe_course'
        group by feature
        having avg(is_known::integer) >= 0.8  -- the analysis sets max_missing: 0.2
    """).fetchall()
    p_values = np.array([stats.ttest_ind(*groups, equal_var=False).pvalue for _, *groups in levels])
    order = np.argsort(p_values)[:20]
    rows = read_query(warehouse, "differing_features", analysis="severity", source="olink")
    assert rows["characteristic"].to_list() == [levels[index][0] for index in order]
    assert rows["mean_in_events"].to_list() == approx([np.mean(levels[index][1]) for index in order])
    assert rows["p_value"].to_numpy() == approx(p_values[order], rel=1e-4)
    assert rows["q_value"].to_numpy() == approx(stats.false_discovery_control(p_values)[order], rel=1e-4)


def test_findings_quote_the_auc_and_the_patient_count(warehouse, admissions):
    finding = read_row(warehouse, "findings", analysis="complete_cases", topic="death_30d")["finding"]
    assert f"curb65 (AUC {compute_auc(admissions, 'score_curb65', 'outcome_death_30d'):.2f}," in finding
    assert f"n = {admissions['score_curb65'].count()})" in finding
    assert read_query(warehouse, "findings", analysis="positive_test")["topic"][0] == "headline"


def test_highest_risks_are_the_first_ten_by_risk(warehouse, admissions):
    expected = admissions.drop_nulls("risk_xie").sort("risk_xie", "patient_id", descending=[True, False]).head(10)
    rows = read_query(warehouse, "highest_risks", analysis="complete_cases", model="xie")
    assert rows.select("patient_id", "risk").rows() == expected.select("patient_id", "risk_xie").rows()


def test_marker_accuracy_is_that_of_the_declared_cutoff(warehouse, patients):
    rows = read_query(warehouse, "marker_accuracy", marker="IFI27", outcome="adverse_28d")
    cohort = patients.filter("in_gene_expression")
    expected = compute_accuracy(cohort["IFI27"] >= -3, cohort["outcome_adverse_28d"])
    estimates = dict(rows.select("metric", "estimate").rows())
    assert set(rows["cutoff"]) == {-3} and {name: estimates[name] for name in expected} == approx(expected)
    assert set(read_query(warehouse, "marker_accuracy")["analysis"]) == {"gene_expression"}


def test_marker_added_value_compares_the_models_with_and_without_the_marker(warehouse, patients):
    """The analysis pools imputed sets. The stored risks are of complete cases, so they agree only roughly."""
    rows = read_query(warehouse, "marker_added_value", marker="IFI27", outcome="adverse_28d", evaluation="apparent")
    estimates = dict(rows.select("metric", "estimate").rows())
    aucs = dict(
        warehouse.sql("""
            select model, estimate from marts.metrics
            where analysis = 'gene_expression' and metric = 'auc' and evaluation = 'apparent' and subgroup = 'all'
        """).fetchall()
    )
    for metric, model in (("auc_without", "clinical"), ("auc_with", "clinical_plus_IFI27")):
        assert estimates[metric] == approx(aucs[model], abs=1e-3)
        complete_auc = compute_auc(patients, f"risk_gene_expression_{model}", "outcome_adverse_28d")
        assert estimates[metric] == approx(complete_auc, abs=0.03)
    assert estimates["auc_gain"] == approx(estimates["auc_with"] - estimates["auc_without"])
    assert estimates["nri"] == approx(estimates["nri_events"] + estimates["nri_non_events"])


def test_missing_values_count_the_patients_with_no_baseline_row(warehouse, patients):
    patient_count = patients.filter(dataset="admissions").height
    known = warehouse.sql("select variable, count(*) from core.baseline where dataset = 'admissions' group by all")
    expected = {variable: patient_count - count for variable, count in known.fetchall() if count < patient_count}
    rows = read_query(warehouse, "missing_values", dataset="admissions")
    assert dict(rows.select("variable", "n_missing").rows()) == expected
    assert rows["percent_missing"].to_list() == [
        round(100 * count / patient_count, 1) for count in sorted(expected.values(), reverse=True)
    ]


def test_model_coefficients_reproduce_each_patients_risk(warehouse, patients):
    rows = read_query(warehouse, "model_coefficients", model="mortality")
    assert rows["term"][0] == "intercept" and 0.0 not in rows["log_odds"]
    log_odds = sum(
        estimate * (pl.lit(1) if term in ("intercept", "prevalence_offset") else col(term))
        for term, estimate in rows.select("term", "log_odds").rows()
    )
    expected, risks = patients.filter("in_mortality").select(log_odds, "risk_mortality").drop_nulls().to_numpy().T
    assert len(risks) > 1000 and logit(risks) == approx(expected)


def test_model_validation_formats_the_auc_and_the_calibration(warehouse, admissions):
    row = read_row(warehouse, "model_validation", analysis="complete_cases", model="xie")
    risks, outcomes = admissions.select("risk_xie", "outcome_death_in_hospital").drop_nulls().to_numpy().T
    slope = sm.GLM(outcomes, sm.add_constant(logit(risks)), sm.families.Binomial()).fit().params[1]
    (intercept,) = sm.GLM(outcomes, np.ones(len(risks)), sm.families.Binomial(), offset=logit(risks)).fit().params
    assert (row["outcome"], row["n_patients"], row["n_events"]) == ("death_in_hospital", len(risks), outcomes.sum())
    assert row["auc_with_ci"].startswith(f"{compute_auc(admissions, 'risk_xie', 'outcome_death_in_hospital'):.2f} (")
    assert row["slope"].startswith(f"{slope:.2f} (") and row["in_the_large"].startswith(f"{intercept:.2f} (")


def test_net_benefit_weighs_false_positives_by_the_thresholds_odds(warehouse, admissions):
    rows = read_query(warehouse, "net_benefit", analysis="complete_cases", model="xie", calibration="original")
    risks, outcomes = admissions.select("risk_xie", "outcome_death_in_hospital").drop_nulls().to_numpy().T
    assert rows["threshold"].to_list() == approx([0.1, 0.2, 0.3])
    for threshold, net_benefit, gain in rows.select("threshold", "net_benefit", "gain_over_treat_all").rows():
        utilities = np.where(outcomes == 1, 1, -threshold / (1 - threshold))
        expected = np.mean(utilities * (risks >= threshold))
        assert (net_benefit, gain) == approx((expected, expected - utilities.mean()))


def test_omics_added_value_compares_the_patients_whom_both_models_score(warehouse, patients):
    rows = read_query(warehouse, "omics_added_value", model="mortality_plus_olink")
    assert set(rows["comparator"]) == {"mortality"}
    assert rows["gain"].to_list() == approx((rows["auc"] - rows["comparator_auc"]).to_list())
    both_sides = rows.filter(col("evaluation").is_in(["apparent", "split_sample"]), subgroup="all")
    assert both_sides["n_patients"].sum() == patients.filter("in_mortality")["risk_mortality_plus_olink"].count()
    key = {"model": "mortality_plus_olink", "evaluation": "split_sample"}
    expected = read_row(warehouse, "developed_performance", **key)["auc"]
    assert both_sides.filter(**key)["auc"].item() == approx(expected)


def test_own_groups_split_the_first_dataset_at_seventy(warehouse, patients):
    cohort = patients.filter(dataset="admissions")
    older, younger = cohort.filter(col("age") >= 70), cohort.filter(col("age") < 70)
    row = read_row(warehouse, "own_groups", characteristic="heart_rate", patient_group="younger")
    rates = younger["heart_rate"]
    assert (row["reference_group"], row["n_available"], row["median_value"]) == ("older", rates.count(), rates.median())
    assert row["standardised_difference"] == approx(compute_standardised_difference(rates, older["heart_rate"]))
    row = read_row(warehouse, "own_groups", characteristic="diabetes", patient_group="older")
    assert row["proportion"] == approx(older["diabetes"].mean())


def test_patient_flow_applies_the_rules_in_order(warehouse, patients):
    cohort = patients.filter(dataset="admissions")
    rules = [col("age") >= 18, ~col("transferred_in"), ~col("hospital_acquired")]
    remaining = [cohort.filter(True, *rules[:step]).height for step in range(4)]
    rows = read_query(warehouse, "patient_flow", analysis="complete_cases")
    assert rows["n_remaining"][:4].to_list() == remaining
    assert rows["n_excluded"][1:4].to_list() == (-np.diff(remaining)).tolist()
    unscored = rows.filter(model="curb65")["n_excluded"].sum()
    assert unscored == cohort.filter(*rules)["score_curb65"].null_count() > 0


def test_performance_by_subgroup_has_each_sites_auc(warehouse, patients):
    key = {"model": "IFI27", "outcome": "adverse_28d", "metric": "auc"}
    for (site,), members in patients.filter("in_gene_expression").group_by("site"):
        row = read_row(warehouse, "performance_by_subgroup", **key, subgroup=f"site={site}")
        assert row["estimate"] == approx(compute_auc(members, "IFI27", "outcome_adverse_28d"))
        assert (row["n_patients"], row["n_events"]) == (members.height, members["outcome_adverse_28d"].sum())


def test_rejected_values_point_to_their_cells_in_the_file(warehouse, demo):
    with (demo / "admissions_labs.csv").open(encoding="utf-8", newline="") as file:
        records = list(csv.DictReader(file))
    expected = [row for row, record in enumerate(records, start=2) if record["Result"] == "haemolysed"]
    rows = read_query(warehouse, "rejected_values", file_name="admissions_labs.csv", source_column="Result")
    assert expected and rows["source_row"].to_list() == expected and set(rows["value"]) == {"haemolysed"}
    assert all(patient in records[row - 2].values() for row, patient in rows.select("source_row", "patient_id").rows())


def test_unusable_models_name_inputs_that_no_patient_has(warehouse):
    rows = read_query(warehouse, "unusable_models", dataset="admissions")
    recorded = warehouse.sql("select distinct variable from core.baseline where dataset = 'admissions'").pl()
    assert set(", ".join(rows["absent_inputs"].drop_nulls()).split(", ")).isdisjoint(recorded["variable"])
    assert rows.filter(model_lacks="weights")["model"].to_list() == ["guo", "huang"]
    unscored = warehouse.sql("""
        select model from marts.predictions where analysis = 'published_scores' group by all having count(score) = 0
    """).pl()
    window_models = {"apache2", "oasis", "saps2", "sofa_24h"}  # `models: all` lists them only with prediction times
    expected = set(unscored["model"]) - {"guo", "huang"} | window_models
    assert set(rows.filter(col("model_lacks").is_null())["model"]) == expected


def test_what_changed_lists_the_largest_change_first(warehouse):
    """The demo has one build, so these changes are made up. A change in the patient count alone is left out."""
    columns = warehouse.sql("from audit.metric_changes limit 0").to_arrow_table()
    with duckdb.connect() as connection:
        connection.execute("create schema audit")
        connection.from_arrow(columns).create("audit.metric_changes")
        connection.execute("""
            insert into audit.metric_changes (model, previous_estimate, estimate, difference) values
            ('rose', 0.5, 0.625, 0.125), ('resized', 0.5, 0.5, 0),
            ('fell', 0.75, 0.5, -0.25), ('added', null, 0.5, null)
        """)
        rows = read_query(connection, "what_changed")
    assert rows.select("model", "difference").rows() == [("added", None), ("fell", -0.25), ("rose", 0.125)]
