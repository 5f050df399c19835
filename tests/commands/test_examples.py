"""The examples on their public data, built together in one workspace, with fewer resamples."""

import re

import pytest
import yaml

from tests.studies import PUBLIC_DATA, ROOT, query_warehouse, run_wardhouse

EXAMPLES = ("tongji", "stony_brook", "carbon_health", "ist", "actt")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("examples"),
    pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data are absent; set WARDHOUSE_PUBLIC_DATA"),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    study = {"datasets": {}, "outcomes": {}, "analyses": {}}
    for example in EXAMPLES:
        text = (ROOT / "examples" / example / "wardhouse.yml").read_text()
        text = re.sub(r"(bootstraps|splits): 1000", r"\1: 5", text.replace(" data/", f" {PUBLIC_DATA / example}/"))
        example_study = yaml.load(text, Loader=yaml.BaseLoader)
        study["datasets"] |= example_study["datasets"]
        study["outcomes"] |= example_study.get("outcomes", {})
        study["analyses"] |= {f"{example}_{name}": entry for name, entry in example_study["analyses"].items()}
    study["analyses"]["carbon_health_who_tests_positive"]["repeats"] = 1
    study["analyses"]["ist_aspirin"] |= {"bootstraps": 5, "leave_out": []}
    directory = tmp_path_factory.mktemp("examples")
    (directory / "wardhouse.yml").write_text(yaml.dump(study))
    run_wardhouse("build", directory)
    return directory


def read_aucs(built, analysis):
    rows = query_warehouse(
        built,
        f"""select model, evaluation, round(estimate, 3), n_patients, n_events, reason from marts.metrics
        where analysis = '{analysis}' and metric = 'auc' and subgroup = 'all'""",
    )
    return {(model, evaluation): tuple(rest) for model, evaluation, *rest in rows}


def test_tongji(built):
    actual = read_aucs(built, "tongji_complete_cases")
    assert actual["age", "external"] == (0.829, 375, 174, None)
    assert actual["ldh", "external"] == (0.919, 317, 147, None)
    assert actual["yan", "apparent"][0] > 0.8
    assert all(actual[model, "external"][0] > 0.8 for model in ("lu", "hu", "zhang_death", "zhang_poor"))
    estimate, *_, reason = actual["news2", "external"]
    assert estimate is None
    assert "respiratory_rate" in reason


def test_a_live_discharge_is_not_censoring(built):
    query = """select round(avg(value), 3), count(value) from core.outcomes
        where dataset = 'tongji' and outcome = 'death_28d'"""
    assert query_warehouse(built, query) == [(0.445, 375)]


def test_stony_brook(built):
    actual = read_aucs(built, "stony_brook_complete_cases")
    assert actual["spo2", "external"][:2] == (0.690, 1379)
    assert actual["age", "external"] == (0.753, 1384, 183, None)
    assert actual["lu", "external"][1] == 1061  # everyone with a CRP: the age bands settle the rest


@pytest.mark.parametrize(("dataset", "n_patients"), [("tongji", 375), ("stony_brook", 1384)])
def test_every_model_is_validated_or_says_why_not(built, dataset, n_patients):
    query = f"""
        select catalog.model from marts.model_catalog as catalog
        where origin = 'published' and model not in ('sofa_24h', 'saps2', 'oasis', 'apache2', 'sirs') and not exists (
            from marts.metrics where analysis = '{dataset}_every_model' and model = catalog.model
            and (estimate is not null or reason is not null)
        )"""
    assert query_warehouse(built, query) == []
    lu = f"analysis = '{dataset}_every_model' and model = 'lu' and outcome = 'death_12d' and subgroup = 'all'"
    assert query_warehouse(built, f"select n_patients from marts.metrics where {lu} and metric = 'auc'") == [
        (n_patients,)
    ]


def test_carbon_health(built):
    actual = read_aucs(built, "carbon_health_who_tests_positive")
    sizes = {evaluation: values[1:3] for (_, evaluation), values in actual.items()}
    assert (sizes["apparent"], sizes["holdout"]) == ((11_169, 315), (18_748, 470))


@pytest.mark.parametrize(("analysis", "odds_ratio"), [("ist_aspirin", 0.944), ("actt_remdesivir", 0.651)])
def test_the_trials_give_their_unadjusted_odds_ratios(built, analysis, odds_ratio):
    query = f"""select round(odds_ratio, 3) from marts.treatment_effects
        where analysis = '{analysis}' and evaluation = 'apparent' and benefit_group = 'all'"""
    assert query_warehouse(built, query) == [(odds_ratio,)]
