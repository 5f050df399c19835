"""One real build: a synthetic cohort, with the public omics examples beside it where their data are present."""

import re

import numpy as np
import polars as pl
import pytest
import yaml

from tests.omics.omics_studies import query_baselines
from tests.studies import PUBLIC_DATA, ROOT, InlineStudy, query_warehouse, run_wardhouse, write_study

pytestmark = pytest.mark.xdist_group("omics_build")
needs_data = pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason=f"the public data are not in {PUBLIC_DATA}")

STUDY = """
datasets:
  ward:
    synthetic: true
    patients: {file: ward.csv, id: id, variables: {age: age, died: {column: died, type: boolean}}}
    measurements: [{file: labs.csv, id: id, day: day, variables: {crp: {column: crp, unit: mg/L}}}]
    omics: [{file: plasma.csv, assay: plasma, id: id, day: day}]
outcomes:
  died: {variable: died}
analyses:
  search:
    {kind: develop, dataset: ward, outcome: died, predictors: [age], method: logistic, spline_knots: 0,
     bootstraps: 0, repeats: 0, omics: {assays: [plasma], max_features: 1, alone: false}}
  course:
    {kind: biomarker, dataset: ward, outcome: died, repeated: {days: [0, 7]},
     markers: {"5'-AMP": {direction: higher}, crp: {direction: higher}}}
  imputed:
    {kind: validate, dataset: ward, outcome: died, models: [saved], predictors: {"5'-AMP": higher}, imputations: 2}
"""
SAVED_MODEL = """
title: A saved model of a feature
output: logit
intercept: -1
inputs: {"5'-AMP": number}
terms: {"5'-AMP": {linear: "5'-AMP", coefficient: 2}}
"""
N = 150
FAST_SETTINGS = {"develop": {"bootstraps": 0, "repeats": 0}, "biomarker": {"bootstraps": 0}}


@pytest.fixture(scope="module")
def plasma():
    rng = np.random.default_rng(3)
    frame = pl.DataFrame(rng.normal(size=(2 * N, 30)).round(3), ["5'-AMP", "sST-2", *(f"g{i}" for i in range(28))])
    ids, died = [f"p{i:03}" for i in range(N)] * 2, np.tile(rng.random(N) < 0.4, 2)
    frame = frame.with_columns((pl.col("sST-2") + 2 * died).round(3), id=pl.Series(ids), died=died)
    return frame.with_columns(day=np.repeat([0, 7], N), age=np.tile(rng.integers(30, 90, N), 2))


@pytest.fixture(scope="module")
def built(tmp_path_factory, plasma):
    directory, study = tmp_path_factory.mktemp("omics"), yaml.safe_load(STUDY)
    for name in ("nijmegen_olink", "albany_omics", "thair_rnaseq") if PUBLIC_DATA.is_dir() else ():
        text = (ROOT / "examples" / name / "wardhouse.yml").read_text().replace(" data/", f" {PUBLIC_DATA / name}/")
        text = text.replace("people.csv", str(ROOT / "examples" / name / "people.csv"))
        # In one study these are on two assays, the proteins' and the genes'.
        text = re.sub(r" (IL6|TNFRSF11B|LTA):", r" olink.\1:", text).replace("TGFBI", "rnaseq.TGFBI")
        example = yaml.safe_load(text)
        for analysis in example["analyses"].values():
            analysis |= FAST_SETTINGS.get(analysis["kind"], {})
        for section in study:
            study[section] |= example[section]
    (directory / "library").mkdir()
    (directory / "library" / "saved.yml").write_text(SAVED_MODEL)
    write_study(
        directory,
        yaml.safe_dump(study),
        ward_csv=plasma.select("id", "age", "died").head(N).write_csv(),
        labs_csv=plasma.select("id", "day", crp=pl.col("g0") + 50).write_csv(),
        plasma_csv=plasma.drop("age")[5:].write_csv(),
    )
    run_wardhouse("build", directory)
    return directory


def query_aucs(directory, analysis):
    query = f"""
        select model, round(estimate, 3) from marts.metrics
        where analysis = '{analysis}' and metric = 'auc' and subgroup = 'all' and estimate is not null
    """
    return dict(query_warehouse(directory, query))


