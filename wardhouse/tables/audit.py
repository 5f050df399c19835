"""The tables of the schema `audit`, which record how a build went."""

from py_models.tables import TABLES
from py_models.tables.common import ASSAY_KEY, DATASET, SUBGROUP_KEY
from py_models.tables.table import BOOLEAN, INTEGER, REAL, TEXT, Identifier, Key, Label, Measure, PatientCount
from wardhouse.tables.sql_table import ANALYSIS, IS_SYNTHETIC, declare_sql_table

declare_sql_table(
    "attrition",
    "Every patient left out of an analysis: by eligibility step, then by model, outcome and reason.",
    ANALYSIS,
    Key("cohort", "`main`, or the name of a validation cohort."),
    Label("dataset", "The entry under `datasets` in the study file."),
    Key(
        "step",
        "From 0; null for exclusions from one model or outcome, or from a validation cohort, which may overlap.",
        "integer",
    ),
    Key("model", "The model that they were left out of; null for all."),
    Key("outcome", "The outcome that they were left out of; null for all."),
    Key("reason", "Why they were left out."),
    PatientCount("n_excluded", "Patients left out."),
    PatientCount("n_remaining", "Patients still eligible after this step."),
    IS_SYNTHETIC,
    schema="audit",
)
declare_sql_table(
    "rejected_values",
    "Values that were unreadable or impossible, and so are missing. A derived value has the file, row and column of "
    "its first input.",
    DATASET,
    Identifier("patient_id", "Null where the row's patient is not in the patients table.", is_key=True),
    Key("variable", "A variable of `core.dictionary`."),
    Label("value", "The cell as it was written, or the derived value."),
    Key("reason", "Why it was rejected."),
    Key("file_name", "The file that the value came from."),
    Key("source_row", "Its row there, as a spreadsheet numbers it.", INTEGER),
    Key("source_column", "The column's header."),
    IS_SYNTHETIC,
    schema="audit",
)
declare_sql_table(
    "notes",
    "What to know about a dataset, though it stopped nothing.",
    DATASET,
    Identifier("note", "The sentence.", is_key=True),
    schema="audit",
)
declare_sql_table(
    "omics_runs",
    "What became of each row, column or well of the omics files.",
    DATASET,
    *ASSAY_KEY,
    Key("run", "Its number, in the order of the files and their rows.", "integer"),
    Identifier("sample_id", "As the file has it."),
    Identifier("patient_id", "As the file or the sample sheet has it; null if the sheet lacks the sample."),
    Label("status", "used, repeat (passed over for another), unmatched, undated or failed_qc."),
    Label("n_repeats", "How many times its patient was measured at that time.", INTEGER),
    Label("qc", "The laboratory's flag, as written."),
    Label("batch", "Its plate or batch."),
    Measure("total_count", "Its library size, for an assay of counts."),
    Label("file_name", "The file that it came from."),
    Label("sheet", "The sheet of a workbook."),
    Label("source_row", "Its first row there, or the header's if samples are in columns.", INTEGER),
    Label("reason", "Why it is `failed_qc`: failed by the laboratory, QC warning or too few reads."),
    IS_SYNTHETIC,
    schema="audit",
)
declare_sql_table(
    "builds",
    "The published builds of the workspace, the latest first.",
    Key("build_id", "Differs for every build."),
    Label("built_at", "When dbt built it, in UTC.", "timestamp"),
    Label("ingested_at", "When the files were read, in UTC.", "timestamp"),
    Label("format_version", "The version of the warehouse's format.", "integer"),
    Label("seed", "The study's seed.", INTEGER),
    Label("study_file", "The text of wardhouse.yml."),
    Label("input_checksums", "Each file's SHA-256, as JSON."),
    Label("package_versions", "The software that built it, as JSON."),
    PatientCount("patient_counts", "Each dataset's patients, as JSON.", TEXT),
    Label("is_synthetic", "True where any dataset is made up.", BOOLEAN),
    Label("is_current", "True for the build that this warehouse holds.", BOOLEAN),
    schema="audit",
)
declare_sql_table(
    "input_changes",
    "The inputs that differ from the previous build.",
    Key("kind", "file or package."),
    Key("input", "Its name."),
    Label("change", "added, changed or removed."),
    schema="audit",
)
declare_sql_table(
    "metric_history",
    "`marts.metrics` of every published build.",
    Key("build_id", "A build of `audit.builds`."),
    Label("built_at", "When it was built, in UTC.", "timestamp"),
    ANALYSIS,
    *TABLES["metrics"].columns,
    IS_SYNTHETIC,
    schema="audit",
)
declare_sql_table(
    "metric_changes",
    "The metrics that moved, came or went since the previous build.",
    ANALYSIS,
    *SUBGROUP_KEY,
    Key("metric", "As in `marts.metrics`."),
    Measure("previous_estimate", "In the previous build."),
    Measure("estimate", "In this build."),
    Measure("difference", "This less the previous."),
    Measure("previous_n_patients", "Patients that it rested on before.", INTEGER),
    Measure("n_patients", "Patients that it rests on.", INTEGER),
    Label("changed_inputs", "Every input that differs between the two builds."),
    IS_SYNTHETIC,
    schema="audit",
)
declare_sql_table(
    "limit_checks",
    "Each limit of the study file, against each figure that it matches.",
    Key("limit_number", "Its position under `limits`, from 1.", "integer"),
    Label("metric", "What is limited."),
    Key("subject", "Whose figure this is."),
    Measure("estimate", "The figure."),
    Label("at_least", "The lower limit.", REAL),
    Label("at_most", "The upper limit.", REAL),
    Label("action", "stop or warn."),
    Measure("is_breached", "True where the figure is outside the limit, or missing.", BOOLEAN),
    Measure("message", "The same in a sentence.", TEXT),
    schema="audit",
)
declare_sql_table(
    "messages",
    "The template and typed values of each finding and reason, from which masking renders it again.",
    ANALYSIS.with_description("The analysis; null for the reason why a dataset lacks an outcome."),
    Key("message", "The text as the other tables hold it."),
    Label("code", "The kind of message."),
    Identifier("document", "Its template, unmasked values and source rows, as JSON.", is_key=True),
    IS_SYNTHETIC,
    schema="audit",
)
