{# Rows for audit.notes. #}
{% macro select_omics_notes() %}
    select dataset, note from {{ ref('int_omics_notes') }}
{% endmacro %}

{# Rows for audit.rejected_values. #}
{% macro select_omics_rejected_values() %}
    select
        matrices.dataset,
        matrices.assay || '.' || cells.feature as variable,
        cells.written as value,
        case
            when cells.is_placeholder then 'it is a placeholder for a missing value'
            when matrices.scale = 'counts' then 'it is not a count'
            else 'it is not a number'
        end as reason,
        files.file_name,
        cells.source_row,
        cells.source_column,
        datasets.is_synthetic
    from {{ source('raw', 'omics_rejections') }} as cells
    inner join {{ source('raw', 'omics_matrices') }} as matrices on cells.matrix_id = matrices.matrix_id
    inner join {{ source('raw', 'files') }} as files on cells.file_id = files.file_id
    inner join {{ source('raw', 'datasets') }} as datasets on matrices.dataset = datasets.dataset
{% endmacro %}
