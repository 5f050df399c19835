-- One row per cell and patient, timed from their index time. An undated table is at day 0. A cell that is keyed by
-- person has a row for each of that person's stays.
{{ config(materialized='view') }}

with patients as materialized (
    select
        *,
        false as is_by_person,
        patient_id as record_id,
        false as follows_a_stay
    from {{ ref('stg_patients') }}
    union all
    select
        *,
        true as is_by_person,
        person_id as record_id,
        index_at > min(index_at) over (partition by dataset, person_id) as follows_a_stay
    from {{ ref('stg_patients') }}
    where dataset in (select fields.dataset from {{ ref('stg_fields') }} as fields where fields.is_by_person)
)

select
    cells.field_id,
    cells.source_row,
    fields.dataset,
    fields.role,
    fields.name,
    fields.decimal_mark,
    fields.is_dated,
    fields.is_by_person,
    patients.follows_a_stay,
    patients.index_instant,
    cells.patient_id,
    patients.patient_key,
    cells.written,
    cells.meaning,
    coalesce(cells.unit, site_units.site_unit, fields.unit) as unit,
    -- Hours order the records of a day, even where there is no index time to count from.
    case
        when not coalesce(fields.is_in_hours, false) or fields.role = 'follow_up' then cells.instant
        when patients.index_at is null then {{ add_days("timestamp '1970-01-01'", 'cells.day_number') }}
        else {{ add_days('patients.index_instant', 'cells.day_number') }}
    end as instant,
    case
        when fields.is_in_hours and fields.role <> 'follow_up' and patients.index_instant is not null
            then {{ add_days('patients.index_at', 'cells.day_number') }}
        else cells.recorded_at
    end as clock_time,
    coalesce(cells.is_baseline, false) as is_flagged,
    case
        when fields.is_dated then {{ compute_elapsed_days('recorded_at', 'cells.instant', 'day_number') }}
        when fields.role = 'variable' then 0
    end as days,
    case
        when fields.is_dated then {{ compute_calendar_day('clock_time', 'day_number') }}
        when fields.role = 'variable' then 0
    end as day,
    case
        -- Beside an index with a time of day, a result with a date alone is not certainly known until that day ends.
        when cells.available_at is not null and cells.available_instant is null and patients.index_instant is not null
            then (date_diff('second', patients.index_at, cells.available_at::date + interval 1 day) - 1) / 86400
        else {{ compute_elapsed_days('available_at', 'available_instant', 'available_day_number') }}
    end as available_days,
    {{ compute_elapsed_days('end_at', 'end_instant', 'end_day_number') }} as end_days,
    cells.recorded_at is not null or cells.day_number is not null as has_time,
    case
        when patients.patient_key is null
            then 'its patient is not in the patients table (to pass over such rows, add unknown_patients: ignore)'
        else cells.problem
    end as problem
from {{ source('raw', 'cells') }} as cells
inner join {{ ref('stg_fields') }} as fields on cells.field_id = fields.field_id
left join patients
    on
        fields.dataset = patients.dataset and fields.is_by_person = patients.is_by_person
        and cells.patient_id = patients.record_id
left join {{ ref('stg_site_units') }} as site_units
    on cells.field_id = site_units.field_id and patients.patient_key = site_units.patient_key
where patients.patient_key is not null or not fields.ignores_unknown_patients
