with unused_events as (
    select distinct
        dataset,
        event
    from {{ ref('stg_events') }}
    where
        who_low is null
        and event not in (select unnest(events || competing_events) from {{ ref('stg_outcome_definitions') }})
),

-- A validation does not score such a model, and an analysis that fits one has a finding of its own.
imputable_inputs as (
    select distinct
        cohorts.dataset,
        models.analysis,
        models.model,
        unnest(list_intersect(models.optional_inputs, models.essential_inputs)) as variable
    from {{ ref('int_analysis_models') }} as models
    inner join {{ source('raw', 'cohorts') }} as cohorts on models.analysis = cohorts.analysis
    where models.reason is null
)

select
    dataset,
    note
from {{ source('raw', 'notes') }}

union all

select
    dataset,
    'No outcome uses these events: ' || array_to_string(list(event order by event)[:10], ', ')
    || '. If one means death or discharge, map it with codes.' as note
from unused_events
group by dataset

union all

select
    dataset,
    'Up to ' || max(n_lost_at_discharge) || ' patients are censored at a live discharge. People leave because they '
    || 'are well, so risks at fixed horizons are likely too high.' as note
from {{ ref('int_outcome_coverage') }}
where reason is null and n_lost_at_discharge > 0
group by dataset

union all

select
    dataset,
    note
from {{ ref('int_record_notes') }}

union all

select
    inputs.dataset,
    printf(
        'No patient has %s, so in the analysis %s the model %s takes every patient''s from if_missing.',
        string_agg(inputs.variable, ', ' order by inputs.variable), inputs.analysis, inputs.model
    ) as note
from imputable_inputs as inputs
inner join {{ ref('int_dataset_variables') }} as variables
    on inputs.dataset = variables.dataset and inputs.variable = variables.variable
where variables.n_patients = 0
group by inputs.dataset, inputs.analysis, inputs.model

union all

{{ select_omics_notes() }}

union all

select
    dataset,
    printf(
        'The analysis %s leaves out %d patients who already had the outcome, or had it before a value was '
        || 'measured (see audit.attrition).', members.analysis, count(distinct members.patient_key)
    ) as note
from {{ ref('int_eligibility') }} as members
inner join {{ source('raw', 'cohorts') }} using (analysis, cohort)
where members.hours is null and members.risk_exclusion is not null
group by dataset, members.analysis
