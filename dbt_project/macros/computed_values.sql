{# Each distinct definition of a feature, with the `datasets` in which it holds. #}
{% macro get_feature_definitions() %}
    {% if not get_variables() | selectattr('is_feature') | list %}
        {{ return([]) }}
    {% endif %}
    {% set query %}
        select * exclude (dataset, patterns, dependencies, definition), list(dataset order by dataset) as datasets
        from {{ source('raw', 'feature_definitions') }}
        group by all
    {% endset %}
    {{ return(fetch_records(query, [])) }}
{% endmacro %}

{% macro get_default_values() %}
    {% if not get_variables() | selectattr('has_default') | list %}
        {{ return([]) }}
    {% endif %}
    {{ return(fetch_records('select * from ' ~ source('raw', 'default_values'), [])) }}
{% endmacro %}

{% macro render_default(default) -%}
    {{ quote_literal(default['label']) if default['value'] is none else "'" ~ default['value'] ~ "'::double" }}
{%- endmacro %}

{# The sorted names in `earlier`, and those of `cases` (pairs of a condition and a name) that hold. Null if none. #}
{% macro list_defaulted(cases, earlier='[]') -%}
    nullif(list_sort(list_distinct(list_concat({{ earlier }}, [
        {% for condition, name in cases %}case when {{ condition }} then {{ quote_literal(name) }} end, {% endfor %}
        null::varchar
    ]))), [])
{%- endmacro %}

{#
    Completes `patients`, which is like int_measured_values: default values, derived variables, and the features that
    are expressions or bins. A variable that can be derived takes its default only if that gives nothing.
    If `default_names` is given, only those variables take a default. `is_one_moment` is as for add_derived_values.
#}
{% macro add_computed_values(patients, default_names=none, is_one_moment=false) %}
    {% set variables = get_variables_by_name() %}
    {% set early, late = [], [] %}
    {% for default in get_default_values() if default['variable'] in (variables if default_names is none else default_names) %}
        {% do (late if variables[default['variable']]['derived_from'] else early).append(default) %}
    {% endfor %}
    {% set step = namespace(sql=add_derived_values(add_default_values(patients, early, variables), is_one_moment)) %}
    {% if late %}
        {# A second pass derives what follows from those defaults, as comorbidity_count does from obesity. #}
        {% set filled = add_default_values('(' ~ step.sql ~ ')', late, variables) %}
        {% set step.sql %}
            select * rename (_first_rejected_values as _rejected_values) from (
                select * exclude (_rejected_values) from ({{ add_derived_values(
                    '(select * rename (_rejected_values as _first_rejected_values) from ' ~ filled ~ ')', is_one_moment
                ) }})
            )
        {% endset %}
    {% endif %}
    {% set expressions = get_feature_definitions() | selectattr('kind', 'in', ('sql', 'bins')) | list %}
    {% for depth, definitions in expressions | groupby('depth') %}
        {% set step.sql = add_expression_features(step.sql, definitions, variables) %}
    {% endfor %}
    {{ step.sql }}
{% endmacro %}

{# A value known as a range is not missing. #}
{% macro add_default_values(patients, defaults, variables) -%}
    {%- if defaults -%}
        {%- set cases = [] -%}
        (
            select * replace (
                {% for name, own_defaults in defaults | groupby('variable') %}
                    case
                        {% for default in own_defaults %}
                            {% set condition %}
                                dataset = {{ quote_literal(default['dataset']) }} and {{ render_column(variables[name]) }} is null
                                and ranges[{{ quote_literal(name) }}] is null
                            {% endset %}
                            {% do cases.append((condition, name)) %}
                            when {{ condition }} then {{ render_default(default) }}::{{ get_sql_type(variables[name]['type']) }}
                        {% endfor %}
                        else {{ quote_identifier(name) }}
                    end as {{ quote_identifier(name) }},
                {% endfor %}
                {{ list_defaulted(cases, '_defaulted') }} as _defaulted
            )
            from {{ patients }}
        )
    {%- else -%}
        {{ patients }}
    {%- endif -%}
{%- endmacro %}

{# An expression that fails or is not finite, such as a division by zero, is missing. #}
{% macro add_expression_features(query, definitions, variables) %}
    select * replace (
        {% for name, own_definitions in definitions | groupby('feature') %}
            {% set type = get_sql_type(variables[name]['type']) %}
            coalesce({{ quote_identifier(name) }}, case
                {% for each in own_definitions %}
                    {% set value = 'try(' ~ each['sql'] ~ ')::' ~ type if each['sql'] else render_bins(each) %}
                    when dataset in ({{ quote_literals(each['datasets']) }})
                        {{ 'and isfinite(' ~ value ~ ')' if type == 'double' }}
                        then {{ value }}
                {% endfor %}
            end) as {{ quote_identifier(name) }}{{ ',' if not loop.last }}
        {% endfor %}
    )
    from ({{ query }})
{% endmacro %}

{# A bin includes its lower bound. A value known as a range settles the bin that holds all of it. #}
{% macro render_bins(definition) -%}
    {%- set name, bins = definition['variable'], definition['bins'] -%}
    {%- set value = 'coalesce(' ~ quote_identifier(name) ~ ', ranges[' ~ quote_literal(name) ~ ']' -%}
    case
        when {{ value }}[2]) < '{{ bins[0] }}'::double then '<{{ '%.12g' | format(bins[0]) }}'
        {% for lower in bins[:-1] %}
            {% set upper = bins[loop.index] %}
            when {{ value }}[1]) >= '{{ lower }}'::double and {{ value }}[2]) < '{{ upper }}'::double
                then '{{ '%.12g to <%.12g' | format(lower, upper) }}'
        {% endfor %}
        when {{ value }}[1]) >= '{{ bins[-1] }}'::double then '>={{ '%.12g' | format(bins[-1]) }}'
    end
{%- endmacro %}
