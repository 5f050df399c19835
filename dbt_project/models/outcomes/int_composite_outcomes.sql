-- One row per patient and outcome of the form "any of these". One part that happened settles it, whatever the others
-- are; it did not happen only if every part is known not to have.

with components as (
    select
        stays.patient_key,
        plans.outcome,
        unnest(plans.any_of) as part
    from {{ ref('int_stays') }} as stays
    inner join {{ ref('int_outcome_plans') }} as plans on stays.dataset = plans.dataset
    where plans.form = 'composite'
),

parts as (  -- noqa: ST03
    select
        components.patient_key,
        components.outcome,
        singles.value,
        singles.ending,
        singles.days
    from components
    left join {{ ref('int_single_outcomes') }} as singles
        on components.patient_key = singles.patient_key and components.part = singles.outcome
)

select * from {{ combine_parts('parts') }}
