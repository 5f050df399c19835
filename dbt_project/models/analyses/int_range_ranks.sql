-- One row per dataset, variable and range that holds no other patient's value or range, with a number that ranks
-- as the range does. A single predictor's AUC needs only that rank. Baselines and declared times are ranked apart.

with with_ranges as (
    select * from {{ ref('int_dataset_variables') }}
    where n_ranges > 0
),

baseline as (
    select distinct
        dataset,
        variable,
        is_baseline,
        coalesce(value, low) as low,
        coalesce(value, high) as high
    from {{ ref('int_baseline_values') }} as point_values
    inner join {{ ref('int_points') }} as points on point_values.patient_key = points.point_key
    semi join with_ranges using (dataset, variable)
)

select
    ranges.*,
    case
        when isinf(ranges.high) or ranges.high = variables.highest then ranges.low
        when isinf(ranges.low) then ranges.high
        else (ranges.low + ranges.high) / 2
    end as stand_in
from baseline as ranges
inner join {{ ref('stg_variables') }} as variables on ranges.variable = variables.variable
where ranges.low < ranges.high and not exists (
    select 1 from baseline as others
    where
        others.dataset = ranges.dataset and others.variable = ranges.variable
        and others.is_baseline = ranges.is_baseline
        and others.low <= ranges.high and others.high >= ranges.low
        and (others.low, others.high) <> (ranges.low, ranges.high)
)
