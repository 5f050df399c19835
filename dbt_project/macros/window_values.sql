{# dbt finds a model's parents while it parses, when no feature is known yet. #}
{% macro declare_feature_dependencies() %}
    {% if not execute %}
        {% for name in (
            'stg_readings', 'stg_status', 'stg_coded_records', 'stg_fields', 'level_ranks', 'oxygen_devices'
        ) %}
            {% do ref(name) %}
        {% endfor %}
        {% do add_derived_values('patients') %}
    {% endif %}
{% endmacro %}

{#
    What select_window_values computes: each aggregate feature, and each plain variable at declared prediction times,
    which is its last value if that is recent enough. Each is a row like those of get_feature_definitions.
#}
{% macro get_window_definitions() %}
    {% set definitions = get_feature_definitions() | selectattr('kind', '==', 'aggregate') | list %}
    {% set timed_datasets = get_timed_datasets() %}
    {% if timed_datasets %}
        {% set variables, fields = get_variables_by_name(), get_mapped_fields() %}
        {% for row in timed_datasets %}
            {% set own_fields = fields | selectattr('dataset', '==', row['dataset']) | list %}
            {% for name, variable in variables.items() if not variable['is_feature'] %}
                {# Others are derived from the last values. These need inputs that were measured together. #}
                {% set is_paired = name in get_oxygen_variables() + ['spo2_fio2', 'spo2_room_air', 'pao2_fio2'] %}
                {% set sources = list_series_sources(name, variables) if is_paired else [name] %}
                {% set matches = own_fields | selectattr('variable', 'in', sources) | list %}
                {% if matches %}
                    {% do definitions.append({
                        'feature': name, 'variable': name, 'variable_type': variable['type'], 'aggregate': 'current',
                        'start_seconds': none if name in get_stable_variables() else -row['window_seconds'],
                        'end_seconds': 0, 'scope': none, 'since_index': false, 'datasets': [row['dataset']],
                        'keeps_undated': matches | selectattr('has_undated') | list | length > 0
                    }) %}
                {% endif %}
            {% endfor %}
        {% endfor %}
    {% endif %}
    {{ return(definitions) }}
{% endmacro %}

{# The datasets that have declared prediction times, each with the age at which a value expires. #}
{% macro get_timed_datasets() %}
    {% set query %}
        select dataset, round(baseline_window_hours * 3600)::bigint as window_seconds
        from {{ source('raw', 'datasets') }}
        where dataset in (select dataset from {{ ref('int_points') }} where not is_baseline)
    {% endset %}
    {{ return(fetch_records(query, [ref('int_points')])) }}
{% endmacro %}

{# One row per dataset and variable that its files have. #}
{% macro get_mapped_fields() %}
    {% set query %}
        select dataset, if(role = 'variable', name, 'who_score') as variable, bool_or(not is_dated) as has_undated
        from {{ ref('stg_fields') }}
        where role in ('variable', 'status', 'support_flag')
        group by all
    {% endset %}
    {{ return(fetch_records(query, [ref('stg_fields')])) }}
{% endmacro %}

{# The variables that have `ranges` or `intervals` among their readings. #}
{% macro get_irregular_variables() %}
    {% set query %}
        select
            coalesce(list(distinct variable) filter (where low is not null), []) || ['who_score'] as ranges,
            coalesce(list(distinct variable) filter (where end_days is not null), []) as intervals
        from {{ ref('stg_readings') }}
        where low is not null or end_days is not null
    {% endset %}
    {{ return(fetch_records(query, [ref('stg_readings')])[0]) }}
{% endmacro %}

{#
    One row per point, with a column for each of `definitions`, their `ranges`, and the variables `_defaulted`.
    Definitions that share a window share one join with the readings.
#}
{% macro select_window_values(definitions) %}
{% set variables, fields, irregular = get_variables_by_name(), get_mapped_fields(), get_irregular_variables() %}
{% set defaults = get_default_values() %}
{% set windows, scopes, cases, bounds, defaulted = {}, {}, {}, [], [] %}

{% for each in definitions %}
    {% set name, aggregate = each['variable'], each['aggregate'] %}
    {% set own_defaults = defaults | selectattr('variable', '==', name) | list if aggregate != 'current' else [] %}
    {% set sources = list_series_sources(name, variables) %}
    {% set interval_sources = sources if name in get_oxygen_variables() else [name] %}
    {% set settings = {
        'start': each['start_seconds'], 'end': each['end_seconds'], 'since_index': each['since_index'],
        'scope': each['scope'] or 'default', 'keeps_undated': each.get('keeps_undated', false),
        'is_category': each['variable_type'] == 'category', 'has_ranges': name in irregular['ranges'],
        'has_intervals': interval_sources | select('in', irregular['intervals']) | list | length > 0,
    } %}
    {# A plain variable takes its default later, after derivation. #}
    {% do settings.update({'fills_gaps': settings['has_intervals'] and own_defaults | length > 0}) %}
    {% set window = windows.setdefault(
        settings | string, dict(settings, alias='window_' ~ windows | length, names=[], aggregates={}, datasets=[])
    ) %}
    {% if name not in window['names'] %}{% do window['names'].append(name) %}{% endif %}
    {% do window['datasets'].extend(each['datasets']) %}
    {% do window.update({'has_features': window.get('has_features') or aggregate != 'current'}) %}
    {% do scopes.setdefault(settings['scope'], []).append(name) %}

    {% set column_name = 'last' if aggregate == 'current' and not settings['has_intervals'] else aggregate %}
    {% set column_name = column_name ~ (each.get('slope_seconds') or '') %}
    {% set prefix = window['alias'] ~ '.v' ~ window['names'].index(name) ~ '_' %}
    {% set has_bounds = settings['has_ranges'] and aggregate not in ('count', 'slope') %}
    {% for bound in ('low', 'high') if bound == 'low' or has_bounds %}
        {% do window['aggregates'].update({column_name ~ '_' ~ bound: render_aggregate(each, bound, window)}) %}
    {% endfor %}
    {% set low, high = prefix ~ column_name ~ '_low', prefix ~ column_name ~ '_high' %}
    {% set value = 'case when ' ~ low ~ ' = ' ~ high ~ ' then ' ~ low ~ ' end' if has_bounds else low %}

    {% for dataset in each['datasets'] %}
        {% set applies = 'points.dataset = ' ~ quote_literal(dataset) ~ (' and not points.is_baseline' if aggregate == 'current' else '') %}
        {% set own_cases = cases.setdefault(each['feature'], []) %}
        {% for default in own_defaults if default['dataset'] == dataset and takes_default(aggregate, default) %}
            {% do window['aggregates'].update({'has_gap': 'bool_or(is_gap)' if settings['fills_gaps'] else 'false'}) %}
            {% do own_cases.append((applies ~ ' and ' ~ prefix ~ 'has_gap is null', render_default(default))) %}
            {% do defaulted.append((applies ~ ' and ' ~ prefix ~ 'has_gap is not false', name)) %}
        {% endfor %}
        {% if aggregate != 'count' %}
            {% do own_cases.append((applies, value)) %}
        {% elif fields | selectattr('dataset', '==', dataset) | selectattr('variable', 'in', sources) | list %}
            {% do own_cases.append((applies, 'coalesce(' ~ value ~ ', 0)')) %}
        {% endif %}
        {% if has_bounds %}{% do bounds.append((applies, each['feature'], low, high)) %}{% endif %}
    {% endfor %}
{% endfor %}

with points as materialized {{ select_point_times() }},

{% for scope, names in scopes.items() %}
    {{ scope }}_series as materialized (
        select
            * replace (variable::enum({{ quote_literals(names | unique | list) }}) as variable),
            -- Of two readings of one time, the one that became known later is a correction.
            order_seconds * 1073741824 + least(greatest(known_seconds - seconds + 1, 0), 1073741823) as order_key
        from ({{ select_series(names | unique | list, scope, variables, fields | map(attribute='variable') | list) }})
        where variable in ({{ quote_literals(names | unique | list) }})
        -- With each patient's rows together, the groups of the aggregates below stay in the processor's cache.
        order by patient_key
    ),
{% endfor %}

-- Indexing lists makes the columns in half the time of `pivot`.
{% for window in windows.values() %}
    {{ window['alias'] }} as (
        select
            point_key,
            {% for name in window['names'] %}
                {% set prefix = 'v' ~ loop.index0 %}
                list_position(codes, {{ (scopes[window['scope']] | unique | list).index(name) }}) as {{ prefix }},
                {% for column in window['aggregates'] %}
                    {{ column }}[{{ prefix }}] as {{ prefix }}_{{ column }},
                {% endfor %}
            {% endfor %}
        from (
            select
                point_key,
                list(enum_code(variable)) as codes,
                {% for column in window['aggregates'] %}list({{ column }}) as {{ column }}, {% endfor %}
            from (
                select
                    point_key,
                    variable,
                    {% for column, expression in window['aggregates'].items() %}
                        {{ expression }} as {{ column }},
                    {% endfor %}
                from ({{ select_window_readings(window) }})
                group by point_key, variable
            )
            group by point_key
        )
    ){{ ',' if not loop.last }}
{% endfor %}

select
    points.point_key as _point_key,
    {% for name, own_cases in cases.items() %}
        case
            {% for condition, value in own_cases or [('false', 'null')] %}
                when {{ condition }} then {{ value }}
            {% endfor %}
        end::{{ get_sql_type(variables[name]['type']) }} as {{ quote_identifier(name) }},
    {% endfor %}
    map_from_entries(nullif(list_filter([
        {% for applies, name, low, high in bounds %}
            case when {{ applies }} and {{ low }} < {{ high }} then {'key': {{ quote_literal(name) }}, 'value': [{{ low }}, {{ high }}]} end,
        {% endfor %}
        null::struct(key varchar, value double[])
    ], lambda entry: entry is not null), []))::map(varchar, double[]) as _ranges,
    {{ list_defaulted(defaulted | unique | list) }} as _defaulted
from points
{% for window in windows.values() %}
    left join {{ window['alias'] }} on points.point_key = {{ window['alias'] }}.point_key
{% endfor %}
{% endmacro %}

{# Whether `aggregate` of no readings is the variable's `default`. #}
{% macro takes_default(aggregate, default) %}
    {{ return(aggregate in ('first', 'last', 'min', 'max', 'mean') or (aggregate == 'sum' and default['value'] == 0)) }}
{% endmacro %}

{# The aggregate of `definition` over the rows of select_window_readings. `bound` is low or high. #}
{% macro render_aggregate(definition, bound, window) -%}
    {%- set aggregate = definition['aggregate'] -%}
    {%- set value = 'label' if window['is_category'] else bound -%}
    {%- set order = '(order_key, low, label)' if window['has_intervals'] else 'order_key' -%}
    {%- set has_two_times = 'min(order_seconds) filter (where n > 0) < max(order_seconds) filter (where n > 0)' -%}
    {%- if aggregate == 'first' -%}
        arg_min({{ value }}, {{ order }})
    {%- elif aggregate in ('last', 'current') and not window['has_intervals'] -%}
        arg_max_null({{ value }}, order_key)
    {%- elif aggregate == 'last' -%}
        arg_max_null({{ value }}, (is_current, {{ order }}))
    {%- elif aggregate == 'current' -%}
        arg_max_null({{ value }}, {{ order }}) filter (where is_current)
    {%- elif aggregate in ('min', 'max') -%}
        {{ 'arg_' ~ aggregate ~ '(label, low)' if window['is_category'] else aggregate ~ '(' ~ aggregate ~ '_' ~ bound ~ ')' }}
    {%- elif aggregate == 'count' -%}
        sum(n::double)
    {%- elif aggregate == 'sum' -%}
        round(sum(sum_{{ bound }}), 9)
    {%- elif aggregate == 'mean' -%}
        round(coalesce(
            {% if window['has_intervals'] %}
                sum({{ bound }} * duration) filter (where duration > 0) / sum(duration) filter (where duration > 0),
            {% endif %}
            sum(sum_{{ bound }}) / nullif(sum(n), 0)
        ), 9)
    {%- elif aggregate == 'change' -%}
        case
            when {{ has_two_times }}
                then round(
                    arg_max({{ bound }}, {{ order }})
                    - arg_min({{ {'low': 'high', 'high': 'low'}[bound] if window['has_ranges'] else 'low' }}, {{ order }}),
                    9
                )
        end
    {%- else -%}
        {#- Least squares over every reading. The sums of times are integers, so that they cancel exactly. -#}
        {%- set time = '(order_seconds - point_seconds)' -%}
        case
            when {{ has_two_times }} {{ 'and bool_and(sum_low = sum_high)' if window['has_ranges'] }}
                then round(
                    {{ definition['slope_seconds'] }}
                    * (sum(n) * fsum({{ time }} * sum_low) - sum(n * {{ time }}) * fsum(sum_low))
                    / (sum(n) * sum((n * {{ time }})::hugeint * {{ time }}) - sum(n * {{ time }}) * sum(n * {{ time }})),
                    9
                )
        end
    {%- endif -%}
{%- endmacro %}

{# One row per point and row of the series that is in `window` and known in time. #}
{% macro select_window_readings(window) %}
with limits as (
    select
        points.point_key,
        points.patient_key,
        points.dataset,
        points.seconds as point_seconds,
        {{ render_window_limits(
            'null::bigint' if window['start'] is none else window['start'],
            'null::bigint' if window['end'] is none else window['end'],
            window['since_index'] | lower
        ) }}
    from points
    where
        points.dataset in ({{ quote_literals(window['datasets'] | unique | list) }})
        {{ 'and not points.is_baseline' if not window['has_features'] }}
),

matched as (
    select
        limits.* exclude (patient_key),
        series.*
    from {{ window['scope'] }}_series as series
    inner join limits
        on
            series.patient_key = limits.patient_key
            and series.seconds <= limits.window_end and series.known_seconds <= limits.known_by
            and (
                series.seconds >= limits.window_start
                {{ 'or series.end_seconds > limits.window_start' if window['has_intervals'] }}
                {{ 'or series.known_seconds < series.seconds' if window['keeps_undated'] }}
            )
    where series.variable in ({{ quote_literals(window['names']) }})
)

{{ select_window_intervals('matched', window['fills_gaps']) if window['has_intervals'] else 'select * from matched' }}
{% endmacro %}

{#
    `matched`, with each interval's `duration` inside the window, and whether it `is_current` at the window's end.
    With `fills_gaps`, each stretch since the index that no interval covers is a further row, of the default value.
#}
{% macro select_window_intervals(matched, fills_gaps) %}
select * from (
    with clipped as (
        select
            *,
            greatest(seconds, window_start) as start_at,
            least(coalesce(end_seconds, seconds), window_end) as stop_at,
            coalesce(end_seconds > window_end, true) as is_current
        from {{ matched }}
        where window_start <= window_end
    ),

    gaps as (
        select
            point_key,
            dataset,
            variable,
            coalesce(
                max(stop_at) over (
                    partition by point_key, variable order by start_at, stop_at
                    rows between unbounded preceding and 1 preceding
                ),
                greatest(window_start, 0)
            ) as start_at,
            clipped.start_at as stop_at,
            false as is_current
        from clipped
        where end_seconds is not null
        union all
        select point_key, dataset, variable, max(stop_at), window_end, true
        from clipped
        where window_end < {{ get_unlimited_seconds() }}
        group by point_key, dataset, variable, window_end
        having not bool_or(is_current)
    )

    select
        *,
        stop_at - start_at as duration,
        false as is_gap
    from clipped
    {% if fills_gaps %}
        union all by name
        select
            gaps.*,
            gaps.start_at * 1073741824 as order_key,
            gaps.stop_at - gaps.start_at as duration,
            true as is_gap,
            0 as n,
            defaults.label,
            {% for column in ('low', 'high', 'min_low', 'min_high', 'max_low', 'max_high') %}
                coalesce(defaults.value, ranks.severity) as {{ column }},
            {% endfor %}
        from gaps
        inner join {{ source('raw', 'default_values') }} as defaults
            on gaps.dataset = defaults.dataset and gaps.variable::varchar = defaults.variable
        left join {{ ref('level_ranks') }} as ranks on defaults.variable = ranks.variable and defaults.label = ranks.level
        where gaps.start_at < gaps.stop_at or gaps.is_current
    {% endif %}
)
{% endmacro %}
