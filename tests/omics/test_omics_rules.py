import numpy as np
import pytest

from ingest.errors import InputError
from tests.omics.omics_studies import build_omics_study, query_baselines

REPEATED = "id,A,B\nb,1,5\n007,9,9\nb,2,\nb,6,7\n"


@pytest.mark.parametrize(("rule", "a", "b"), [("first", 1, 5), ("last", 6, 7), ("mean", 3, 6)])
def test_repeats_follow_the_declared_rule(tmp_path, rule, a, b):
    study = build_omics_study(tmp_path, f"id: id, repeats: {rule}", REPEATED)
    assert query_baselines(study) == {"A": {"b": a, "007": 9}, "B": {"b": b, "007": 9}}
    assert study.fetch_rows("select source_row from {omics_runs} where n_repeats = 3 order by 1") == [(2,), (4,), (5,)]


@pytest.mark.parametrize(
    ("keys", "content", "message"),
    [
        ("id: id", REPEATED, "m.csv, row 2, sample 'b': its patient has another sample.*'repeats:'"),
        ("id: id", "id,A\nb,1\n7,2\n", "row 3, sample '7' belongs to no patient, like 1 of 2"),
        ("id: id, unknown_patients: ignore", "id,A\n7,2\n", "no sample belongs to a patient"),
        ("id: id, day: D", "id,D,A\nb,,1\n", "has no time"),
        ("id: id, timepoint: V, baseline: V0", "id,V,A\nb,V1,1\n", "baseline time point 'V0'. There are: V1"),
        ("layout: cfx, reference_genes: R", "Sample,Target,Cq\nb,R,20\nb,G,NaN\n", "no well of G.*'non_detects:'"),
    ],
)
def test_the_build_stops_where_a_rule_is_needed(tmp_path, keys, content, message):
    with pytest.raises(InputError, match=message):
        build_omics_study(tmp_path, keys, content)


def test_unmatched_samples_are_reported_and_their_values_are_not_published(tmp_path):
    study = build_omics_study(tmp_path, "id: id, unknown_patients: ignore", "id,A\ncontrol,99\nb,1\n")
    assert study.fetch_rows("select sample_values from {omics_features}") == [([1],)]
    assert study.fetch_rows("select sample_id, source_row from {omics_runs} where status = 'unmatched'") == [
        ("control", 2)
    ]


def test_the_baseline_is_the_closest_sample_in_the_window_and_before_death(tmp_path):
    times = {
        "tie": ["02 10:00", "02 14:00", "09 12:00"],
        "edge": ["03 12:00"],
        "late": ["03 12:01"],
        "dead": ["02 15:00", "01 20:00"],
    }
    rows = [(patient_id, f"2020-03-{time}") for patient_id, listed in times.items() for time in listed]
    study = build_omics_study(
        tmp_path,
        "sample: s, samples: {file: s.csv, sample: s, id: id, time: t}",
        "s,A\n" + "".join(f"s{i},{i}\n" for i in reversed(range(len(rows)))),
        s_csv="s,id,t\n" + "".join(f"s{i},{patient_id},{time}\n" for i, (patient_id, time) in enumerate(rows)),
        patients="id,died,in\n" + "".join(f"{patient_id},0,2020-03-02 12:00\n" for patient_id in times),
        patient_keys=", index_time: in",
        rest="    events: [{file: e.csv, id: id, time: t, name: death}]",
        e_csv="id,t\ndead,2020-03-02 14:00\n",
    )
    assert query_baselines(study) == {"A": {"tie": 0, "edge": 3, "dead": 6}}
    assert study.fetch_rows("select count(*) from {omics_samples}") == [(7,)]


def test_counts_become_log_counts_per_million(tmp_path):
    counts = np.random.default_rng(2).poisson(3, (30, 2)) * [1, 50]
    rows = "".join(f"g{i},{one},{other},0\n" for i, (one, other) in enumerate(counts))
    found = query_baselines(
        build_omics_study(
            tmp_path, "layout: samples_in_columns, values: counts", f"gene,007,b,c\n{rows}__no_feature,500,9,0\n"
        )
    )
    expected = np.log2((counts + 0.5) / (counts.sum(axis=0) + 1) * 1e6)
    np.testing.assert_allclose(
        [[found[f"g{i}"][patient_id] for patient_id in ("007", "b")] for i in range(30)], expected, rtol=1e-6
    )
    assert (len(found), found["g0"].keys()) == (30, {"007", "b"})


