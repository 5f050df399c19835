-- One row per value of a variable: a number in the dictionary's unit, a range, or a level; or the reason for
-- rejecting it. A boolean is 0 or 1. A range has closed bounds: an open one is moved in by the variable's step.
{% set smallest_step = 1e-6 %}

with cells as (
    select
        cells.*,
        variables.type,
        variables.lowest::double as lowest,
        variables.highest::double as highest,
        variables.needs_unit,
        variables.is_stored_only,
        variables.zero_is_placeholder,
        variables.unit as dictionary_unit,
        coalesce(variables.step, {{ smallest_step }}) as step,
        coalesce(units.factor, 1) as factor,
        coalesce(units.shift, 0) as shift,
        coalesce(cells.meaning, cells.written) as cell,
        -- A study's own variables have no description, and no vocabulary whatever their names.
        case when variables.type = 'boolean' then 'boolean' when variables.description is not null then cells.name end
            as vocabulary
    from {{ ref('stg_cells') }} as cells
    inner join {{ ref('stg_variables') }} as variables on cells.name = variables.variable
    left join {{ ref('units') }} as units on cells.name = units.variable and cells.unit = units.unit
    where cells.role = 'variable'
),

-- A cast parses nearly every number. Regular expressions run only on the remaining cells.
casts as (
    select
        *,
        try_cast(case
            when type <> 'number' or contains(cell, '_') then null
            when decimal_mark = '.' or meaning is not null then cell
            when not contains(cell, '.') then replace(cell, ',', '.')
        end as double) as cast_number
    from cells
),

cast_numbers as (
    select
        *,
        case when isfinite(cast_number) then cast_number end as plain_number
    from casts
),

without_units as (
    select
        *,
        case
            when type <> 'number' or plain_number is not null then null
            when ends_with(cell, coalesce(unit, dictionary_unit))
                then trim(left(cell, -length(coalesce(unit, dictionary_unit))))
            else cell
        end as bare
    from cast_numbers
),

-- The comma of (59,74] is no decimal mark, and a declared code's meaning always has a decimal point.
normalised as (
    select
        *,
        case
            when bare is not null
                then replace(replace(replace(
                    case
                        when decimal_mark = ',' and meaning is null and not regexp_matches(bare, '^[\[(][^;]*$')
                            then translate(bare, '.,', ',.')
                        else bare
                    end,
                    '≤', '<='
                ), '≥', '>='), '−', '-')
        end as other
    from without_units
),

-- Every range is rewritten as an interval: <5 is (;5), 90+ is [90;] and 60-69 is [60;69].
intervals as (
    select
        *,
        case
            when other is null then null
            when other like '<=%' then '[;' || trim(other[3:]) || ']'
            when other like '<%' then '[;' || trim(other[2:]) || ')'
            when other like '>=%' then '[' || trim(other[3:]) || ';]'
            when other like '>%' then '(' || trim(other[2:]) || ';]'
            when other like '_%+' then '[' || trim(other[:-2]) || ';]'
            when regexp_matches(other, '^[\[(]')
                then regexp_replace(regexp_replace(other, '[-+]?inf', '', 'gi'), '\s*;\s*|\s*,\s*([^;]*)$', ';\1')
            else regexp_replace(other, '^([\d.]+)\s*(?:-|–|to)\s*([\d.]+)$', '[\1;\2]')
        end as interval_text
    from normalised
),

split as (
    select
        *,
        case
            when interval_text is not null
                then regexp_extract(interval_text, '^([\[(])(.*);(.*)([\])])$', ['opens', 'low', 'high', 'closes'])
        end as bounds
    from intervals
),

numbers as (
    select
        *,
        {{ convert_to_dictionary_unit('coalesce(plain_number, ' ~ parse_number('other') ~ ')') }} as number,
        case
            when bounds.low = '' and bounds.high <> '' then coalesce(lowest, '-infinity'::double)
            when bounds.low <> '' then {{ convert_to_dictionary_unit(
                '(' ~ parse_number('bounds.low') ~ " + case when bounds.opens = '(' then step else 0 end)") }}
        end as low,
        case
            when bounds.high = '' and bounds.low <> '' then coalesce(highest, 'infinity'::double)
            when bounds.high <> '' then {{ convert_to_dictionary_unit(
                '(' ~ parse_number('bounds.high') ~ " - case when bounds.closes = ')' then step else 0 end)") }}
        end as high
    from split
),

known as (
    select
        vocabulary,
        string_agg(distinct level, ', ' order by level) as levels
    from {{ ref('spellings') }}
    group by all
),

validated as (
    select
        numbers.*,
        coalesce(spellings.level, case when numbers.type = 'category' then numbers.cell end) as level,
        coalesce(numbers.problem, {{ explain_missing_time('numbers.days', 'numbers.has_time') }}, case
            when numbers.type <> 'number'
                then case
                    when spellings.spelling is null and known.levels is not null
                        then 'it is none of ' || known.levels || ' (other words need codes)'
                end
            when numbers.number is null and (numbers.low is null or numbers.high is null) then 'it is not a number'
            when numbers.needs_unit and numbers.unit is null then 'it has no unit'
            when numbers.zero_is_placeholder and numbers.number = 0 and numbers.meaning is null
                then
                    'this test cannot be zero (if 0 means not measured, add missing: [0]; if it means below '
                    || 'the detection limit, add a code such as codes: {0: "<5"})'
            when
                coalesce(numbers.number, numbers.high) < numbers.lowest
                or coalesce(numbers.number, numbers.low) > numbers.highest
                then
                    'it is ' || {{ describe_limits('numbers.lowest', 'numbers.highest', 'numbers.dictionary_unit') }}
                    || ' (check the unit, and any code for missing)'
            when numbers.low > numbers.high then 'it is an empty range'
            when numbers.dictionary_unit in ('points', 'count') and numbers.step = 1 and numbers.number % 1 <> 0
                then 'it is not a whole number'
        end) as rejection
    from numbers
    left join {{ ref('spellings') }} as spellings
        on
            numbers.vocabulary = spellings.vocabulary
            and spellings.spelling = case
                when numbers.type <> 'number' then {{ normalise_cell('numbers.cell') }}
            end
    left join known on numbers.vocabulary = known.vocabulary
    -- A spelling such as "unknown" is simply missing.
    where spellings.spelling is null or spellings.level is not null
)

select
    field_id,
    source_row,
    patient_key,
    name as variable,
    days,
    day,
    instant,
    clock_time as measured_at,
    -- A value cannot be known before it is measured.
    case when available_days > days then available_days end as available_days,
    end_days,
    is_flagged,
    is_stored_only,
    case
        when rejection is not null then null
        when type = 'boolean' then level::boolean::double
        when low = high then low
        else number
    end as value,
    case when rejection is null and low < high then greatest(low, lowest) end as low,
    case when rejection is null and low < high then least(high, highest) end as high,
    case
        when rejection is not null then written
        when type = 'category' then level
        when low < high then cell
    end as label,
    unit is not null as has_unit,
    case when rejection is not null then number end as rejected_number,
    rejection
from validated
