-- One row per prediction point: each patient's baseline, whose key is the patient's; a copy of it for each event that
-- could cut it short; and each declared prediction time.
-- depends_on: {{ ref('chk_prediction_times') }}

with further_points as (
    select
        null::integer as patient_key,
        null::double as hours,
        null::double as cut_days,
        null::integer as cut_day,
        null::timestamp as cut_instant
    where false
    {% if has_raw_rows('analyses') %}
        union by name
        select
            patient_key,
            cut_days,
            cut_day,
            cut_instant
        from {{ ref('int_event_cuts') }}
        where is_in_reach
    {% endif %}
    {% if has_raw_rows('prediction_times') %}
        union by name
        select
            patient_key,
            hours
        from {{ select_scheduled_times() }}
    {% endif %}
),

points as (
    select
        *,
        (select max(patients.patient_key) from {{ ref('stg_patients') }} as patients)
        + row_number() over (order by patient_key, hours, cut_day, cut_instant, cut_days) as point_key
    from further_points
    union all by name
    select
        patient_key,
        patient_key as point_key
    from {{ ref('stg_patients') }}
)

select
    points.point_key::integer as point_key,
    points.patient_key,
    patients.dataset,
    points.hours is null as is_baseline,
    points.hours,
    coalesce(points.hours / 24, 0) as days,
    case
        when patients.index_instant is not null
            then date_diff('day', patients.index_at::date, {{ add_days('patients.index_at', 'days') }}::date)
        else floor(days)
    end::integer as day,
    {{ add_days('patients.index_instant', 'days') }} as instant,
    points.cut_days,
    points.cut_day,
    points.cut_instant
from points
inner join {{ ref('stg_patients') }} as patients on points.patient_key = patients.patient_key
