{#
    Each panel, with the processing that its readings need. A panel of many features gets only the steps that it needs.
#}
{% macro get_omics_matrices() %}
    {% set samples = ref('int_omics_samples') %}
    {% set query %}
        select
            matrix_id, scale, below_lod,
            max(len(runs)) > 1 as is_averaged,
            count(*) < (
                select count(*) from {{ source('raw', 'omics_runs') }} as runs where runs.matrix_id = matrices.matrix_id
            ) as has_unused_runs
        from {{ source('raw', 'omics_matrices') }} as matrices inner join {{ samples }} using (matrix_id)
        group by matrix_id, scale, below_lod
        order by matrix_id
    {% endset %}
    {{ return(fetch_rows(query, [samples])) }}
{% endmacro %}

{#
    A feature's values, run by run, from its `readings` and `limits` and the runs' `offsets`. The lists are zipped
    because a lambda that takes an index is much slower.
#}
{% macro normalise_readings(matrix) -%}
    {%- if matrix['scale'] == 'counts' -%}
        {#- Log counts per million, as limma's voom has them. -#}
        list_transform(list_zip(readings, offsets), lambda run: (log2(run[1] + 0.5e0) + run[2])::float)
    {%- elif matrix['below_lod'] != 'keep' -%}
        list_transform(list_zip(readings, limits), lambda run: case
            when run[1] < run[2] then {{ 'run[2]' if matrix['below_lod'] == 'lod' else 'null' }} else run[1]
        end)
    {%- else -%}
        readings
    {%- endif -%}
{%- endmacro %}
