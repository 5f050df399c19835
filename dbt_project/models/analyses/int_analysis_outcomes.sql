-- One row per analysis, dataset and outcome that it uses: those it names, and its models' intended ones.

with requested_outcomes as (
    select * from {{ source('raw', 'analysis_outcomes') }}
    union all
    select
        analysis,
        outcome,
        reason is null and (has_score or lacks <> 'weights') as is_required
    from {{ ref('int_analysis_models') }}
    where needs_own_outcome and outcome is not null
)

select
    requested_outcomes.analysis,
    cohorts.dataset,
    requested_outcomes.outcome,
    bool_or(requested_outcomes.is_required) as is_required,
    coalesce(coverage.is_binary, true) as is_binary,
    coverage.horizon_days,
    case
        when coverage.outcome is null then 'the study file defines no outcome named ' || requested_outcomes.outcome
        else coverage.reason
    end as reason
from requested_outcomes
inner join {{ source('raw', 'cohorts') }} as cohorts on requested_outcomes.analysis = cohorts.analysis
left join {{ ref('int_outcome_coverage') }} as coverage
    on cohorts.dataset = coverage.dataset and requested_outcomes.outcome = coverage.outcome
group by all
