{# Each cohort's conditions, which ingest has checked to be single expressions. #}
{% macro get_cohort_rules() %}
    {% set query %}
        select analysis, cohort, dataset, step, condition
        from {{ source('raw', 'cohort_rules') }} inner join {{ source('raw', 'cohorts') }} using (analysis, cohort)
        order by all
    {% endset %}
    {{ return(fetch_rows(query, [])) }}
{% endmacro %}

{% macro get_single_predictors() %}
    {% set query = 'select analysis, variable from ' ~ source('raw', 'analysis_predictors') ~ ' order by all' %}
    {{ return(fetch_rows(query, [])) }}
{% endmacro %}

{# The variables that the analyses' models and single predictors read. #}
{% macro get_scored_variables() %}
    {% set models = ref('int_analysis_models') %}
    {% set query %}
        select unnest(required_inputs || optional_inputs) as variable from {{ models }}
        union
        select variable from {{ source('raw', 'analysis_predictors') }}
    {% endset %}
    {% set names = (get_variables() | list + get_named_features() | list) | map(attribute='variable') | list %}
    {{ return(fetch_rows(query, [models]) | map(attribute='variable') | select('in', names) | sort) }}
{% endmacro %}

{% macro get_imputed_variables() %}
    {% set relation = ref('int_imputations') %}
    {% set names = (get_variables() | list + get_named_features() | list) | map(attribute='variable') | list %}
    {% set columns = fetch_rows('describe ' ~ relation, [relation]) | map(attribute='column_name') %}
    {{ return(columns | select('in', names) | list) }}
{% endmacro %}

{% macro describe_failed_rule(is_unknown, rule) -%}
    case when {{ is_unknown }} then 'not known whether: ' else 'does not meet: ' end || {{ rule }}
{%- endmacro %}
