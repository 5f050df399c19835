-- One row per prediction point and a column per variable: what was read from records, window aggregates and coded
-- features included. `ranges` maps each value known only as a range to its bounds.
-- `pivot` is linear in the variables, whereas an aggregate for each variable would test every row against them all.
{% set pivoted = {'value': [], 'label': []} %}
{% set columns = [] %}
{% set windows = get_window_definitions() %}
{% set coded = get_feature_definitions() | selectattr('kind', '==', 'codes') | list %}
{% set features = {'window_values': windows, 'coded_values': coded} %}
{{ declare_feature_dependencies() }}
{% for each in get_variables() %}
    {% set source_column = 'label' if each['type'] == 'category' else 'value' %}
    {% set is_read = has_readings(each) %}
    {% if is_read %}{% do pivoted[source_column].append(each['variable']) %}{% endif %}
    {% set name = quote_identifier(each['variable']) %}
    {% set sources = [(source_column ~ '_columns.' ~ name if is_read else 'null') ~ '::' ~ get_sql_type(each['type'])] %}
    {% for relation, rows in features.items() if each['variable'] in rows | map(attribute='feature') %}
        {% do sources.append(relation ~ '.' ~ name) %}
    {% endfor %}
    {% do columns.append('coalesce(' ~ sources | join(', ') ~ ') as ' ~ name) %}
{% endfor %}

-- The linter cannot compute the indentation around macros that render nothing.
-- noqa: disable=ST11,LT02
with
{% for source_column, names in pivoted.items() if names %}
    {{ source_column }}_columns as (
        {{ pivot_variables(ref('int_settled_baseline'), source_column, names) }}
    ),
{% endfor %}

{% if windows %}
    window_values as ({{ select_window_values(windows) }}),
{% endif %}

{% if coded %}
    coded_values as ({{ select_coded_values(coded) }}),
{% endif %}

ranges as (
    select
        patient_key,
        map(list(variable), list([low, high])) as ranges
    from {{ ref('int_settled_baseline') }}
    where low is not null
    group by patient_key
)

select
    {{ render_patient_columns('points.point_key') }},
    coalesce(points.hours, 0)::double as hours_from_index,
    {% for column in columns %}
        {{ column }},
    {% endfor %}
    {% if windows %}
        case
            when window_values._ranges is null then ranges.ranges
            else map_concat(ranges.ranges, window_values._ranges)
        end as ranges,
        window_values._defaulted
    {% else %}
        ranges.ranges,
        null::varchar[] as _defaulted
    {% endif %}
from {{ ref('int_points') }} as points
inner join {{ ref('stg_patients') }} as patients on points.patient_key = patients.patient_key
{% for source_column, names in pivoted.items() if names %}
    left join {{ source_column }}_columns on points.point_key = {{ source_column }}_columns.patient_key
{% endfor %}
{% for relation, rows in features.items() if rows %}
    left join {{ relation }} on points.point_key = {{ relation }}._point_key
{% endfor %}
left join ranges on points.point_key = ranges.patient_key
