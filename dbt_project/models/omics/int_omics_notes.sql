-- One row per note on an assay's samples: those left out and why, and replicate wells that disagree.
{{ config(materialized='view') }}
{% set max_cq_range = 1 %}

select
    dataset,
    printf('Of %d samples run on %s, ', n_runs, assay) || array_to_string(parts, '; ') || '. See audit.omics_runs.'
        as note
from (
    select
        dataset,
        assay,
        count(distinct [matrix_id, reaction]) as n_runs,
        list_filter([
            {% for condition, words in [
                ("status = 'unmatched'", "' belong to no patient'"),
                ("status = 'undated'", "' have no time'"),
                ("status = 'failed_qc' and qc_failure = 'failed by the laboratory'",
                    "' are dropped by quality control, having failed in the laboratory'"),
                ("status = 'failed_qc' and qc_failure = 'QC warning'",
                    "' are dropped by quality control, for a QC warning'"),
                ("status = 'failed_qc' and qc_failure = 'too few reads'",
                    "printf(' are dropped by quality control, for too few reads (''min_library_size'' is %d)', "
                    ~ "greatest(ceil(max(library_size_limit)), 1)::bigint)"),
                ("status = 'used' and has_qc_warning", "' are kept despite a QC warning'"),
                ("n_repeats > 1", "' are repeats, resolved by taking the ' || min(repeats)"),
            ] %}
                nullif(count(distinct [matrix_id, reaction]) filter (where {{ condition }}), 0) || {{ words }},
            {% endfor %}
        ], lambda part: part is not null) as parts
    from {{ ref('stg_omics_runs') }}
    group by dataset, assay
)
where len(parts) > 0
union all
select
    dataset,
    printf(
        '%d of the %d patients with %s samples have none that can be their baseline.',
        count(distinct patient_key) - count(distinct patient_key) filter (where is_baseline),
        count(distinct patient_key), assay
    ) as note
from {{ ref('int_omics_samples') }}
group by dataset, assay
having count(distinct patient_key) > count(distinct patient_key) filter (where is_baseline)
union all
select
    matrices.dataset,
    printf(
        'In %d of %d reactions of %s, the replicate wells disagree: by over {{ max_cq_range }} cycle, or in whether '
        || 'they amplified. The mean of those that amplified is used.',
        count(*) filter (where cq_range > {{ max_cq_range }} or is_partly_amplified), count(*), matrices.assay
    ) as note
from ({{ select_qpcr_reactions() }}) as reactions
inner join {{ source('raw', 'omics_matrices') }} as matrices on reactions.matrix_id = matrices.matrix_id
group by matrices.dataset, matrices.assay
having bool_or(cq_range > {{ max_cq_range }} or is_partly_amplified)
