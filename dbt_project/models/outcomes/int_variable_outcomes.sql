-- One row per patient with a value of an outcome that is a variable. An ordinal outcome's levels are numbered
-- from 0, the best, upwards.

with recorded as (
    select
        baseline.*,
        plans.outcome,
        plans.at_least,
        plans.worst_to_best,
        coalesce(baseline.label, printf('%.12g', baseline.value)) as level,
        list_transform(
            plans.worst_to_best, lambda item: coalesce(try_cast(item as double), try_cast(item as boolean)::double)
        ) as numbers,
        coalesce(
            case when baseline.value is not null then list_position(numbers, baseline.value) end,
            list_position(list_transform(plans.worst_to_best, lambda item: lower(item)), lower(level))
        ) as place
    from {{ ref('int_baseline') }} as baseline
    inner join {{ ref('int_outcome_plans') }} as plans
        on baseline.dataset = plans.dataset and baseline.variable = plans.variable
    where plans.variable is not null
),

classified as (
    select
        *,
        case
            when worst_to_best <> [] and place is null
                then 'it is not under worst_to_best (list a code for missing under the variable''s missing)'
            when at_least is not null and value is null and low is null then 'at_least needs a number'
            when worst_to_best = [] and at_least is null and not coalesce(value in (0, 1), false)
                then 'it is neither 0 nor 1 (an ordinal outcome needs worst_to_best, and a threshold needs at_least)'
        end as problem
    from recorded
)

select
    dataset,
    patient_key,
    outcome,
    case
        when problem is not null then null
        when worst_to_best <> [] then len(worst_to_best) - place
        when at_least is null then value
        when coalesce(value, low) >= at_least then 1
        when coalesce(value, high) < at_least then 0
    end::double as value,
    case when worst_to_best <> [] or at_least is not null or problem is not null then level end as label,
    field_id,
    source_row,
    problem
from classified
