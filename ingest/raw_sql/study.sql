create table raw.ingest (
    format_version integer,
    ingested_at timestamp,
    seed bigint,
    study_file varchar,
    package_versions varchar
);

create table raw.datasets (
    dataset varchar,
    is_synthetic boolean,
    source_of varchar[],
    has_patient_ids boolean,
    is_follow_up_complete boolean,
    baseline_window_hours double,
    after_follow_up varchar,
    missed_days varchar,
    level_after_discharge integer
);

-- A variable is stored only if it is an unmapped test that the study does not name.
-- A candidate is a feature that aggregate_variables or aggregate_codes adds.
create table raw.own_variables (
    variable varchar,
    type varchar,
    unit varchar,
    is_stored_only boolean,
    is_feature boolean,
    is_candidate boolean,
    derived_from varchar,
    description varchar
);

-- `value` is in the dictionary's unit, and 0 or 1 for a boolean. `label` is a category's level.
create table raw.default_values (dataset varchar, variable varchar, value double, label varchar);

create table raw.analyses (analysis varchar, kind varchar, dataset varchar, settings varchar);
create table raw.cohorts (analysis varchar, cohort varchar, dataset varchar);
create table raw.cohort_rules (analysis varchar, cohort varchar, step integer, rule varchar, condition varchar);
create table raw.analysis_outcomes (analysis varchar, outcome varchar, is_required boolean);
create table raw.analysis_models (
    analysis varchar,
    model varchar,
    needs_bases boolean,
    needs_own_outcome boolean,
    fallback varchar,
    benefit_sql varchar
);
create table raw.analysis_predictors (analysis varchar, variable varchar);

-- Warnings about the input files that do not stop the build.
create table raw.notes (dataset varchar, note varchar);
