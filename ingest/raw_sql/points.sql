-- One row per analysis with `prediction_times`. It has either `hours` or `interval_hours`.
create table raw.prediction_times (
    analysis varchar,
    hours double[],
    interval_hours double,
    from_hours double,
    until_hours double
);

-- The variables and whole assays that an analysis reads, beside its models' inputs.
create table raw.analysis_variables (analysis varchar, variable varchar, is_predictor boolean);
create table raw.analysis_assays (analysis varchar, assay varchar);
