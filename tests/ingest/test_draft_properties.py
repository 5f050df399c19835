"""On seeded random exports, a confirmed draft builds, reads the true values, and accounts for every file and column."""

import random
import re
from datetime import date, timedelta

import pytest

from tests.ingest.drafts import build_drafts, draft_files

SEEDS = range(12)
# Each test's headings, its typical value in the dictionary's unit, and the factor from each of its units to that one.
TESTS = {
    "crp": (["CRP", "C-reactive protein"], 50, {"mg/L": 1, "mg/dL": 10}),
    "creatinine": (["Creatinine", "creat"], 85, {"umol/L": 1, "mg/dL": 88.4}),
    "ferritin": (["Ferritin"], 500, {"ug/L": 1}),
    "glucose": (["Glucose", "GLUC"], 6.5, {"mmol/L": 1, "mg/dL": 0.0555}),
    "albumin": (["Albumin"], 36, {"g/L": 1, "g/dL": 10}),
    "platelets": (["Platelets", "PLT"], 220, {"10^9/L": 1, "/uL": 0.001}),
    "heart_rate": (["Pulse", "heart rate"], 85, {"/min": 1}),
}
OTHER_COLUMNS = {
    "est": lambda rng: f"{rng.random():.2E}",
    "Est.": lambda rng: f"{rng.gauss(0, 1):.3f}",
    "备注": lambda rng: rng.choice("AB"),
    "分组": lambda rng: rng.choice("XY"),
    "Notes": lambda rng: f"seen on round {rng.randrange(10**6)}",
    "Surname": lambda rng: rng.choice(["Ames", "Bose"]),
    "Scan date": lambda rng: f"2020-05-{rng.randint(1, 28):02}",
    "Spare": lambda rng: "",
    "score": lambda rng: rng.randrange(9),
    "CVD": lambda rng: rng.randrange(2),
    "Smoking": lambda rng: rng.choice(["never", "current", "sometimes"]),
}


def generate_files(seed):
    """Returns the files, and each baseline value that they hold by patient and variable."""
    rng, expected = random.Random(seed), {}
    ids = [f"p{i}" for i in range(rng.randint(25, 40))]
    starts = {patient: date(2020, 3, 1) + timedelta(rng.randrange(60)) for patient in ids}
    date_format = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
    has_dates, outcome_layout = rng.random() < 0.7, rng.choice(["flag", "dates", "follow_up", "stay", "file"])
    names = rng.sample(sorted(TESTS), len(TESTS))
    headings = {name: rng.choice(TESTS[name][0]) for name in names}
    units = {name: rng.choice(sorted(TESTS[name][2])) for name in names}
    placeholders = {name: rng.choice([None, None, "-99", "ND", "not done", "0.0"]) for name in names}

    def draw_value(patient, name):
        if placeholders[name] and rng.random() < 0.2:
            return placeholders[name].replace("0.0", "0.0" if name == "ferritin" else "")
        factor = TESTS[name][2][units[name]]
        value = round(TESTS[name][1] * rng.uniform(0.8, 1.2) / factor, 2)
        expected[patient, name] = value * factor
        return value

    def format_day(patient, offset):
        return f"{starts[patient] + timedelta(offset):{date_format}}"

    wide = {name: f"{headings[name]} ({units[name]})" if rng.random() < 0.5 else headings[name] for name in names[:3]}
    others, patients = rng.sample(sorted(OTHER_COLUMNS), 5), []
    for i, patient in enumerate(ids):
        has_died, row = i % 4 == 0, {"id": patient, "Age": rng.randint(30, 90), "Sex": rng.choice("MF")}
        row |= {"Admitted": format_day(patient, 0)} if has_dates else {}
        if has_dates and outcome_layout in ("dates", "follow_up"):
            row["Date of death"] = format_day(patient, 5) if has_died else ""
            row["Discharge date" if outcome_layout == "dates" else "Last seen"] = format_day(
                patient, 5 if has_died else 3 + i
            )
        elif outcome_layout != "file":
            row |= {"Died": int(has_died)} | ({"LOS": 4} if outcome_layout == "stay" else {})
        row |= {heading: draw_value(patient, name) for name, heading in wide.items()}
        patients.append(row | {heading: OTHER_COLUMNS[heading](rng) for heading in others})

    is_long, has_units, labs = rng.random() < 0.6, rng.random() < 0.5, []
    time = "Collected" if has_dates else "Day"
    for patient in [*ids, *rng.choice([[], ["x1", "x2", "x3", "x4"]])]:
        time_value = (
            format_day(patient, 0) if has_dates and patient in starts else format_day("p0", 0) if has_dates else 0
        )
        values = {name: draw_value(patient, name) for name in names[3:]}
        if is_long:
            results = [(headings[name], value, units[name]) for name, value in values.items()]
            results += [("Zinc", 12, "umol/L"), ("Lactate", f"haemolysed {patient}", "")]
            for test, value, unit in results:
                unit_cell = {"Units": unit.replace("10^9/L", "GI/L")} if has_units else {}
                labs.append({"id": patient, time: time_value, "Test": test, "Result": value, **unit_cell, "Bench": "B"})
        else:
            labs.append({"id": patient, time: time_value} | {headings[name]: value for name, value in values.items()})
    labs += [row | {time: ""} for row in rng.sample(labs, rng.choice([0, 8]))]
    labs += [row | {"id": ""} for row in rng.sample(labs, rng.choice([0, 2]))]

    files = {rng.choice(["ward.csv", "ward.tsv"]): patients, "labs.csv": labs}
    if outcome_layout == "file":
        files["endings.csv"] = [{"id": patient, "Died": int(i % 4 == 0)} for i, patient in enumerate(ids)]
    if rng.random() < 0.3:
        files["rota.csv"] = [{"shift": "night", "beds": 7}]
    if rng.random() < 0.3:
        files["other.csv"] = [{"id": patient, "Age": rng.randint(1, 20), "nodes": 2} for patient in ids[:10]]
    return files, {key: value for key, value in expected.items() if key[0] in starts}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("drafts")
    generated = {f"seed{seed}": generate_files(seed) for seed in SEEDS}
    drafts = {name: draft_files(workspace, name, files) for name, (files, _) in generated.items()}
    return generated, drafts, build_drafts(workspace, drafts)


def test_a_confirmed_draft_builds_with_the_true_values(exports):
    generated, drafts, study = exports
    query = """select dataset, patient_id, variable, value from {int_measured_baseline}
        inner join {stg_patients} using (patient_key)"""
    rows = study.fetch_rows(query)
    for name, (_, expected) in generated.items():
        disabled = set(re.findall(r"(?m)^ *# (?:.*variable: )?(\w+)[:,]", drafts[name].text))
        actual = {(patient, variable): value for d, patient, variable, value in rows if d == name and variable in TESTS}
        assert len(actual) > len(expected) / 4, name
        assert actual == pytest.approx({key: value for key, value in expected.items() if key[1] not in disabled}), name


def test_every_file_column_and_test_is_mapped_or_mentioned(exports):
    generated, drafts, _ = exports
    for name, (files, _) in generated.items():
        text = drafts[name].text.replace("\n#   ", " ") + ", ".join(["", *drafts[name].personal, ""])
        for file_name, rows in files.items():
            for expected in {file_name, *rows[0], *(row["Test"] for row in rows if "Test" in row)}:
                assert re.search(rf'[ /"{{]{re.escape(expected)}[ ",:.}}\n]', text), (name, file_name, expected)
        assert "Ames" not in text and "seen on round" not in text and "haemolysed" not in text
