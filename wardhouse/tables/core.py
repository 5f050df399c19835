"""The patients as recorded."""

from py_models.tables.common import ASSAY_KEY, DATASET, OUTCOME, PATIENT_ID
from py_models.tables.table import BOOLEAN, INTEGER, REAL, Identifier, Key, Label, Measure
from wardhouse.tables.sql_table import IS_SYNTHETIC, declare_sql_table

PATIENT_COLUMNS = (
    DATASET,
    PATIENT_ID,
    Identifier("person_id", "Shared by one person's repeated tests or stays; otherwise the patient id."),
    Label("index_at", "Admission, randomisation or test time, by the local clock; null in undated data.", "timestamp"),
    Label("site", "Hospital or centre."),
    Label("trial", "The trial that enrolled the patient."),
    Label("arm", "`treated` or `control`."),
    Label("enrollment_quarter", "Quarter of the index time, such as 2020-Q2."),
)

declare_sql_table(
    "patients",
    "The patients as the study's files record them.",
    *PATIENT_COLUMNS,
    Label("bmi_category", "underweight, normal, overweight, obesity_class_1_2, obesity_class_3 or unknown."),
    Measure("death_days", "Days from the index time to death."),
    Measure("discharge_days", "Days from the index time to the first live discharge."),
    Measure("follow_up_days", "Days followed; null where follow-up is complete or not known."),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "baseline",
    "The value closest to the index time, or one derived from such values. A missing value has no row.",
    DATASET,
    PATIENT_ID,
    Key("variable", "A variable of `core.dictionary`."),
    Measure("value", "In the dictionary's unit; 0 or 1 for a boolean; null for a category or a range."),
    Label("label", "A category's level, or a range as it was written."),
    Label("unit", "The unit of the value and its bounds."),
    Measure("value_low", "The least that a value known only as a range can be."),
    Measure("value_high", "The most that it can be."),
    Measure("hours_from_index", "When it was measured; null if it came from an undated table or was derived."),
    Label("is_derived", "True where it was computed from other values.", BOOLEAN),
    Label("file_name", "The file that the value came from."),
    Label("source_row", "Its row there, as a spreadsheet numbers it.", INTEGER),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "measurements",
    "The accepted values of the measurements tables. A value that is keyed by person is listed under each stay.",
    Label("dataset", DATASET.description),
    Identifier("patient_id", PATIENT_ID.description),
    Label("variable", "A variable of `core.dictionary`."),
    Label("measured_at", "By the local clock; midnight for a date alone; null if it is not known.", "timestamp"),
    Measure("hours_from_index", "Whole days of 24 hours if either time is a date alone; null if it is undated."),
    Measure("value", "In the dictionary's unit; 0 or 1 for a boolean; null for a category or a range."),
    Label("label", "A category's level, or a range as it was written."),
    Measure("available_hours_from_index", "When the result became known, if that was later."),
    Measure("end_hours_from_index", "When an interval, such as an infusion, ended."),
    IS_SYNTHETIC,
    schema="core",
    row_description="recorded value and patient",
)
declare_sql_table(
    "events",
    "The recorded events. One that is keyed by person is listed under each stay that it follows.",
    DATASET,
    PATIENT_ID,
    Key("event", "Its standard name, such as death or ventilation, or else the study's own."),
    Key("occurred_at", "By the local clock; midnight for a date alone; null if it is not known.", "timestamp"),
    Key("hours_from_index", "Whole days of 24 hours if either time is a date alone; null if it is undated.", REAL),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "outcomes",
    "The study's own outcomes, and the standard ones that the dataset can give.",
    DATASET,
    PATIENT_ID,
    OUTCOME,
    Measure(
        "value",
        "0 or 1, a WHO level, an ordinal level counted from 0, or days. Null where the record cannot establish it.",
    ),
    Label("is_higher_better", "True for free days; for every other outcome higher is worse.", BOOLEAN),
    Label("label", "The recorded level of an ordinal outcome."),
    Measure("value_low", "The lowest value that the record allows."),
    Measure("value_high", "The highest value that the record allows."),
    Label(
        "ending",
        "For an event in a window: event, event_free, competing (death, one of competing_events, or discharge "
        "for an in-hospital outcome), censored or unknown.",
    ),
    Measure("days", "Days from the index time to that ending."),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "daily_status",
    "The WHO 0-10 level, in datasets with a status table.",
    DATASET,
    PATIENT_ID,
    Key("day", "Days since the index day, which is day 0.", "integer"),
    Label("who_score", "The level, where the record allows only one.", "integer"),
    Label("who_low", "The lowest level that the record allows.", "integer"),
    Label("who_high", "The highest level that the record allows.", "integer"),
    Label("basis", "recorded, dead, at_home, carried_forward, missed or not_followed."),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "omics_samples",
    "Omics samples, once repeats are resolved.",
    DATASET,
    *ASSAY_KEY,
    Label("list_index", "The sample's position in `core.omics_features.sample_values`.", "integer"),
    Identifier("patient_id", "A patient of `core.patients`.", is_key=True),
    Identifier("sample_id", "As the file has it; the ids of averaged repeats are joined by +."),
    Key("days_from_index", "When it was taken; null if it is undated.", REAL),
    Key("timepoint", "The label of its visit, if there is one."),
    Label("is_baseline", "True for the patient's one sample that models and markers read.", BOOLEAN),
    Label("batch", "Its plate or batch, or else its file or sheet where there are several."),
    Label("has_qc_warning", "True where the laboratory's quality control flagged it.", BOOLEAN),
    Label("n_runs", "How many repeats were averaged.", INTEGER),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "omics_features",
    "Normalised omics values. Join `core.omics_samples` on dataset, assay and panel, and take "
    "`sample_values[list_index]`.",
    DATASET,
    *ASSAY_KEY,
    Key("feature", "As the file names it."),
    Label("input_name", "The name that means this feature alone, in a study file or a model."),
    Label("names", "Its names and aliases, to select it by: `where 'IL-6' in names`.", "varchar[]"),
    Label("unit", "NPX, log2 CPM or -delta Cq; otherwise the unit that the file states, if any."),
    Identifier("sample_values", "A value for each sample, null where it is missing. Higher is more.", "float[]"),
    IS_SYNTHETIC,
    schema="core",
)
declare_sql_table(
    "dictionary",
    "The variables, the study's own included.",
    Key("variable", "The name that study files, models and conditions use."),
    Label("type", "number, boolean or category."),
    Label("unit", "The unit that values are stored in."),
    Label("lowest", "The least that a living patient can have.", REAL),
    Label("highest", "The most that a living patient can have.", REAL),
    Label("derived_from", "What a missing value is computed from."),
    Label("description", "What it is."),
    schema="core",
)
