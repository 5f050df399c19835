select
    runs.dataset,
    runs.assay,
    runs.panel,
    runs.run,
    runs.sample_id,
    runs.patient_id,
    runs.status,
    runs.n_repeats,
    runs.qc,
    runs.batch,
    runs.total as total_count,
    files.file_name,
    files.sheet,
    runs.source_row,
    case when runs.status = 'failed_qc' then runs.qc_failure end as reason,
    datasets.is_synthetic
from {{ ref('stg_omics_runs') }} as runs
inner join {{ source('raw', 'files') }} as files on runs.file_id = files.file_id
inner join {{ source('raw', 'datasets') }} as datasets on runs.dataset = datasets.dataset
