{# One row per sample and listed feature. A single-precision 2.1 becomes 2.1, and so meets a cut-off of 2.1. #}
{% macro select_feature_values(features) %}
    select
        samples.dataset,
        samples.assay,
        samples.panel,
        samples.patient_key,
        listed.variable,
        features.unit,
        samples.days,
        samples.instant,
        samples.timepoint,
        samples.is_baseline,
        features.sample_values[samples.list_index]::varchar::double as value
    from (
        select * from {{ ref('omics_features') }}
        where input_name in ({% for each in features %}{{ quote_literal(each['input_name']) }}, {% endfor %}'')
    ) as features
    inner join (
        values
        {% for each in features %}
            ({{ quote_literal(each['variable']) }}, {{ quote_literal(each['input_name']) }}),
        {% endfor %}
        ('', '')
    ) as listed (variable, input_name) on features.input_name = listed.input_name
    inner join {{ ref('int_omics_samples') }} as samples
        on features.dataset = samples.dataset and features.assay = samples.assay and features.panel = samples.panel
    where value is not null
{% endmacro %}

{#
    `patients`, keyed by point, with a column for each listed feature's baseline value. Only these few ever become
    columns. At a declared prediction time a sample counts once it has certainly been taken.
#}
{% macro join_features(patients, features, sample_values) -%}
    {%- set points = ref('int_points') -%}
    {%- if features -%}
        {%- set readings -%}
            (
                select samples.* replace (points.point_key as patient_key)
                from {{ sample_values }} as samples
                inner join {{ points }} as points on samples.patient_key = points.patient_key
                where samples.is_baseline and (
                    points.is_baseline or samples.days is null
                    or case
                        when points.instant is not null and {{ is_date_only('samples.days', 'samples.instant') }}
                            then samples.days < points.day
                        else samples.days <= points.days
                    end
                )
            )
        {%- endset -%}
        (
            select * from {{ patients }}
            left join (
                {{ pivot_variables(readings, 'value', features | map(attribute='variable') | list) }}
            ) using (patient_key)
        )
    {%- else -%}
        {{ patients }}
    {%- endif -%}
{%- endmacro %}

{% macro join_named_features(patients) -%}
    {{ join_features(patients, get_named_features(), ref('int_feature_values')) }}
{%- endmacro %}

{% macro quote_identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}
