-- Readings that could be a baseline: inside the dataset's window either side of the index time, its ends
-- included, or flagged as the baseline at any time before it; and not after death. A result must be available by
-- the window's end. An interval that runs at the index is a reading then, and one that has ended is none.
-- A status recorded by the index day is a reading of who_score.
-- A baseline that an event cuts short has a copy of the readings before that event, under its own key.
{{ config(materialized='view') }}

with readings as (
    select
        * exclude (has_unit, rejected_number, rejection, measured_at, end_days, is_stored_only) replace (
            {% for column, at_index in (('days', 0), ('day', 0), ('instant', 'null')) %}
                case when days < 0 and end_days > 0 then {{ at_index }} else {{ column }} end as {{ column }},
            {% endfor %}
        ),
        coalesce(days < 0 and end_days > 0, false) as is_running
    from {{ ref('stg_readings') }}
    where rejection is null and is_stored_only is not true and not coalesce(days < 0 and end_days <= 0, false)
    union all by name
    {{ select_status_readings() }}
    where day <= 0
),

-- Joined first; otherwise DuckDB builds the hash table on the readings, and holds them all in memory.
points as materialized (
    select
        points.* exclude (days, day, instant),
        stays.death_day,
        stays.death_instant,
        datasets.baseline_window_hours / 24 as window_days
    from {{ ref('int_points') }} as points
    inner join {{ ref('int_stays') }} as stays on points.patient_key = stays.patient_key
    inner join {{ source('raw', 'datasets') }} as datasets on stays.dataset = datasets.dataset
    where points.is_baseline
)

select readings.* exclude (is_running) replace (points.point_key as patient_key)
from readings
inner join points on readings.patient_key = points.patient_key
left join {{ ref('stg_fields') }} as fields on readings.field_id = fields.field_id
where
    {{ is_in_baseline_window('readings', 'points.window_days') }}
    and coalesce(readings.available_days <= points.window_days, true)
    and not coalesce({{ is_after('readings', 'points.death') }}, false)
    and (readings.is_running or {{ precedes_cut('readings', 'points', 'fields.is_dated') }})
    and coalesce(
        readings.available_days
        < if({{ is_date_only('points.cut_days', 'points.cut_instant') }}, points.cut_day, points.cut_days),
        true
    )
