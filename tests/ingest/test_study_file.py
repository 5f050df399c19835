import pytest

from ingest.errors import InputError
from tests.studies import InlineStudy, write_study

STUDY = """\
datasets:
  ward:
    patients:
      file: ward.csv
      id: Patient ID
      variables:
        age: Age
        crp: {column: CRP, unit: mg/L}
        died: {column: Died, type: boolean}
outcomes:
  died: {variable: died}
analyses:
  check:
    kind: validate
    dataset: ward
    outcome: died
    models: [lu]
    predictors: {age: higher}
    where: age >= 18
"""


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (
            "age: Age",
            "age: Agee",
            r"line 7, datasets.ward.patients.variables.age: ward.csv has no column 'Agee'. Did you mean 'Age'",
        ),
        ("age: Age", "agee: Age", r"line 7, .*not in the dictionary. Did you mean 'age'"),
        ("variables:", "varaibles:", r"line 6, .*unknown key 'varaibles'. Did you mean 'variables'"),
        ("unit: mg/L", "unit: furlongs", r"line 8, .*'furlongs' is not a unit of crp.*mg/dL"),
        (", unit: mg/L", "", r"line 8, .*crp is reported in several units"),
        ("crp: {column: CRP, unit: mg/L}", "d_dimer: {column: CRP, unit: ng/mL}", r"ng/mL FEU.*ng/mL DDU"),
        ("crp: {column: CRP, unit: mg/L}", "urea: {column: CRP, unit: mg/dL}", r"mg/dL BUN"),
        ("crp: {column: CRP, unit: mg/L}", "age: CRP", r"line 8: 'age' is given twice"),
        ("crp: {column: CRP, unit: mg/L}", "sex: {column: CRP, codes: {1: mail}}", r"Did you mean 'male'"),
        ("file: ward.csv", "file: wards.csv", r"line 4, .*no file matches 'wards.csv'. Did you mean 'ward.csv'"),
        ("{variable: died}", "{variable: dead}", r"line 11, outcomes.died.variable: .*Did you mean 'died'"),
        ("{variable: died}", "{event: death}", r"line 11, .*needs a window"),
        ("kind: validate", "kind: validation", r"line 14, .*Did you mean 'validate'"),
        ("dataset: ward", "dataset: wards", r"line 15, .*Did you mean 'ward'"),
        ("outcome: died", "outcome: death_28", r"line 16, .*Did you mean 'death_28d'"),
        ("[lu]", "[lu, news]", r"line 17, analyses.check.models\[2\]: .*Did you mean 'news2'"),
        ("{age: higher}", "{age: up}", r"line 18, .*'higher' or 'lower'"),
        ("{age: higher}", "{died: higher}", r"died is the outcome"),
        ("{age: higher}", "{sex: higher}", r"line 18, .*sex is a category"),
        ("age >= 18", "agee >= 18", r"line 19, .*Did you mean 'age'"),
        ("age >= 18", "age + 1", r"line 19, .*true or false"),
        ("age >= 18", "true; drop table raw.cells", r"line 19, .*not a SQL condition"),
        ("age >= 18", "exists (from 'ward.csv')", r"line 19, .*not a SQL condition"),
        ("models: [lu]", "models: [lu", r"line \d+: this is not valid YAML"),
        (STUDY, "", r"is empty"),
    ],
)
def test_an_error_names_the_line_and_suggests_a_fix(tmp_path, right, wrong, message):
    write_study(tmp_path, STUDY.replace(right, wrong, 1), ward_csv="Patient ID,Age,CRP,Died\n1,70,5,yes\n")
    with pytest.raises(InputError, match=message):
        InlineStudy(tmp_path)


def test_exponential_alias_expansion_is_rejected(tmp_path):
    levels = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]" for i in range(1, 12)]
    write_study(tmp_path, "\n".join(["a0: &a0 x", *levels]))
    with pytest.raises(InputError, match="expands to more than"):
        InlineStudy(tmp_path)
