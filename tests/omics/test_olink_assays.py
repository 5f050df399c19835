import pytest

from ingest.errors import InputError
from tests.omics.omics_studies import build_omics_study, query_baselines, read_matrix

LONG = """\
SampleID,OlinkID,Assay,NPX,Normalization,AssayQC,SampleQC
b,OID1,GBP1,1,Intensity,PASS,PASS
b,OID2,GBP1,2,Intensity,WARN,PASS
b,OID3,KNG1,0,EXCLUDED,NA,NA
b,OID4,IL6,7,Intensity,NA,NA
c,OID2,GBP1,4,Intensity,WARN,PASS
c,OID1,GBP1,3,Intensity,PASS,PASS
c,OID3,KNG1,,EXCLUDED,EXCLUDED,EXCLUDED
"""
WIDE = """\
Panel,P,P,P
Assay,GBP1,GBP1,Plate ID
OlinkID,OID1,OID2,
b,1,2,one
c,3,4,two
Mean,2,3,
Plate_LOD,1.5,0,one
Plate_LOD,0,4.5,two
"""
ANALYSIS = """\
outcomes: {{died: {{variable: died}}}}
analyses: {{check: {{kind: validate, dataset: ward, outcome: died, missing: complete_case, predictors: {{{}}}}}}}
"""


def test_each_assay_of_a_protein_is_a_feature_and_an_excluded_one_flags_no_sample(tmp_path):
    rest = ANALYSIS.format("OID1: higher, GBP1_OID2: higher")
    study = build_omics_study(tmp_path, "layout: olink, qc_warnings: drop", LONG, rest=rest)
    values = study.fetch_rows('select "OID1", "GBP1_OID2" from {int_cohort_values} where "OID1" is not null order by 1')
    assert values == [(1, 2), (3, 4)]
    assert query_baselines(study)["KNG1"] == {"b": None, "c": None}
    assert study.fetch_rows("select count(*) from {omics_features} where 'GBP1' in names") == [(2,)]
    notes = " ".join(
        note for (note,) in study.fetch_rows("select note from {int_omics_notes} union all select note from raw.notes")
    )
    assert "whose values are missing: KNG1." in notes
    assert "kept despite a QC warning: GBP1." in notes
    with pytest.raises(InputError, match="write GBP1_OID1 or GBP1_OID2"):
        build_omics_study(tmp_path, "layout: olink", LONG, rest=ANALYSIS.format("GBP1: higher"))


@pytest.mark.parametrize(("excluded", "kept"), [("GBP1", []), ("OID2", ["GBP1_OID1"])])
def test_an_assay_is_excluded_by_its_protein_or_its_olink_id(tmp_path, excluded, kept):
    values, _ = read_matrix(tmp_path, f"layout: olink, exclude: [{excluded}]", LONG)
    assert list(values) == [*kept, "KNG1", "IL6"]


def test_a_wide_export_has_repeated_assays_and_a_limit_for_each_plate(tmp_path):
    found = query_baselines(build_omics_study(tmp_path, "layout: olink, below_lod: lod", WIDE))
    assert found == {"GBP1_OID1": {"b": 1.5, "c": 3}, "GBP1_OID2": {"b": 2, "c": 4.5}}


def test_stacked_wide_exports_must_have_the_same_columns(tmp_path):
    first, second = (
        "Panel,P,P\nAssay,A,B\nOlinkID,OID1,OID2\nb,1,2\n",
        "Panel,P,P\nAssay,B,A\nOlinkID,OID2,OID1\nc,3,4\n",
    )
    values, _ = read_matrix(tmp_path, "layout: olink", first + first.replace("b,1,2", "c,3,4"))
    assert values == {"A": {"b": 1, "c": 3}, "B": {"b": 2, "c": 4}}
    with pytest.raises(InputError, match="row 6: this is a second header"):
        read_matrix(tmp_path, "layout: olink", first + second)


def test_assays_match_across_files_and_a_new_version_is_noted(tmp_path):
    header = "SampleID,OlinkID,Assay,NPX\n"
    files = {
        "m1_csv": header + "b,OID1,GBP1,1\nb,OID2,GBP1,2\nb,OID5,TNF,5\n",
        "m2_csv": header + "c,OID2,GBP1,4\nc,OID6,TNF,6\n",
    }
    values, notes = read_matrix(tmp_path, "layout: olink", file="m?.csv", **files)
    assert values == {"GBP1_OID1": {"b": 1}, "GBP1_OID2": {"b": 2, "c": 4}, "TNF": {"b": 5, "c": 6}}
    assert "may not be comparable: TNF (OID5 and OID6)" in notes[0]


def test_a_row_with_no_sample_type_is_no_control(tmp_path):
    content = "SampleID,SampleType,Assay,NPX\nb,,A,1\nb,,Inc Ctrl 1,9\nc,SAMPLE,A,2\nx,PLATE_CONTROL,A,3\n"
    assert read_matrix(tmp_path, "layout: olink", content)[0] == {"A": {"b": 1, "c": 2}}
