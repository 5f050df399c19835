-- One row per panel, patient and time, with the runs that give its values and its index in each feature's list.
-- The baseline sample is the one of the declared time point or else, as for any variable, the one closest to the
-- index time within the dataset's window (on a tie, the earlier). It is never one dated after death.
-- depends_on: {{ ref('chk_omics') }}

with samples as (
    select
        matrix_id,
        dataset,
        assay,
        panel,
        baseline,
        patient_key,
        days,
        timepoint,
        min(day) as day,
        min(instant) as instant,
        list(distinct reaction order by reaction) as runs,
        string_agg(distinct sample_id, ' + ' order by sample_id) as sample_id,
        string_agg(distinct batch, ' + ' order by batch) as batch,
        bool_or(has_qc_warning) as has_qc_warning
    from {{ ref('stg_omics_runs') }}
    where status = 'used'
    group by all
),

candidates as (
    select
        samples.*,
        coalesce(
            case
                when samples.baseline is not null then samples.timepoint = samples.baseline
                else abs(coalesce(samples.days, 0)) <= datasets.baseline_window_hours / 24
            end,
            false
        ) and not coalesce({{ is_after('samples', 'stays.death') }}, false) as is_candidate
    from samples
    inner join {{ source('raw', 'datasets') }} as datasets on samples.dataset = datasets.dataset
    inner join {{ ref('int_stays') }} as stays on samples.patient_key = stays.patient_key
)

select
    * exclude (is_candidate),
    row_number() over (partition by matrix_id order by runs[1])::integer as list_index,
    is_candidate and row_number() over (
        partition by matrix_id, patient_key order by is_candidate desc, abs(days) asc, days asc, timepoint asc
    ) = 1 as is_baseline
from candidates
