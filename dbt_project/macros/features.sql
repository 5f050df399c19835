{# The features that the study names: each `variable` with its `input_name`. #}
{% macro get_named_features() %}
    {{ return(fetch_rows('select * from ' ~ source('raw', 'named_features') ~ ' order by all', [])) }}
{% endmacro %}

{# The other features that fitted models read: those that a search of an assay chose. #}
{% macro get_selected_features() %}
    {% set models, variables = ref('int_fitted_models'), ref('int_dataset_variables') %}
    {% set query %}
        select distinct variable, variable as input_name
        from (select unnest(required_inputs || optional_inputs) as variable from {{ models }})
        where variable not in (select variable from {{ variables }})
            and variable in (select input_name from {{ source('raw', 'omics_features') }})
        order by all
    {% endset %}
    {{ return(fetch_rows(query, [models, variables])) }}
{% endmacro %}
