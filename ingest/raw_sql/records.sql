create table raw.files (
    file_id integer,
    dataset varchar,
    mapped_as varchar,
    file_name varchar,
    sheet varchar,
    sha256 varchar,
    n_rows bigint,
    decimal_mark varchar,
    ignores_unknown_patients boolean,
    ignores_events_before_index boolean,
    is_by_person boolean,
    is_in_hours boolean,
    row_origin_index integer,
    part_checksums map(varchar, varchar)
);

-- A query, or a set of files, is one row of raw.files with rows numbered from 1. This has the file and row behind each.
-- `origin_index` is that of a field, or the file's `row_origin_index` if a patient's row has one origin.
create table raw.row_origins (file_id integer, origin_index integer, source_row bigint, file_name varchar, file_row bigint);

-- The ingest cache's index: the next ingest copies a file's rows if the file and its mapping are unchanged.
create table raw.reads (
    fingerprint varchar,
    findings varchar
);

-- One column of one file, or in a long file, one test.
-- `role` is variable, code, event, follow_up, status or support_flag.
create table raw.fields (
    field_id integer,
    file_id integer,
    role varchar,
    source_column varchar,
    name varchar,
    unit varchar,
    is_dated boolean,
    is_wide boolean,
    declared_events varchar[],
    declared_systems varchar[],
    unmapped_test varchar,
    origin_index integer,
    origin_column varchar,
    repeats varchar,
    site_units map(varchar, varchar)
);

-- A time is stored twice: as local time, and as an instant, which is null where only the date is known.
create table raw.patient_rows (
    file_id integer,
    source_row bigint,
    patient_id varchar,
    person_id varchar,
    index_at timestamp,
    index_instant timestamp,
    follow_up_at timestamp,
    follow_up_instant timestamp,
    follow_up_days double,
    site varchar,
    trial varchar,
    arm varchar
);

-- `written` is the cell, and `meaning` is its value after applying the declared codes, or a code's system.
-- `patient_id` is a person's id if the file is by person. Hours since the index are stored as a `day_number`.
create table raw.cells (
    field_id integer,
    source_row bigint,
    patient_id varchar,
    recorded_at timestamp,
    instant timestamp,
    day_number double,
    written varchar,
    meaning varchar,
    unit varchar,
    problem varchar,
    is_baseline boolean,
    available_at timestamp,
    available_instant timestamp,
    available_day_number double,
    end_at timestamp,
    end_instant timestamp,
    end_day_number double
);
