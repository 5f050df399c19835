-- Patients whose repeated rows disagree, or whose follow-up ends before it starts.

with repeated as (
    select * from {{ ref('stg_patients') }}
    where n_rows > 1
),

patient_rows as (
    select
        files.dataset,
        coalesce(origins.file_name, files.file_name) as file_name,
        patient_rows.* replace (coalesce(origins.file_row, patient_rows.source_row) as source_row)
    from {{ source('raw', 'patient_rows') }} as patient_rows
    inner join {{ source('raw', 'files') }} as files on patient_rows.file_id = files.file_id
    {{ join_row_origins('files.file_id', 'files.row_origin_index', 'patient_rows.source_row') }}
),

patient_attributes as (
    select
        patient_rows.dataset,
        patient_rows.patient_id,
        patient_rows.file_name,
        patient_rows.source_row,
        unnest(['person', 'index_time', 'follow_up_end', 'follow_up_days', 'site', 'trial', 'arm']) as subject,
        unnest([
            patient_rows.person_id, patient_rows.index_at::varchar, patient_rows.follow_up_at::varchar,
            patient_rows.follow_up_days::varchar, patient_rows.site, patient_rows.trial, patient_rows.arm
        ]) as fact
    from patient_rows
    semi join repeated on patient_rows.dataset = repeated.dataset and patient_rows.patient_id = repeated.patient_id
    union all
    select
        repeated.dataset,
        repeated.patient_id,
        coalesce(origins.file_name, fields.file_name) as file_name,
        coalesce(origins.file_row, readings.source_row) as source_row,
        readings.variable || ' (column ''' || fields.source_column || ''')' as subject,
        coalesce(readings.label, printf('%.12g', readings.value)) as fact
    from {{ ref('stg_readings') }} as readings
    inner join repeated on readings.patient_key = repeated.patient_key
    inner join {{ ref('stg_fields') }} as fields on readings.field_id = fields.field_id
    {{ join_row_origins('fields.file_id', 'fields.origin_index', 'readings.source_row') }}
    where fields.mapped_as = 'patients' and fields.repeats is null and readings.rejection is null
),

conflicts as (
    select
        dataset,
        subject,
        patient_id,
        min((fact, file_name, source_row)) as one,
        max((fact, file_name, source_row)) as another
    from patient_attributes
    where fact is not null
    group by all
    having min(fact) <> max(fact)
)

select
    min(printf(
        'Patient ''%s'' has conflicting rows: %s is %s in %s, row %d, but %s in %s, row %d',
        patient_id, subject, one[1], one[2], one[3], another[1], another[2], another[3]
    )) || {{ format_remaining_count('count(*)') }}
    || '. A patient''s rows must agree: give each stay its own id, map changing values under measurements, '
    || 'or say how a variable''s values combine with repeats.' as message
from conflicts
group by dataset, subject

union all

select
    min(printf(
        '%s, row %d: the follow-up of patient ''%s'' ends before the index time',
        patient_rows.file_name, patient_rows.source_row, patients.patient_id
    )) || {{ format_remaining_count('count(distinct patients.patient_key)') }}
    || '. Check the dates, and date_order.' as message
from {{ ref('stg_patients') }} as patients
inner join patient_rows on patients.dataset = patient_rows.dataset and patients.patient_id = patient_rows.patient_id
where patients.follow_up_days < 0
group by patients.dataset
