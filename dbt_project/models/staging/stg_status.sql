-- One row per recorded status, as the range of WHO 0-10 levels that it allows.

with cells as (
    select
        cells.*,
        fields.file_id,
        coalesce(cells.meaning, cells.written) as cell,
        coalesce(cells.problem, case when cells.days is null and not cells.has_time then 'it has no day' end) as fault
    from {{ ref('stg_cells') }} as cells
    inner join {{ ref('stg_fields') }} as fields on cells.field_id = fields.field_id
    where cells.role in ('status', 'support_flag')
),

keyed as (
    select
        cells.*,
        coalesce(spellings.level, regexp_replace(cells.cell, '^0*(\d+?)([.,]0*)?$', '\1')) as level
    from cells
    left join {{ ref('spellings') }} as spellings
        on
            spellings.vocabulary = case
                when cells.role = 'support_flag' then 'boolean'
                when cells.name = 'support' then 'event'
            end
            and spellings.spelling = {{ normalise_cell('cells.cell') }}
),

support as (
    select * from {{ ref('who_scales') }}
    where scale = 'support'
),

scores as (
    select
        keyed.*,
        scales.who_low,
        scales.who_high,
        coalesce(keyed.fault, case when scales.level is null then 'it is not a level of ' || keyed.name end)
            as rejection
    from keyed
    left join {{ ref('who_scales') }} as scales on keyed.name = scales.scale and keyed.level = scales.level
    where keyed.role = 'status'
),

-- A row of yes/no flags is at least its highest "yes". It may be as high as any support that it does not rule
-- out: a blank flag, or oxygen, high flow or ventilation where the table has no such column.
flag_rows as (
    select
        keyed.file_id,
        keyed.source_row,
        keyed.dataset,
        keyed.patient_key,
        keyed.days,
        keyed.day,
        keyed.instant,
        first(keyed.field_id order by keyed.level in ('true', 'false') nulls last, keyed.field_id) as field_id,
        first(keyed.written order by keyed.level in ('true', 'false') nulls last, keyed.field_id) as written,
        max(support.who_low) filter (where keyed.level = 'true' and keyed.name <> 'discharge') as highest_yes,
        max(support.who_high) filter (where keyed.level is distinct from 'false') as highest_possible,
        bool_or(keyed.level = 'true' and keyed.name = 'discharge') as is_at_home,
        list(support.who_low) as levels_asked,
        coalesce(
            min(keyed.fault),
            case when bool_or(keyed.level not in ('true', 'false')) then 'it is neither yes nor no' end
        ) as rejection
    from keyed
    inner join support on keyed.name = support.level
    group by all
    having count(keyed.written) > 0
),

flags as (
    select
        flag_rows.*,
        coalesce(flag_rows.highest_yes, resting.who_low) as who_low,
        case
            when flag_rows.is_at_home and flag_rows.highest_yes is null then resting.who_high
            else greatest(flag_rows.highest_possible, resting.who_high, (
                select max(support.who_high) from support
                where
                    support.level in ('oxygen', 'high_flow', 'ventilation')
                    and not list_contains(flag_rows.levels_asked, support.who_low)
            ))
        end as who_high
    from flag_rows
    inner join support as resting on resting.level = case when flag_rows.is_at_home then 'discharge' else 'none' end
)

{% for statuses in ('scores', 'flags') %}
    select
        field_id,
        source_row,
        dataset,
        patient_key,
        written,
        who_low,
        who_high,
        days,
        day,
        instant,
        coalesce(
            rejection,
            case when who_low = 10 and days < 0 then 'this death is dated before the patient''s index time' end
        ) as problem
    from {{ statuses }}
    {{ 'union all' if not loop.last }}
{% endfor %}
