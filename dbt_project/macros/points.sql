{# Whether some feature's window ends after the prediction time. #}
{% macro has_features_after_index() %}
    {% set query %}
        select 1 from {{ source('raw', 'feature_definitions') }} where coalesce(end_seconds > 0, true) limit 1
    {% endset %}
    {{ return(fetch_rows(query, []) | length > 0) }}
{% endmacro %}

{# Whether the table `name` of raw has rows. True while dbt is parsing, so that it finds every `ref`. #}
{% macro has_raw_rows(name) %}
    {% set rows = fetch_rows('select 1 from ' ~ source('raw', name) ~ ' limit 1', []) %}
    {{ return(not execute or rows | length > 0) }}
{% endmacro %}

{#
    Whether `record` is known to precede the event at which `point` is cut; true if it has no cut. On the event's own
    day that takes a time of day on both sides. `is_dated` is an expression: an undated record always precedes it.
#}
{% macro precedes_cut(record, point, is_dated='true') -%}
    (
        {{ point }}.cut_days is null or not {{ is_dated }}
        or coalesce(
            {{ record }}.instant < {{ point }}.cut_instant,
            {{ record }}.day < {{ point }}.cut_day
            or (
                coalesce({{ record }}.instant, {{ point }}.cut_instant) is null
                and {{ record }}.days < {{ point }}.cut_days
            )
        )
    )
{%- endmacro %}

{# Whether a record with this time has a date and no time of day. #}
{% macro is_date_only(days, instant) -%}
    ({{ instant }} is null and {{ days }} % 1 = 0)
{%- endmacro %}

{# Days from `point` to a record: calendar days if it has a date alone, as from the index. #}
{% macro compute_days_from_point(days, instant, point) -%}
    round({{ days }} - case when {{ is_date_only(days, instant) }} then {{ point }}.day else {{ point }}.days end, 9)
{%- endmacro %}

{# One row per analysis, dataset, outcome that it may evaluate, and `part`: each of its `any_of`, or else itself. #}
{% macro select_outcome_parts() -%}
    (
        select distinct
            _used.analysis,
            cohorts.dataset,
            _used.outcome,
            unnest(case when _plans.form = 'composite' then _plans.any_of else [_plans.outcome] end) as part
        from (
            select analysis, outcome from {{ source('raw', 'analysis_outcomes') }}
            union
            select listed.analysis, models.outcome
            from {{ source('raw', 'analysis_models') }} as listed
            inner join {{ source('raw', 'models') }} as models on listed.model = models.model
            where listed.needs_own_outcome
        ) as _used
        inner join {{ source('raw', 'cohorts') }} as cohorts on _used.analysis = cohorts.analysis
        inner join {{ ref('int_outcome_plans') }} as _plans
            on cohorts.dataset = _plans.dataset and _used.outcome = _plans.outcome
    )
{%- endmacro %}

{# One row per analysis and variable that it reads, itself or through a model. #}
{% macro select_analysis_variables() -%}
    (
        select * from {{ source('raw', 'analysis_variables') }}
        union
        select analysis, unnest(required_inputs || optional_inputs), true from {{ ref('int_analysis_models') }}
        where reason is null
    )
{%- endmacro %}

{# The columns of int_patient_values that each analysis reads. None if no baseline is cut. #}
{% macro get_variables_to_compare() %}
    {% set relations = [ref('int_analysis_models'), ref('int_event_cuts'), ref('stg_variables')] %}
    {% set query %}
        select distinct analysis, variable from {{ select_analysis_variables() }}
        where
            analysis in (select analysis from {{ relations[1] }} where is_in_reach)
            and variable in (select variable from {{ relations[2] }})
        order by all
    {% endset %}
    {{ return(fetch_rows(query, relations)) }}
{% endmacro %}

{#
    One row per analysis with prediction times and patient, with the number of times scheduled. An interval runs to
    the first time after the stay, so that its end has a reason. `end_hours` is null or infinite if it has no end.
#}
{% macro select_schedules() -%}
    (
        select
            times.*,
            stays.dataset,
            stays.patient_key,
            least(
                24 * stays.death_days, 24 * stays.discharge_days, coalesce(times.until_hours, 24 * stays.follow_up_days)
            ) as end_hours,
            coalesce(
                len(times.hours),
                least(
                    greatest(floor((end_hours - times.from_hours) / times.interval_hours + 1e-9) + 2, 1),
                    floor((times.until_hours - times.from_hours) / times.interval_hours + 1e-9) + 1
                )
            ) as n_times
        from {{ source('raw', 'prediction_times') }} as times
        inner join (select distinct analysis, dataset from {{ source('raw', 'cohorts') }}) as cohorts
            on times.analysis = cohorts.analysis
        inner join {{ ref('int_stays') }} as stays on cohorts.dataset = stays.dataset
    )
{%- endmacro %}

{# One row per analysis with prediction times, patient and scheduled time. #}
{% macro select_scheduled_times() -%}
    (
        select
            analysis,
            dataset,
            patient_key,
            interval_hours is not null as is_interval,
            unnest(coalesce(
                hours, list_transform(range(n_times::bigint), lambda step: round(from_hours + step * interval_hours, 9))
            )) as hours
        from {{ select_schedules() }}
    )
{%- endmacro %}

{# The text of an `exclusion` of int_analysis_points. #}
{% macro describe_exclusion(exclusion) -%}
    case {{ exclusion }}
        when 'event' then 'not at risk: already has the outcome'
        when 'late_value' then 'not at risk: a baseline value was first measured at or after the event'
        when 'competing' then 'not at risk: has died or had a competing event'
        when 'discharged' then 'not at risk: has been discharged'
        when 'assessed' then 'not at risk: the outcome has been assessed'
        when 'not_followed' then 'not at risk: follow-up has ended'
        when 'unknown' then 'not known whether: at risk'
    end
{%- endmacro %}

{# One row per derived variable or feature and `source_variable` that it is computed from directly. #}
{% macro select_variable_sources() -%}
    (
        select variable, unnest(split(derived_from, ' ')) as source_variable from {{ ref('stg_variables') }}
        union
        select feature, variable from {{ source('raw', 'feature_definitions') }} where variable is not null
    )
{%- endmacro %}