@pytest.mark.parametrize(("keys", "used"), [("", ["b"]), (", min_library_size: 50", ["007", "b"])])
def test_a_library_with_almost_no_reads_fails_and_is_counted(tmp_path, keys, used):
    study = build_omics_study(tmp_path, f"id: id, values: counts{keys}", "id,A,B\n007,20,40\nb,400000,500000\nc,5,1\n")
    assert sorted(query_baselines(study)["A"]) == used
    failed = study.fetch_rows("select distinct reason from {omics_runs} where status = 'failed_qc'")
    assert failed == [("too few reads",)]
    [(note,)] = study.fetch_rows("select note from {int_omics_notes} union all select note from raw.notes")
    assert f"{3 - len(used)} are dropped by quality control, for too few reads" in note


def test_time_points_of_one_day_need_a_declared_baseline(tmp_path):
    content = "id,D,V,A\nb,0,pre,1\nb,0,post,2\n"
    with pytest.raises(InputError, match=r"time points 'post' and 'pre' have the same time.*'baseline:'"):
        build_omics_study(tmp_path, "id: id, day: D, timepoint: V", content)
    assert query_baselines(build_omics_study(tmp_path, "id: id, day: D, timepoint: V, baseline: pre", content)) == {
        "A": {"b": 1}
    }


@pytest.mark.parametrize(("rule", "expected"), [("first", 2), ("last", 4)])
def test_one_repeated_feature_of_a_long_table_loses_no_other(tmp_path, rule, expected):
    keys = f"layout: long, id: i, feature: f, value: x, repeats: {rule}"
    found = query_baselines(build_omics_study(tmp_path, keys, "i,f,x\nb,A,1\nb,B,2\nb,C,3\nb,B,4\n"))
    assert found == {"A": {"b": 1}, "B": {"b": expected}, "C": {"b": 3}}


WELLS = """\
Content,Sample,Target,Cq
Std,007,G,10
Unkn,007,G,25
Unkn,007,G,26
Unkn,007,G,Undetermined
Unkn,007,R1,20
Unkn,007,R2,22
Unkn,b,G,NaN
Unkn,b,G,999
Unkn,b,R1,20
Unkn,b,R1,21
Unkn,b,R2,21.5
Unkn,c,G,30
Unkn,c,R1,20
Unkn,c,R2,
NTC,,G,35
"""


@pytest.mark.parametrize(("rule", "undetected"), [(40, -19), ("missing", None)])
def test_cq_becomes_minus_delta_cq(tmp_path, rule, undetected):
    study = build_omics_study(tmp_path, f"layout: cfx, reference_genes: [R1, R2], non_detects: {rule}", WELLS)
    assert query_baselines(study) == {"G": {"007": -4.5, "b": undetected, "c": None}}
    controls, replicates = sorted(
        note for (note,) in study.fetch_rows("select note from {int_omics_notes} union all select note from raw.notes")
    )[::-1]
    assert "2 rows are not read, for their Content: Std, NTC" in controls
    assert "In 1 of 9 reactions of lab, the replicate wells disagree" in replicates


def build_naming_study(directory, analysis):
    rest = f"""\
      - {{file: other.csv, assay: rna, id: id}}
outcomes:
  died: {{variable: died}}
analyses:
  check:
    kind: validate
    dataset: ward
    outcome: died
    missing: complete_case
    {analysis}
"""
    matrix = "id,IL6,OPG,CRP,5'-AMP,KRTAP1-1,KRTAP11\n007,1,2.1,3,4,5,6\nb,7,8,9,10,11,12\n"
    return build_omics_study(directory, "id: id", matrix, other_csv="id,IL-6,HLA.DPB1\n007,20,21\n", rest=rest)


def test_features_are_found_by_name_alias_and_assay(tmp_path):
    expected = {"TNFRSF11B": 2.1, "lab.IL-6": 1, "rna.IL6": 20, "HLADPB1": 21, "lab.CRP": 3, "5'-AMP": 4, "KRTAP11": 6}
    listed = ", ".join(f'"{name}": higher' for name in expected)
    study = build_naming_study(tmp_path, f"predictors: {{{listed}}}\n    where: '\"KRTAP1-1\" < 6'")
    columns = ", ".join(f'"{name}"' for name in expected)
    assert study.fetch_rows(f"select {columns} from {{int_cohort_values}}") == [tuple(expected.values())]
    assert study.fetch_rows("select assay from {omics_features} where 'IL-6' in names order by 1") == [
        ("lab",),
        ("rna",),
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("OPGG", "line 15, analyses.check.predictors.OPGG: there is no variable or feature 'OPGG'. Did you mean 'OPG'"),
        ("agee", "Did you mean 'age'"),
        ("IL6", "could be more than one feature; write lab.IL6 or rna.IL-6"),
        ("CRP", "write lab.CRP for the feature 'CRP'; 'crp' is a clinical variable"),
    ],
)
def test_an_ambiguous_name_is_never_guessed(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        build_naming_study(tmp_path, f"predictors: {{{name}: higher}}")
