"""The tables of how a score performs as an alert, at declared prediction times."""

from py_models.tables import common
from py_models.tables.table import REAL, Key, PatientCount, declare_table

_CUTOFF = Key("cutoff", "A prediction at or beyond this risk, score or value is an alert.", REAL)

declare_table(
    "alert_metrics",
    "What an alert catches and what it costs, at each cut-off, in an analysis with `prediction_times`.",
    *common.SUBGROUP_KEY,
    _CUTOFF,
    Key("metric", "events_caught, lead_time_hours, alerts_per_100_patient_days or number_needed_to_evaluate."),
    *common.INTERVAL,
    common.REASON,
)
declare_table(
    "alert_counts",
    "The unweighted counts behind `marts.alert_metrics`, averaged over imputed sets. Masking reads them.",
    *common.SUBGROUP_KEY,
    _CUTOFF,
    common.POINT.with_description("The cut-off's position, in the order of rising risk."),
    *common.SAMPLE_SIZE,
    PatientCount("n_caught", "Patients with an alert whose window holds their event."),
    PatientCount("n_predictions", "Predictions made for those patients; not a number of patients."),
    PatientCount("n_alerts", "Those of the predictions that are alerts."),
    PatientCount("n_smallest_cell", "The fewest patients in a non-empty cell of the two-by-two table, or missed."),
    PatientCount("n_band_events", "Patients with a prediction from the last cut-off to this one, before their event."),
    PatientCount("n_band_others", "Patients with such a prediction whose window holds no event."),
)
declare_table(
    "level_counts",
    "The patients who have each level of a variable at any of an analysis's `prediction_times`. Masking reads them.",
    Key("variable", "A category or a yes/no variable of the main cohort."),
    Key("level", "A level, or `true` or `false`."),
    common.N_PATIENTS,
)
