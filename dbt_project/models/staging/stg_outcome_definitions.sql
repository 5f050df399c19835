-- One row per outcome: the study's own, and the standard ones that it does not replace. A dataset's
-- restatement of one is a further row, with that `dataset`.

with declared as (
    select
        * exclude (until),
        until as until_events,
        true as is_declared
    from {{ source('raw', 'outcomes') }}
),

definitions as (
    select * from declared
    union all by name
    select
        * exclude (event),
        list_filter([event], lambda name: name is not null) as events,
        []::varchar[] as worst_to_best,
        false as is_declared
    from {{ ref('standard_outcomes') }}
    where outcome not in (select outcome from declared)
),

clinical as (
    select map(list(spelling), list(level)) as event_names
    from {{ ref('spellings') }}
    where vocabulary = 'event'
),

named as (
    select
        definitions.* replace (
            {% for column in ('events', 'competing_events', 'days_from', 'until_events') %}
                list_sort(list_distinct(list_transform(
                    coalesce({{ column }}, []),
                    lambda name: coalesce(
                        event_names[{{ normalise_spelling('name') }}], {{ normalise_spelling('name') }}
                    )
                ))) as {{ column }},
            {% endfor %}
            coalesce(any_of, []) as any_of,
            coalesce(free_days, false) as free_days
        )
    from definitions
    cross join clinical
)

-- Deterioration is a WHO level, reached by any means, and not only an event of that name.
select
    named.* replace (
        least(named.at_least, support.who_low) as at_least,
        -- Every event that the outcome reads, other than competing events.
        list_filter(named.events, lambda name: name <> 'deterioration')
        || list_filter(named.days_from, lambda name: name <> 'index') || named.until_events as events
    ),
    case
        when named.days_from <> [] or named.days_at_least is not null then named.more_than is not null
        else named.worst_to_best = [] and (named.status_on_day is null or named.at_least is not null)
    end as is_binary
from named
left join {{ ref('who_scales') }} as support
    on support.scale = 'support' and support.level = 'deterioration' and list_contains(named.events, 'deterioration')
