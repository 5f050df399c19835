-- One row per run, joined to its patient, with its status. A patient's runs at one time are one sample;
-- more than one is a repeat, unless they are the replicate wells of one qPCR reaction. An undated run is at day 0.
-- `qc` lists every flag of a run, since Olink runs quality control on each block of a panel separately.
-- A sequencing library fails below `min_library_size`, by default a fraction of the upper quartile of the patients'
-- libraries. The median would itself be a failed library where half of a plate failed.
{% set min_library_fraction = 0.01 %}

with timed_runs as (
    select
        runs.*,
        matrices.* exclude (matrix_id),
        patients.patient_key,
        case when matrices.is_dated then {{ compute_elapsed_days('recorded_at', 'instant', 'day_number') }} end as days,
        case when matrices.is_dated then {{ compute_calendar_day('recorded_at', 'day_number') }} else 0 end as day,
        coalesce(not regexp_full_match(lower(runs.qc), '(pass(ed)?\W*)+'), false) as has_qc_warning,
        coalesce(
            matrices.min_library_size,
            {{ min_library_fraction }} * quantile_cont(runs.total, 0.75)
            filter (where patients.patient_key is not null and runs.total > 0)
                over (partition by runs.matrix_id)
        ) as library_size_limit
    from {{ source('raw', 'omics_runs') }} as runs
    inner join {{ source('raw', 'omics_matrices') }} as matrices on runs.matrix_id = matrices.matrix_id
    left join {{ ref('stg_patients') }} as patients
        on matrices.dataset = patients.dataset and runs.patient_id = patients.patient_id
),

classified_runs as (
    select
        *,
        case
            when contains(lower(qc), 'fail') then 'failed by the laboratory'
            when has_qc_warning and qc_warnings = 'drop' then 'QC warning'
            when total = 0 or total < library_size_limit then 'too few reads'
        end as qc_failure,
        case
            when patient_key is null then 'unmatched'
            when is_dated and days is null and (baseline is null or timepoint is null) then 'undated'
            when qc_failure is not null then 'failed_qc'
        end as rejection,
        case
            when scale = 'cq' then min(run) over (partition by matrix_id, sample_id, patient_id, days, timepoint, batch)
            else run
        end as reaction
    from timed_runs
),

counted_runs as (
    select
        *,
        case when rejection is null then count(distinct reaction) over same_sample end as n_repeats,
        case repeats
            when 'first' then min(reaction) over same_sample
            when 'last' then max(reaction) over same_sample
            else reaction
        end as kept_reaction
    from classified_runs
    window same_sample as (partition by matrix_id, patient_key, days, timepoint, rejection)
)

select
    *,
    coalesce(rejection, case when reaction = kept_reaction then 'used' else 'repeat' end) as status
from counted_runs
