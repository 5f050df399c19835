-- One row per analysis, model and eligible prediction point, from observed values alone. A model that an analysis
-- completed, with an intercept or a scaling, replaces the incomplete one.
{{ config(materialized='view') }}

with library_predictions as (
    select * from {{ ref('int_scores') }}
    where imputation = 0
    union all by name
    select
        members.analysis,
        members.cohort,
        models.model,
        members.patient_key,
        members.dataset,
        members.patient_id,
        models.reason
    from {{ ref('int_analysis_models') }} as models
    inner join {{ ref('int_cohort_values') }} as members on models.analysis = members.analysis
    where models.reason is not null
),

all_predictions as (
    select * from {{ ref('int_fitted_scores') }}
    union all by name
    select * from library_predictions
    anti join {{ ref('int_fitted_models') }} using (analysis, model)
),

-- A patient may be in several of an analysis's cohorts.
repeated_members as (
    select
        analysis,
        cohort,
        row_key as patient_key
    from {{ ref('int_eligibility') }}
    where
        failed_step is null
        and analysis in (select analysis from {{ source('raw', 'cohorts') }} where cohort <> 'main')
    qualify cohort > min(cohort) over (partition by analysis, row_key)
),

-- A patient who stays in an analysis for another outcome has no prediction of one that has already happened.
excluded_outcomes as (
    select
        analysis,
        case when hours is null then patient_key else point_key end as patient_key,
        unnest(exclusions, recursive := true)  -- noqa: AL03
    from {{ ref('int_analysis_points') }}
    where exclusion is null
),

models as (
    {% for relation in (ref('int_analysis_models'), ref('int_fitted_models')) %}
        select
            analysis,
            model,
            outcome
        from {{ relation }}
        {{ 'union' if not loop.last }}
    {% endfor %}
),

withheld as (
    select
        excluded_outcomes.analysis,
        excluded_outcomes.patient_key,
        models.model,
        {{ describe_exclusion('excluded_outcomes.exclusion') }} as withheld_reason
    from excluded_outcomes
    inner join {{ ref('int_analyses') }} as analyses on excluded_outcomes.analysis = analyses.analysis
    inner join models on excluded_outcomes.analysis = models.analysis
    where excluded_outcomes.outcome = coalesce(analyses.settings ->> 'outcome', models.outcome)
    group by all
)

select
    all_predictions.* exclude (cohort, imputation, bases) replace (
        {% for column in ('score', 'risk', 'uncorrected_risk') %}
            case when withheld.withheld_reason is null then all_predictions.{{ column }} end as {{ column }},
        {% endfor %}
        coalesce(withheld.withheld_reason, all_predictions.reason) as reason
    )
from all_predictions
anti join repeated_members using (analysis, patient_key, cohort)
left join withheld using (analysis, patient_key, model)
