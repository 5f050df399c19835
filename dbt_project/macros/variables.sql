{# Each variable with its type and whether any file has it. Unit tests override this. #}
{% macro get_variables() %}
    {% set relation = ref('stg_variables') %}
    {% set query %}
        select variable, type, is_mapped, derived_from, is_feature, is_candidate, has_default
        from {{ relation }}
        where not is_stored_only
        order by 1
    {% endset %}
    {{ return(fetch_rows(query, [relation])) }}
{% endmacro %}

{% macro get_variables_by_name() %}
    {% set variables = {} %}
    {% for each in get_variables() %}
        {% do variables.update({each['variable']: each}) %}
    {% endfor %}
    {{ return(variables) }}
{% endmacro %}

{% macro get_sql_type(variable_type) -%}
    {{ {'number': 'double', 'boolean': 'boolean', 'category': 'varchar'}[variable_type] }}
{%- endmacro %}

{# The rows of a query about earlier models, or none while dbt is only parsing. #}
{% macro fetch_rows(query, relations) %}
    {% if not execute %}
        {{ return([]) }}
    {% endif %}
    {% for relation in relations if not load_relation(relation) %}
        {{ return([]) }}
    {% endfor %}
    {{ return(run_query(query).rows) }}
{% endmacro %}

{# Like fetch_rows, but sorted, and through JSON, because dbt turns lists into text and numbers into decimals. #}
{% macro fetch_records(query, relations) %}
    {% set text = 'select to_json(record)::varchar as json from (' ~ query ~ ') as record order by 1' %}
    {% set records = [] %}
    {% for row in fetch_rows(text, relations) %}
        {% do records.append(fromjson(row['json'])) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}

{# One row per patient_key of `readings`, and a column of `source_column` for each variable in `names`. #}
{% macro pivot_variables(readings, source_column, names) %}
    pivot (select patient_key, variable, {{ source_column }} from {{ readings }} where {{ source_column }} is not null)
    on variable in ({% for name in names %}{{ quote_literal(name) }}{{ ', ' if not loop.last }}{% endfor %})
    using any_value({{ source_column }})
    group by patient_key
{% endmacro %}

{# The standard deviation of the logarithm, from a list of quartiles. The floor covers values that barely vary. #}
{% macro estimate_log_std_dev(quartiles) -%}
    greatest(ln(greatest({{ quartiles }}[3], 1e-9) / greatest({{ quartiles }}[1], 1e-9)) / 1.349, 0.05)
{%- endmacro %}

{# Each status as a reading of who_score. #}
{% macro select_status_readings() -%}
    select
        field_id,
        source_row,
        patient_key,
        'who_score' as variable,
        days,
        day,
        instant,
        false as is_flagged,
        case when who_low = who_high then who_low end as value,
        case when who_low < who_high then who_low end as low,
        case when who_low < who_high then who_high end as high,
        case when who_low < who_high then who_low || '-' || who_high end as label
    from {{ ref('stg_status') }}
{%- endmacro %}

{# The id columns of a table of values, from stg_patients under the alias `patients`. #}
{% macro render_patient_columns(key) -%}
    {{ key }} as patient_key,
    patients.dataset,
    patients.patient_id,
    patients.person_id,
    patients.index_at,
    patients.site,
    patients.trial,
    patients.arm,
    patients.enrollment_quarter
{%- endmacro %}

{# The column of `variable`, a row of get_variables. A derived category that is `unknown` is null. #}
{% macro render_column(variable) -%}
    {%- if variable['type'] == 'category' and variable['derived_from'] and not variable['is_feature'] -%}
        nullif({{ quote_identifier(variable['variable']) }}, 'unknown')
    {%- else -%}
        {{ quote_identifier(variable['variable']) }}
    {%- endif -%}
{%- endmacro %}

{# Whether `variable`, a row of get_variables, can have readings: from a file, or from statuses and oxygen records. #}
{% macro has_readings(variable) %}
    {% set indirect = ('who_score', 'on_oxygen', 'fio2', 'oxygen_flow', 'spo2_room_air', 'spo2_fio2', 'pao2_fio2') %}
    {{ return(variable['is_mapped'] or variable['variable'] in indirect) }}
{% endmacro %}