def test_a_chosen_feature_is_scored_in_sql_and_by_the_published_function(built, plasma):
    rows = query_warehouse(
        built,
        """
        select risk, models.search_plus_plasma_risk(sample_values[list_index], age := baseline.value), reason
        from marts.predictions as predictions
        inner join core.baseline on predictions.patient_id = baseline.patient_id and variable = 'age'
        left join core.omics_samples as samples on predictions.patient_id = samples.patient_id and is_baseline
        left join core.omics_features as features on features.assay = 'plasma' and 'SST2' in names
        where model = 'search_plus_plasma'
        order by predictions.patient_id
        """,
    )
    assert rows[:5] == [(None, None, "missing: sST-2")] * 5
    risks, function_risks = np.array([row[:2] for row in rows[5:]]).T
    np.testing.assert_allclose(risks, function_risks, rtol=1e-5)
    died = plasma["died"].to_numpy()[5:N]
    assert (
        query_aucs(built, "search")["search_plus_plasma"] == round(np.mean(risks[died, None] > risks[~died]), 3) > 0.85
    )


def test_a_library_model_reads_a_feature_and_imputes_it_for_the_metrics_alone(built, plasma):
    scores = query_warehouse(built, "select score from marts.predictions where model = 'saved' order by patient_id")
    assert [score for (score,) in scores] == pytest.approx([None] * 5 + list(2 * plasma["5'-AMP"][5:N] - 1))
    count_query = "select distinct n_patients from marts.metrics where analysis = 'imputed' and metric = 'auc'"
    assert query_warehouse(built, count_query) == [(N,)]


def test_markers_get_predictions_and_every_sample(built):
    score_query = "select model, count(score) from marts.predictions where analysis = 'course' group by 1"
    assert dict(query_warehouse(built, score_query)) == {"5'-AMP": N - 5, "crp": N}
    trajectory_query = "select distinct model, n_samples from marts.auxiliary_coefficients where analysis = 'course'"
    assert dict(query_warehouse(built, trajectory_query)) == {"5'-AMP": 2 * N - 5, "crp": 2 * N}


def test_omics_files_have_checksums(built):
    assert "plasma.csv" in query_warehouse(built, "select input_checksums from audit.builds")[0][0]


@needs_data
def test_the_examples_give_the_aucs_computed_from_their_files(built):
    assert query_aucs(built, "nijmegen_markers")["olink.IL6"] == 0.875
    assert query_aucs(built, "albany_genes")["CD177"] == 0.797
    # From plain counts per million; adding half a count moves the ranks a little.
    expected = {"IFI27": 0.921, "HK3": 0.908, "CD177": 0.843, "HLA-DPB1": 1 - 0.179}
    assert query_aucs(built, "thair_genes") == pytest.approx(expected, abs=0.003)
    sizes = "select assay, count(*) from core.omics_features where dataset = 'albany' group by 1"
    assert dict(query_warehouse(built, sizes)) == {"proteomics": 517, "metabolomics": 155, "rnaseq": 19472}


@needs_data
def test_nijmegens_first_plate_is_reported_as_confounded(built):
    [(finding,)] = query_warehouse(built, "select finding from marts.findings where topic = 'batch'")
    assert "20 of 39 patients in 'COVILINK_INF-plt1' had it, against 17 of 104 elsewhere" in finding


@needs_data
def test_real_long_exports_load(tmp_path):
    olink, [cfx] = PUBLIC_DATA / "format_olink_long", (PUBLIC_DATA / "format_cfx").glob("*.csv")
    study = f"""
    datasets:
      dialysis:
        patients: {{file: &sheet "{olink}/serum_sample_level.csv", id: Individual_ID, variables: {{sex: Sex}}}}
        omics:
          - file: "{olink}/serum_npx_level.csv"
            assay: olink
            layout: olink
            repeats: first
            samples: {{file: *sheet, sample: SampleID, id: Individual_ID, batch: Plate_ID}}
      plants:
        patients: {{file: plants.csv, id: id}}
        omics: [{{file: "{cfx}", assay: qpcr, layout: cfx, reference_genes: reference.gene}}]
    """
    ids = [f"{kind}.condition {i}" for kind in ("control", "test") for i in (1, 2, 3)]
    loaded = InlineStudy(write_study(tmp_path, study, plants_csv="\n".join(["id", *ids])))
    loaded.run_check("chk_omics")
    found = query_baselines(loaded)
    assert (len(found), len(found["PRCP"]), found["PRCP"]["CV21"]) == (436 + 2, 57, 2.20938)
    means = pl.read_csv(cfx).filter(Sample=ids[0]).group_by("Target").agg(pl.col("Cq").mean())
    cq = dict(means.iter_rows())
    assert found["gene.of.interest.1"][ids[0]] == pytest.approx(cq["reference.gene"] - cq["gene.of.interest.1"])
