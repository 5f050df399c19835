-- One row per prediction point and variable or feature that has a measured, derived or default value. The candidates
-- of aggregate_variables and aggregate_codes are left out.
-- Each `ref` is repeated, because DuckDB materialises a CTE that is read twice.
-- depends_on: {{ ref('int_patient_values') }}
-- depends_on: {{ ref('int_points') }}
{{ config(materialized='view') }}
{% set has_prediction_times = has_raw_rows('prediction_times') %}

-- The linter cannot compute the indentation of a loop that it does not enter.
-- noqa: disable=LT02
with computed as (
    {% for each in get_variables() if not each['is_candidate'] %}
        {% set is_computed = each['derived_from'] or each['is_feature'] or each['has_default'] %}
        {% if is_computed or (has_prediction_times and has_readings(each)) %}
            select
                patient_key,
                {{ quote_literal(each['variable']) }} as variable,
                {% if each['type'] == 'category' %}
                    {{ render_column(each) }} as label
                {% else %}
                    {{ render_column(each) }}::double as value,
                    ranges[{{ quote_literal(each['variable']) }}][1] as low,
                    ranges[{{ quote_literal(each['variable']) }}][2] as high
                {% endif %}
            from {{ ref('int_patient_values') }}
            {% if not is_computed %}
                where patient_key in (select point_key from {{ ref('int_points') }} where not is_baseline)
            {% endif %}
            union all by name
        {% endif %}
    {% endfor %}
    select * from {{ ref('int_settled_baseline') }}
    where false
),

computable as (
    select * from {{ ref('stg_variables') }}
    where derived_from is not null or has_default
),

measured_overrides as (
    select * from {{ ref('int_settled_baseline') }}
    semi join computable using (variable)
)

select * from {{ ref('int_settled_baseline') }}
union all by name
select computed.* from computed
anti join measured_overrides using (patient_key, variable)
where coalesce(computed.value, computed.low) is not null or computed.label is not null
