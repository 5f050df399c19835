{% macro clear_build_record() %}
    {% if flags.WHICH in ('build', 'run', 'seed', 'test', 'retry', 'snapshot') %}
        drop table if exists raw.complete_build
    {% endif %}
{% endmacro %}

{% macro record_complete_build(results) %}
    {% if execute and flags.WHICH == 'build' and not invocation_args_dict.get('empty') and not invocation_args_dict.get('sample') %}
        {% set passed = results | selectattr('status', 'in', ['success', 'pass', 'warn']) | map(attribute='node.unique_id') | list %}
        {% set failed = results | selectattr('status', 'in', ['error', 'fail']) | list %}
        {% set not_passed = graph.nodes.values()
            | selectattr('resource_type', 'in', ['model', 'seed', 'test'])
            | rejectattr('config.materialized', 'equalto', 'ephemeral')
            | rejectattr('unique_id', 'in', passed) | list %}
        {% if not not_passed and not failed %}
            create or replace table raw.table_functions as select
                'marts.characteristics_by(group_table, reference := null)' as signature,
                {{ wardhouse.quote_literal(wardhouse.render_characteristics_function()) }} as body;
            create table raw.complete_build as
            select unnest({{ wardhouse.render_descriptions() }}, recursive := true)
            union all
            select 'marts', 'scored_cohort', column_name, description from marts.scored_cohort_columns
        {% endif %}
    {% endif %}
{% endmacro %}

{# A list of the descriptions of the published tables and columns, which publishing stores as their comments. #}
{% macro render_descriptions() %}
    [
        {% for node in graph.nodes.values() if node.resource_type == 'model' and node.schema in ('core', 'marts', 'audit') %}
            {% for column, text in [('', node.description)] + zip(node.columns, node.columns.values() | map(attribute='description')) | list %}
                {
                    'schema_name': '{{ node.schema }}', 'table_name': {{ wardhouse.quote_literal(node.alias) }},
                    'column_name': {{ wardhouse.quote_literal(column) }},
                    'description': {{ wardhouse.quote_literal(text | trim) }}
                },
            {% endfor %}
        {% endfor %}
    ]
{% endmacro %}
