{# Features count time in whole seconds from the index, so that a window's ends compare exactly. #}
{% macro convert_to_seconds(days) -%}
    round({{ days }} * 86400)::bigint
{%- endmacro %}

{# Stands for an infinite number of seconds. #}
{% macro get_unlimited_seconds() -%}
    1000000000000000
{%- endmacro %}

{# stg_patients with `index_clock_seconds`: the index's time of day, or null if it has none. #}
{% macro select_index_times() -%}
    (
        select
            *,
            case when index_instant is not null then date_diff('second', index_at::date, index_at) end
                as index_clock_seconds
        from {{ ref('stg_patients') }}
    )
{%- endmacro %}

{#
    One row per point, with `seconds` from the index and the last second at which a value may have become known.
    An event with a date alone may have happened at the start of its day.
#}
{% macro select_point_times() -%}
    (
        select
            points.point_key,
            points.patient_key,
            points.dataset,
            points.is_baseline,
            {{ convert_to_seconds('points.days') }} as seconds,
            coalesce(
                case
                    when {{ is_date_only('points.cut_days', 'points.cut_instant') }}
                        then points.cut_day::bigint * 86400 - coalesce(patients.index_clock_seconds, 0)
                    else {{ convert_to_seconds('points.cut_days') }}
                end - 1,
                case when points.is_baseline then {{ get_unlimited_seconds() }} else {{ convert_to_seconds('points.days') }} end
            ) as cutoff_seconds
        from {{ ref('int_points') }} as points
        inner join {{ select_index_times() }} as patients on points.patient_key = patients.patient_key
    )
{%- endmacro %}

{# The columns that bound a window at `points`, from SQL expressions for its settings. A null end has no limit. #}
{% macro render_window_limits(start_seconds, end_seconds, since_index) -%}
    greatest(
        points.seconds + {{ start_seconds }}, case when {{ since_index }} then 0 else -{{ get_unlimited_seconds() }} end
    ) as window_start,
    least(points.seconds + {{ end_seconds }}, points.cutoff_seconds) as window_end,
    least(
        case when {{ end_seconds }} is not null then points.seconds + greatest({{ end_seconds }}, 0) end,
        points.cutoff_seconds
    ) as known_by
{%- endmacro %}

{#
    The rows of `records` that `scope` gives each stay, timed from that stay's index. `records` has patient_key,
    is_by_person, seconds, known_seconds and the `other_time_columns`. A row by person is already at each stay.
#}
{% macro select_records_in_scope(records, scope, other_time_columns=()) -%}
    select * from {{ records }}
    {% if scope == 'stay' %}
        where not is_by_person or seconds >= 0
    {% elif scope == 'prior_stays' %}
        where is_by_person and seconds < 0
    {% endif %}
    {% if scope in ('prior_stays', 'person') %}
        union all
        select
            records.* replace (
                pairs.patient_key as patient_key,
                {% for column in ('seconds',) + other_time_columns %}
                    records.{{ column }} + pairs.shift as {{ column }},
                {% endfor %}
                greatest(records.known_seconds, records.seconds) + pairs.shift + pairs.delay as known_seconds
            )
        from {{ records }} as records
        inner join (
            select
                stay.patient_key,
                other.patient_key as other_key,
                coalesce(
                    date_diff('second', stay.index_instant, other.index_instant),
                    date_diff('second', stay.index_at, other.index_at)
                ) as shift,
                if(other.index_instant is null and stay.index_instant is not null, 86399, 0) as delay
            from {{ ref('stg_patients') }} as stay
            inner join {{ ref('stg_patients') }} as other
                on stay.dataset = other.dataset and stay.person_id = other.person_id
            where stay.patient_key <> other.patient_key
        ) as pairs on records.patient_key = pairs.other_key
        where not records.is_by_person and pairs.shift {{ '< 0' if scope == 'prior_stays' else 'is not null' }}
    {% endif %}
{%- endmacro %}
