{#
    One row per point, with a column for each coded feature among `definitions`. A feature is missing in a dataset
    that has no record in any of its code systems.
#}
{% macro select_coded_values(definitions) %}
{% set names = definitions | map(attribute='feature') | unique | list %}
{% set variables = get_variables_by_name() %}
{% set scopes = definitions | map(attribute='scope') | unique | list %}

with definitions as (
    select * from {{ source('raw', 'feature_definitions') }}
    where kind = 'codes'
),

patterns as materialized (
    select
        feature,
        dataset,
        {{ normalise_code_system('pattern.code_system') }} as code_system,
        {{ normalise_code('pattern.code') }} as code,
        regexp_matches(pattern.code, '[*?]') as has_wildcard
    from (select feature, dataset, unnest(patterns) as pattern from definitions)
),

codes as materialized (
    select distinct dataset, code_system, code from {{ ref('stg_coded_records') }}
    where rejection is null
),

matches as (
    select feature, dataset, code_system, code from patterns
    where not has_wildcard
    union
    select wildcards.feature, codes.*
    from (
        select
            feature,
            dataset,
            code_system,
            list(replace(replace(regexp_replace(code, '([%_!])', '!\1', 'g'), '*', '%'), '?', '_')) as like_patterns
        from patterns
        where has_wildcard
        group by all
    ) as wildcards
    inner join codes on wildcards.dataset = codes.dataset and wildcards.code_system = codes.code_system
    where list_bool_or(list_transform(wildcards.like_patterns, lambda pattern: codes.code like pattern escape '!'))
),

records as (
    select * from {{ select_timed_codes() }}
    semi join matches using (dataset, code_system, code)
),

-- With dates alone, a window between two days includes its last, except for diagnoses.
counts as (
    {% for scope in scopes %}
        select
            point_key,
            feature,
            count(*) as n_records
        from (
            select
                points.point_key,
                definitions.feature,
                records.seconds,
                if(
                    definitions.start_seconds is not null and records.is_calendar_day,
                    records.known_seconds - 86399,
                    records.known_seconds
                ) as known_seconds,
                {{ render_window_limits(
                    'definitions.start_seconds', 'definitions.end_seconds', 'definitions.since_index'
                ) }}
            from ({{ select_records_in_scope('records', scope) }}) as records
            inner join matches using (dataset, code_system, code)
            inner join definitions using (dataset, feature)
            inner join {{ select_point_times() }} as points on records.patient_key = points.patient_key
            where definitions.scope {{ '= ' ~ quote_literal(scope) if scope else 'is null' }}
        )
        where seconds between window_start and window_end and known_seconds <= known_by
        group by point_key, feature
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

{% set placeholders %}{% for name in names %}{{ quote_literal(name) }} as v{{ loop.index0 }}, {% endfor %}{% endset %}

wide_counts as (
    pivot counts on feature in ({{ placeholders }}) using first(n_records) group by point_key
),

zero_counts as (
    pivot (select dataset, feature from patterns semi join codes using (dataset, code_system))
    on feature in ({{ placeholders }}) using min(0) group by dataset
)

select
    points.point_key as _point_key,
    {% for name in names %}
        coalesce(wide_counts.v{{ loop.index0 }}, zero_counts.v{{ loop.index0 }})::{{ get_sql_type(variables[name]['type']) }}
            as {{ quote_identifier(name) }},
    {% endfor %}
from {{ ref('int_points') }} as points
left join wide_counts on points.point_key = wide_counts.point_key
left join zero_counts on points.dataset = zero_counts.dataset
{% endmacro %}

{#
    The accepted coded records, timed in seconds. One with a date alone is known from the end of its day.
    `is_calendar_day` marks those of a stay that is counted in whole days, but no ICD code: that may be dated by a
    discharge on the index day.
#}
{% macro select_timed_codes() -%}
    (
        select
            records.dataset,
            records.patient_key,
            records.is_by_person,
            records.code_system,
            records.code,
            {{ convert_to_seconds('records.days') }} as seconds,
            records.days % 1 = 0 and not fields.is_in_hours
            and (records.instant is null or (patients.index_instant is null and patients.index_at is not null))
                as is_date,
            seconds + if(is_date, 86399 - coalesce(patients.index_clock_seconds, 0), 0) as known_seconds,
            is_date and patients.index_instant is null and not starts_with(records.code_system, 'icd') as is_calendar_day
        from {{ ref('stg_coded_records') }} as records
        inner join {{ ref('stg_fields') }} as fields on records.field_id = fields.field_id
        inner join {{ select_index_times() }} as patients on records.patient_key = patients.patient_key
        where records.rejection is null
    )
{%- endmacro %}
