-- Stops the build where samples are repeated with no rule, too many match no patient, or a setting is required.
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}
{% set tolerated_share = 0.05 %}

with located as (
    select
        runs.*,
        printf(
            '%s%s, row %d, sample ''%s''',
            files.file_name, coalesce(', sheet ''' || files.sheet || '''', ''), runs.source_row,
            coalesce(runs.sample_id, '')
        ) as place
    from {{ ref('stg_omics_runs') }} as runs
    inner join {{ source('raw', 'files') }} as files on runs.file_id = files.file_id
),

assays as (
    select
        dataset,
        assay,
        baseline,
        count(*) as n_runs,
        count(patient_key) as n_matched,
        count(*) filter (where status = 'unmatched' and not ignores_unknown_patients) as n_unmatched,
        count(*) filter (where status = 'undated') as n_undated,
        count(distinct patient_key) filter (where n_repeats > 1 and repeats is null) as n_repeated,
        arg_min(place, (matrix_id, run)) filter (where status = 'unmatched') as first_unmatched,
        arg_min(place, (matrix_id, run)) filter (where status = 'undated') as first_undated,
        arg_min(place, (matrix_id, run)) filter (where n_repeats > 1) as first_repeated,
        list(distinct timepoint order by timepoint) filter (where timepoint is not null) as timepoints
    from located
    group by all
),

-- The time of each patient that is closest to the index time, where no time point is declared to be the baseline.
closest_times as (
    select
        located.dataset,
        located.assay,
        arg_min(located.place, located.run) as place,
        list(distinct coalesce(located.timepoint, '') order by coalesce(located.timepoint, '')) as timepoints
    from located
    inner join {{ source('raw', 'datasets') }} as datasets on located.dataset = datasets.dataset
    where
        located.status = 'used' and located.baseline is null
        and abs(located.days) <= datasets.baseline_window_hours / 24
    group by located.dataset, located.assay, located.matrix_id, located.patient_key, located.days
    qualify row_number() over (
        partition by located.matrix_id, located.patient_key order by abs(located.days), located.days
    ) = 1
),

problems as (
    select
        dataset,
        assay,
        unnest([
            case
                when n_matched = 0
                    then first_unmatched || ': no sample belongs to a patient. Check how the two tables write their ids'
                when n_unmatched > {{ tolerated_share }} * n_runs
                    then printf(
                        '%s belongs to no patient, like %d of %d. To pass over such samples, add %s',
                        first_unmatched, n_unmatched, n_runs, '''unknown_patients: ignore'''
                    )
            end,
            case
                when n_undated > {{ tolerated_share }} * n_runs
                    then printf(
                        '%s has no time, or its patient no index time, like %d of %d', first_undated, n_undated, n_runs
                    )
            end,
            case
                when n_repeated > 0
                    then
                        first_repeated || ': its patient has another sample of the same time'
                        || {{ format_remaining_count('n_repeated') }}
                        || '. Add ''repeats:'' (first, last or mean), or tell them apart with a time or timepoint'
            end,
            case
                when n_matched > 0 and baseline is not null and not coalesce(list_contains(timepoints, baseline), false)
                    then printf(
                        'no sample has the baseline time point ''%s''. There are: %s',
                        baseline, coalesce(array_to_string(timepoints[:12], ', '), 'none')
                    )
            end
        ]) as problem
    from assays
    union all
    select
        dataset,
        assay,
        printf(
            '%s: its patient''s time points ''%s'' have the same time',
            min(place), array_to_string(arg_min(timepoints, place), ''' and ''')
        )
        || {{ format_remaining_count('count(*)') }} || '. Add ''baseline:'' to say which is the baseline' as problem
    from closest_times
    where len(timepoints) > 1
    group by dataset, assay
    union all
    select
        located.dataset,
        located.assay,
        printf('%s: no well of %s amplified', min(located.place), arg_min(reactions.feature, located.place))
        || {{ format_remaining_count('count(*)') }}
        || '. Add ''non_detects:'', either the last cycle (such as 40) or missing' as problem
    from ({{ select_qpcr_reactions() }}) as reactions
    inner join located on reactions.matrix_id = located.matrix_id and reactions.reaction = located.run
    where reactions.is_undetected and not reactions.is_reference and not located.has_non_detect_rule
    group by located.dataset, located.assay
)

select printf('The assay %s of the dataset ''%s'': %s.', assay, dataset, problem) as message
from problems
where problem is not null
