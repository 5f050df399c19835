-- One row per patient and variable whose closest reading may share its time with others: the value that they agree
-- on, or that `repeats` makes of them. Where neither holds, `conflict` has two of them, for chk_repeats to name.
-- A range agrees with whatever it overlaps. Statuses need no `repeats`: the worst counts, as it does on any day.

with closest as materialized (
    select * from {{ ref('int_measured_baseline') }}
    where may_be_tied
),

same_day as (
    select
        readings.*,
        fields.is_dated,
        fields.repeats,
        fields.role <> 'variable' as is_status,
        points.instant as index_instant,
        coalesce(readings.value, readings.low, ranks.severity) as lower_bound,
        coalesce(readings.value, readings.high, ranks.severity) as upper_bound
    from {{ select_baseline_candidates() }} as readings
    inner join closest
        on
            readings.patient_key = closest.patient_key and readings.variable = closest.variable
            and readings.days = closest.days and (readings.field_id is null) = (closest.field_id is null)
    inner join {{ ref('stg_fields') }} as fields on readings.origin_field_id = fields.field_id
    inner join {{ ref('int_points') }} as points on readings.patient_key = points.point_key
    left join {{ ref('level_ranks') }} as ranks on readings.variable = ranks.variable and readings.label = ranks.level
),

-- Times of day order a day's readings, unless one has a date alone. An undated one is at the index time.
tied as (
    select
        *,
        { 'field_id': origin_field_id, 'source_row': origin_row, 'value': value, 'label': label } as record
    from same_day
    window
        by_time as (partition by patient_key, variable order by is_flagged desc, instant asc nulls first, is_dated desc)
    qualify
        is_flagged = first(is_flagged) over by_time
        and (
            instant is not distinct from first(instant) over by_time
            or (first(instant) over by_time is null and (first(is_dated) over by_time or index_instant is not null))
        )
),

{% set rule = "coalesce(min(repeats), case when bool_and(is_status) then 'max' end)" %}

compared as (
    select
        patient_key,
        variable,
        days,
        field_id is null as is_derived,
        {{ rule }} as combining_rule,
        coalesce(min(repeats) <> max(repeats), false) and not is_derived as has_two_rules,
        coalesce(max(lower_bound) <= min(upper_bound), min(label) = max(label))
        and coalesce(combining_rule <> 'sum', true) as is_agreed,
        bool_and(is_status) and not is_agreed as is_worst_status,
        arg_min(record, (upper_bound, -lower_bound, label, origin_field_id, origin_row)) as lowest,
        arg_max(record, (lower_bound, -upper_bound, label, -origin_field_id, -origin_row)) as highest,
        case when is_agreed then max(lower_bound) else {{ combine_repeats('lower_bound', rule) }} end as combined_low,
        case when is_agreed then min(upper_bound) else {{ combine_repeats('upper_bound', rule) }} end as combined_high
    from tied
    group by patient_key, variable, days, is_derived
),

resolved as (
    select
        compared.*,
        variables.type,
        case
            when compared.is_agreed or compared.combining_rule in ('max', 'any') then compared.highest
            else compared.lowest
        end as record,
        variables.type = 'number' and compared.combined_low <> compared.combined_high as is_range
    from compared
    inner join {{ ref('stg_variables') }} as variables on compared.variable = variables.variable
)

select
    patient_key,
    variable,
    case
        -- A mean flow above zero is on oxygen.
        when type = 'boolean' then ceil(combined_low)
        when type = 'number' and not is_range then combined_low
    end as value,
    -- The median of an unbounded range is NaN.
    case when is_range then coalesce(nullif(combined_low, 'nan'), '-infinity') end as low,
    case when is_range then coalesce(nullif(combined_high, 'nan'), 'infinity') end as high,
    case
        when type = 'category' or (is_range and lowest.label = highest.label) then record.label
        when is_range then printf('%g-%g', low, high)
    end as label,
    days,
    case when not is_derived then record.field_id end as field_id,
    case when not is_derived then record.source_row end as source_row,
    is_worst_status,
    case
        when not is_agreed and (combined_low is null or has_two_rules) then [lowest, highest]
    end as conflict
from resolved
