{#
    One row per qPCR reaction: the replicate wells of one gene in one sample. Its Cq is the mean of the wells that
    amplified. Instruments mark the others with text, or with a Cq that no run reaches, such as 0 or 999.
#}
{% macro select_qpcr_reactions() %}
    {% set most_cycles = 60 %}
    select
        wells.matrix_id,
        wells.feature,
        runs.reaction,
        runs.non_detect_cq,
        list_contains(runs.reference_genes, wells.feature) as is_reference,
        len(runs.reference_genes) as n_references,
        list(wells.cq order by wells.cq) filter (
            where wells.cq > 0 and wells.cq < coalesce(runs.non_detect_cq, {{ most_cycles }})
        ) as amplified_cqs,
        list_avg(amplified_cqs) as mean_cq,
        amplified_cqs[-1] - amplified_cqs[1] as cq_range,
        len(amplified_cqs) < count(*) as is_partly_amplified,
        mean_cq is null as is_undetected
    from (
        select matrix_id, feature, unnest(readings)::varchar::double as cq, generate_subscripts(readings, 1) as run
        from {{ source('raw', 'omics_features') }}
        where matrix_id in (select matrix_id from {{ source('raw', 'omics_matrices') }} where scale = 'cq')
    ) as wells
    inner join {{ ref('stg_omics_runs') }} as runs on wells.matrix_id = runs.matrix_id and wells.run = runs.run
    where wells.cq is not null and runs.status = 'used'
    group by wells.matrix_id, wells.feature, runs.reaction, runs.non_detect_cq, runs.reference_genes
{% endmacro %}

{#
    The qPCR features, with minus delta-Cq as their readings: the reference genes' mean Cq less the gene's own, so that
    higher is more transcript. A sample that lacks a reference gene has no values.
#}
{% macro select_qpcr_features(matrix_id) %}
    with reactions as (
        select * from ({{ select_qpcr_reactions() }}) where matrix_id = {{ matrix_id }}
    ),

    reference_levels as (
        select reaction, list_avg(list(mean_cq order by feature)) as cq
        from reactions
        where is_reference
        group by reaction
        having count(mean_cq) = max(n_references)
    )

    select
        features.feature,
        features.input_name,
        features.names,
        features.unit,
        list((reference_levels.cq - coalesce(reactions.mean_cq, reactions.non_detect_cq))::float order by runs.run)
            as readings
    from {{ source('raw', 'omics_features') }} as features
    inner join {{ source('raw', 'omics_runs') }} as runs on features.matrix_id = runs.matrix_id
    left join reactions on features.feature = reactions.feature and runs.run = reactions.reaction
    left join reference_levels on runs.run = reference_levels.reaction
    where features.matrix_id = {{ matrix_id }} and not coalesce(features.feature in (
        select feature from reactions where is_reference
    ), false)
    group by all
{% endmacro %}
