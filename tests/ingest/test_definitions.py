import pytest

from tests.studies import InlineStudy, write_study

STUDY = """
    datasets:
      trial:
        patients:
          file: patients.csv
          id: id
          arm: arm
          variables: {age: age, died: {column: died, type: boolean}}
    outcomes: {death: {variable: died}}
    analyses:
      as_in_the_file: {kind: benefit, dataset: trial, outcome: death, index: full}
      replaced: {kind: benefit, dataset: trial, outcome: death, index: full, fallback: other}
"""
BENEFIT_SCALES = {
    "full": "{benefit_from: 0, fallback: simple}",
    "simple": "{benefit_from: 1}",
    "other": "{benefit_from: 3}",
}


@pytest.mark.parametrize(
    ("analysis", "fallback", "group"), [("as_in_the_file", "simple", "B"), ("replaced", "other", "NB")]
)
def test_an_analysis_may_replace_the_fallback_of_its_index(tmp_path, analysis, fallback, group):
    write_study(tmp_path, STUDY, patients_csv="id,arm,age,died\n1,treated,60,1\n2,control,70,0\n")
    (tmp_path / "library").mkdir()
    for name, scale in BENEFIT_SCALES.items():
        (tmp_path / "library" / f"{name}.yml").write_text(
            "title: Index\noutput: index\ninputs: {age: years}\nterms: {age: {linear: age, coefficient: 1}}\n"
            f"benefit: {scale}"
        )
    study = InlineStudy(tmp_path)
    [(stored_fallback, benefit_sql)] = study.fetch_rows(
        f"select fallback, benefit_sql from raw.analysis_models where analysis = '{analysis}' and model = 'full'"
    )
    [(benefit,)] = study.connection.sql(
        f'select {benefit_sql} from (select null::double as score, 2.0 as "fallback score")'
    ).fetchall()
    assert (stored_fallback, benefit["benefit_group"], benefit["is_fallback"]) == (fallback, group, True)
