-- One row per recorded event. A row whose coded event is blank could be any of the coded events, and gives an
-- uncertain row for each. A row that says "alive" or "none" has no event, but shows that the patient was followed,
-- as the table's `follow_up_days` does.

with spellings as (
    select * from {{ ref('spellings') }}
),

fields as (
    select
        *,
        list_has_any(
            list_transform(declared_events, lambda code: {{ normalise_spelling('code') }}),
            (select list(spellings.spelling) from spellings where spellings.vocabulary = 'no_event')
        ) as has_code_for_no_event
    from {{ ref('stg_fields') }}
),

cells as (
    select
        cells.*,
        fields.ignores_events_before_index,
        cells.written is not null as is_certain,
        unnest(case
            when cells.role = 'follow_up' then ['none']
            when cells.name is not null then [cells.name]
            when cells.written is not null then [coalesce(cells.meaning, cells.written)]
            else fields.declared_events
        end) as spelling
    from {{ ref('stg_cells') }} as cells
    inner join fields on cells.field_id = fields.field_id
    where
        cells.role in ('event', 'follow_up')
        -- Neither a time nor an event means that nothing has happened yet, unless there is a code to say that.
        and (cells.written is not null or cells.has_time or not cells.is_dated or fields.has_code_for_no_event)
),

named as (
    select
        cells.*,
        case
            when no_events.spelling is null then coalesce(spellings.level, {{ normalise_spelling('cells.spelling') }})
        end as event
    from cells
    left join spellings
        on spellings.vocabulary = 'event' and spellings.spelling = {{ normalise_spelling('cells.spelling') }}
    left join spellings as no_events
        on
            no_events.vocabulary = 'no_event'
            and no_events.spelling = coalesce(spellings.level, {{ normalise_spelling('cells.spelling') }})
)

select
    named.field_id,
    named.source_row,
    named.dataset,
    named.patient_key,
    named.written,
    named.event,
    support.who_low,
    support.who_high,
    named.days,
    named.day,
    named.instant,
    named.clock_time as occurred_at,
    named.is_certain,
    coalesce(named.problem, case
        when named.follows_a_stay and named.event = 'discharge' and named.days = 0
            then
                'it is on the day that another stay of this person starts, and dates alone do not tell which stay it '
                || 'ends (map the discharges by id)'
    end) as problem
from named
left join {{ ref('who_scales') }} as support on support.scale = 'support' and named.event = support.level
-- Ignoring a death would count the patient as alive.
where
    not coalesce(
        (named.ignores_events_before_index and named.days < 0)
        -- At a transfer, the person's earlier stay ends at the moment that this one starts.
        or (named.follows_a_stay and named.event = 'discharge' and named.instant = named.index_instant),
        false
    )
    or (named.event = 'death' and named.is_certain) or named.role = 'follow_up'
