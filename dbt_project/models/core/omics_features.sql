-- Limits of detection are applied first, then normalisation, and last the rule for repeats. This is a view so that
-- a large assay is written only once, when publishing materialises it.
-- depends_on: {{ ref('int_omics_samples') }} {{ ref('stg_omics_runs') }}
{{ config(materialized='view') }}
{% set units = {'counts': 'log2 CPM', 'cq': '-delta Cq', 'npx': 'NPX'} %}

{% for matrix in get_omics_matrices() %}
    select
        panels.dataset,
        panels.assay,
        panels.panel,
        features.feature,
        features.input_name,
        features.names,
        {% if matrix['scale'] in ('counts', 'cq') %}
            {{ quote_literal(units[matrix['scale']]) }}
        {% else %}
            coalesce(features.unit, {{ quote_literal(units['npx']) if matrix['scale'] == 'npx' else 'null' }})
        {% endif %}
        as unit,
        {% if matrix['is_averaged'] %}
            list_transform(panels.runs, lambda runs: list_avg(list_select(features.by_run, runs))::float)
        {% elif matrix['has_unused_runs'] %}
            list_select(features.by_run, panels.single_runs)
        {% else %}
            features.by_run
        {% endif %}
        as sample_values,
        panels.is_synthetic
    from (
        select
            feature,
            input_name,
            names,
            unit,
            {{ normalise_readings(matrix) }} as by_run
        from (
            {% if matrix['scale'] == 'cq' %}
                {{ select_qpcr_features(matrix['matrix_id']) }}
            {% else %}
                -- DuckDB scans up to 122,880 rows of a table on one thread, but a materialised CTE on all of them.
                -- Only counts take enough arithmetic to repay the copy.
                with matrix_features as {{ 'materialized' if matrix['scale'] == 'counts' else 'not materialized' }} (
                    select * from {{ source('raw', 'omics_features') }}
                    where matrix_id = {{ matrix['matrix_id'] }}
                )

                select * from matrix_features
            {% endif %}
        ) as read_features
        cross join (
            select list(log2(1e6 / (total + 1)) order by run) as offsets
            from {{ source('raw', 'omics_runs') }}
            where matrix_id = {{ matrix['matrix_id'] }}
        ) as library_sizes
    ) as features
    cross join (
        select
            min(samples.dataset) as dataset,
            min(samples.assay) as assay,
            min(samples.panel) as panel,
            bool_or(datasets.is_synthetic) as is_synthetic,
            list(samples.runs order by samples.list_index) as runs,
            list(samples.runs[1] order by samples.list_index) as single_runs
        from {{ ref('int_omics_samples') }} as samples
        inner join {{ source('raw', 'datasets') }} as datasets on samples.dataset = datasets.dataset
        where samples.matrix_id = {{ matrix['matrix_id'] }}
    ) as panels
    union all
{% endfor %}
-- The linter parses this as part of the Jinja loop.
-- noqa: disable=LT02
select
    null::varchar as dataset,
    null::varchar as assay,
    null::varchar as panel,
    null::varchar as feature,
    null::varchar as input_name,
    null::varchar[] as names,
    null::varchar as unit,
    null::float[] as sample_values,
    null::boolean as is_synthetic
where false
