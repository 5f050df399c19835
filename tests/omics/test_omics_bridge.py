import numpy as np
import polars as pl

from py_models.cohort import Cohort
from py_models.settings import MAIN_COHORT
from tests.omics.omics_studies import build_omics_study
from wardhouse.bridge.omics import OmicsReader

OTHER_DATASET = """\
  other:
    patients: {file: patients.csv, id: id}
    omics: [{file: other.csv, assay: lab, id: id}]
"""


def test_each_cohort_gets_its_own_patients_values_of_the_main_cohorts_features(tmp_path):
    study = build_omics_study(
        tmp_path, "id: id", "id,B,A\nc,1,2\n007,3,\n", rest=OTHER_DATASET, other_csv="id,C,B\nb,5,6\n"
    )
    models = ("omics_features", "omics_samples", "int_feature_values", "int_repeated_values")
    omics = OmicsReader(*(study.connection.sql(f"from {study[model]}") for model in models))
    members = {MAIN_COHORT: ("ward", ["007", "b", "c"]), "later": ("ward", ["c"]), "elsewhere": ("other", ["007", "b"])}
    cohorts = {
        label: Cohort(dataset=dataset, patients=pl.DataFrame({"patient_id": ids}), variables={}, outcomes={})
        for label, (dataset, ids) in members.items()
    }
    found = {label: cohort.assays["lab"] for label, cohort in omics.attach_assays(cohorts, ["lab"]).items()}
    assert [assay.features for assay in found.values()] == [["A", "B"]] * 3
    np.testing.assert_array_equal(found[MAIN_COHORT].values, [[np.nan, 3], [np.nan, np.nan], [2, 1]])
    np.testing.assert_array_equal(found["later"].values, [[2, 1]])
    np.testing.assert_array_equal(found["elsewhere"].values, [[np.nan, np.nan], [np.nan, 6]])
