"""Synthetic hospital admissions with the margins and missingness of Table 2 of Gupta 2020.

One hidden severity drives vital signs, laboratory values and outcomes. The links between them are invented, so
nothing computed from these patients says anything about the paper's findings.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from py_models.stats.arrays import Bools, Floats

_ELIGIBLE, _TRANSFERRED, _ACQUIRED = 411, 62, 48
_N = _ELIGIBLE + _TRANSFERRED + _ACQUIRED
_FOLLOW_UP_DAYS = 60

# Prevalence, and how strongly it follows age.
_COMORBIDITIES = {
    "Hypertension": (0.42, 0.9),
    "Heart disease": (0.26, 0.9),
    "Lung disease": (0.24, 0.4),
    "Diabetes": (0.25, 0.4),
    "Obesity": (0.20, -0.2),
    "Kidney disease": (0.10, 0.7),
    "Sleep apnoea": (0.04, 0.0),
    "Liver disease": (0.04, 0.0),
    "Dementia": (0.10, 1.6),
    "Neurological disease": (0.09, 0.5),
    "Connective tissue disease": (0.05, 0.1),
    "HIV": (0.02, -0.4),
    "Cancer": (0.12, 0.5),
    "Immunosuppression": (0.08, 0.0),
}
# Unit, median, SD of the logarithm, correlation with severity, share measured, decimals.
_LABS = {
    "CRP": ("mg/L", 96.7, 1.0, 0.55, 0.98, 1),
    "Lymphocytes": ("10^9/L", 0.9, 0.6, -0.3, 0.998, 2),
    "Neutrophils": ("10^9/L", 5.8, 0.55, 0.4, 0.998, 2),
    "Platelets": ("10^9/L", 215, 0.4, -0.05, 0.99, 0),
    "LDH": ("U/L", 395, 0.38, 0.5, 0.445, 0),
    "D-dimer": ("ng/mL FEU", 1070, 0.9, 0.3, 0.372, 0),
    "Urea": ("mmol/L", 6.4, 0.55, 0.3, 0.93, 1),
    "Creatinine": ("umol/L", 88, 0.4, 0.2, 0.99, 0),
    "Albumin": ("g/L", 37, 0.12, -0.35, 0.95, 0),
}


def write(directory: Path, rng: np.random.Generator) -> None:
    severity, age_z = rng.standard_normal((2, _N))
    admitted = pd.Timestamp("2020-02-01") + pd.to_timedelta(np.sort(rng.beta(6, 3, _N)) * 90, "D").round("min")
    ids = np.array([f"{number:05d}" for number in rng.choice(99_999, _N, replace=False)])
    tables = {
        "admissions": _simulate_patients(rng, ids, admitted, severity, age_z),
        "admissions_vitals": _simulate_vitals(rng, ids, admitted, severity, age_z),
        "admissions_labs": _simulate_labs(rng, ids, admitted, severity),
        "admissions_events": _simulate_events(rng, ids, admitted, severity, age_z),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False, date_format="%Y-%m-%d %H:%M", float_format="%g")


def _draw_correlated(rng: np.random.Generator, latent: Floats, correlation: float) -> Floats:
    return correlation * latent + np.sqrt(1 - correlation**2) * rng.standard_normal(_N)


def _flag_top_fraction(values: Floats, fraction: float) -> Bools:
    return values > np.quantile(values, 1 - fraction)


def _to_yes_no(flags: Bools) -> np.ndarray:
    return np.where(flags, "Yes", "No")


def _add_days(admitted: pd.DatetimeIndex, days: Floats) -> pd.DatetimeIndex:
    return admitted + pd.to_timedelta(days, "D").round("min")


def _simulate_patients(
    rng: np.random.Generator, ids: np.ndarray, admitted: pd.DatetimeIndex, severity: Floats, age_z: Floats
) -> pd.DataFrame:
    comorbidities = {
        name: _flag_top_fraction(association * age_z + rng.logistic(size=_N), fraction)
        for name, (fraction, association) in _COMORBIDITIES.items()
    }
    comorbidities["Coronary disease"] = comorbidities["Heart disease"] & (rng.random(_N) < 0.55)
    comorbidities["COPD"] = comorbidities["Lung disease"] & (rng.random(_N) < 0.5)
    comorbidities["Any chronic disease"] = np.any(list(comorbidities.values()), axis=0)
    route = rng.permutation(np.repeat([0, 1, 2], [_ELIGIBLE, _TRANSFERRED, _ACQUIRED]))
    rale = np.clip(np.round(3 + 2.4 * _draw_correlated(rng, severity, 0.55)), 0, 8)
    groups, counts = ["Asian", "Black", "White", "Mixed", "Other", ""], np.array([52, 56, 234, 7, 41, 21])
    return pd.DataFrame(
        {
            "Hospital number": ids,
            "Admitted": admitted,
            "Last checked": _add_days(admitted, np.full(_N, _FOLLOW_UP_DAYS)),
            "Hospital": rng.choice(["Central", "North", "Riverside"], _N, p=[0.45, 0.3, 0.25]),
            "Age": np.clip(np.round(66 + 18 * age_z), 18, 101),
            "Sex": np.where(_flag_top_fraction(_draw_correlated(rng, severity, 0.15), 0.613), "M", "F"),
            "Ethnicity": rng.choice(groups, _N, p=counts / counts.sum()),
            "Frailty": np.clip(np.round(2.4 + 3.6 * _draw_correlated(rng, age_z, 0.7)), 1, 8),
            "Transfer": _to_yes_no(route == 1),
            "Hospital acquired": _to_yes_no(route == 2),
            "PCR positive": _to_yes_no(rng.random(_N) < 0.9),
            "RALE": np.where(rng.random(_N) < 0.97, rale, np.nan),
            "Pneumonia": _to_yes_no(rale > 0),
            **{name: _to_yes_no(flags) for name, flags in comorbidities.items()},
        }
    )


def _simulate_vitals(
    rng: np.random.Generator, ids: np.ndarray, admitted: pd.DatetimeIndex, severity: Floats, age_z: Floats
) -> pd.DataFrame:
    """Nearly everyone is first seen on air; those who are hypoxic are on oxygen two hours later."""
    on_air = np.clip(np.round(101 - 10 * np.exp(0.65 * _draw_correlated(rng, severity, 0.8))), 50, 100)
    systolic = np.round(130 + 21 * _draw_correlated(rng, severity, -0.05))
    drowsiness = _draw_correlated(rng, (severity + age_z) / np.sqrt(2), 0.5)
    readings = []
    for hours, has_oxygen in ((0.2, _flag_top_fraction(-on_air + rng.random(_N), 0.02)), (2, on_air < 93)):
        readings.append(
            pd.DataFrame(
                {
                    "Hospital number": ids,
                    "Taken": _add_days(admitted, np.full(_N, hours / 24)),
                    "Resp rate": np.round(24 * np.exp(0.25 * _draw_correlated(rng, severity, 0.55))),
                    "Pulse": np.round(94 + 19 * _draw_correlated(rng, severity, 0.25)),
                    "Systolic": systolic,
                    "Diastolic": np.round(0.45 * systolic + rng.normal(16, 8, _N)),
                    "Temp": np.round(37.7 + _draw_correlated(rng, severity, 0.15), 1),
                    "SpO2": np.where(has_oxygen, np.minimum(on_air + 9, 97), on_air),
                    "Device": np.where(has_oxygen, np.where(on_air < 85, "Reservoir mask", "Nasal cannula"), "Air"),
                    "Flow": np.where(has_oxygen, np.where(on_air < 85, 15, np.clip(95 - on_air, 1, 6)), np.nan),
                    "GCS": np.clip(np.round(15 - 3 * np.maximum(drowsiness - 1, 0)), 3, 15),
                }
            )
        )
    return pd.concat(readings).sort_values("Taken")


def _simulate_labs(
    rng: np.random.Generator, ids: np.ndarray, admitted: pd.DatetimeIndex, severity: Floats
) -> pd.DataFrame:
    results = {
        test: np.round(median * np.exp(log_sd * _draw_correlated(rng, severity, association)), decimals)
        for test, (_, median, log_sd, association, _, decimals) in _LABS.items()
    }
    results["CRP"] = np.minimum(results["CRP"], np.round(rng.uniform(380, 620, _N), 1))
    results["White cells"] = np.round(results["Neutrophils"] + results["Lymphocytes"] + rng.uniform(0.3, 0.9, _N), 2)
    taken = _add_days(admitted, rng.uniform(0.2, 6, _N) / 24)
    rows = []
    for test, values in results.items():
        unit, *_, fraction, _ = _LABS.get(test, _LABS["Neutrophils"])
        result_texts = ["<5" if test == "CRP" and value < 5 else f"{value:g}" for value in values]
        table = pd.DataFrame(
            {"Hospital number": ids, "Taken": taken, "Test": test, "Result": result_texts, "Units": unit}
        )
        # Sicker patients are a little likelier to be tested.
        rows.append(table[_flag_top_fraction(_draw_correlated(rng, severity, 0.2), fraction)])
    labs = pd.concat(rows, ignore_index=True)
    labs.loc[labs.index[labs["Test"] == "Urea"][:3], "Result"] = "haemolysed"
    return labs.sort_values(["Taken", "Test"])


def _simulate_events(
    rng: np.random.Generator, ids: np.ndarray, admitted: pd.DatetimeIndex, severity: Floats, age_z: Floats
) -> pd.DataFrame:
    dies = _flag_top_fraction(1.25 * age_z + 0.9 * severity + rng.logistic(size=_N), 0.28)
    support_need = 1.7 * severity - 0.3 * age_z + rng.logistic(size=_N)
    is_supported = np.where(dies, rng.random(_N) < expit(support_need + 0.3), _flag_top_fraction(support_need, 0.27))
    support_days = np.minimum(np.exp(0.3 + 1.4 * _draw_correlated(rng, severity, -0.55)), 20)
    stay = np.minimum(np.exp(np.log(6) + 0.85 * rng.standard_normal(_N)), 35) + np.where(is_supported, support_days, 0)
    common = {"Hospital number": ids}
    support = rng.choice(["CPAP", "High flow", "Intubation"], _N, p=[0.55, 0.15, 0.3])
    support_events = pd.DataFrame({**common, "When": _add_days(admitted, support_days), "What": support})[is_supported]
    exit_events = pd.DataFrame(
        {**common, "When": _add_days(admitted, stay + 0.3), "What": np.where(dies, "Died", "Discharged")}
    )
    return pd.concat([support_events, exit_events]).sort_values("When")
