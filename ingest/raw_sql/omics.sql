-- One panel of one assay of one dataset, with the study file's rules for it. `scale` is as_is, npx, counts or cq.
create table raw.omics_matrices (
    matrix_id integer,
    dataset varchar,
    assay varchar,
    panel varchar,
    scale varchar,
    is_dated boolean,
    baseline varchar,
    repeats varchar,
    qc_warnings varchar,
    below_lod varchar,
    reference_genes varchar[],
    has_non_detect_rule boolean,
    non_detect_cq double,
    ignores_unknown_patients boolean,
    min_library_size double
);

-- One measurement of a sample on a panel: a row, a column or a well. `run` is its index in each feature's readings,
-- which is the order of the files and their rows. `total` is the sum of its counts.
create table raw.omics_runs (
    matrix_id integer,
    run integer,
    file_id integer,
    source_row bigint,
    sample_id varchar,
    patient_id varchar,
    recorded_at timestamp,
    instant timestamp,
    day_number double,
    timepoint varchar,
    batch varchar,
    qc varchar,
    total double
);

-- A reading is infinite where a qPCR well did not amplify. `limits` are the limits of detection.
create table raw.omics_features (
    matrix_id integer,
    feature varchar,
    input_name varchar,
    names varchar[],
    unit varchar,
    olink_id varchar,
    readings float[],
    limits float[]
);

create table raw.omics_rejections (
    matrix_id integer,
    file_id integer,
    source_row bigint,
    source_column varchar,
    feature varchar,
    written varchar,
    is_placeholder boolean
);

-- Each name by which an analysis or a library model asks for a feature.
create table raw.named_features (variable varchar, input_name varchar);
