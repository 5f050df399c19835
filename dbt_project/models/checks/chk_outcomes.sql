-- Stops the build where an outcome that the study asks for cannot be right as declared.
-- depends_on: {{ ref('chk_baseline') }}
{{ config(post_hook='{{ wardhouse.raise_check_errors() }}') }}

with required as (
    select
        dataset,
        outcome
    from {{ ref('int_analysis_outcomes') }}
    where is_required
),

definitions as (
    select * from {{ ref('stg_outcome_definitions') }}
),

mentions as (
    select
        outcome,
        unnest(any_of || list_filter([among], lambda name: name is not null)) as named
    from definitions
),

competing as (
    select
        *,
        unnest(competing_events) as event
    from definitions
),

misnamed as (
    select
        mentions.*,
        case
            when definitions.outcome is null
                then 'no outcome has that name. Did you mean ''' || (
                    select arg_min(known.outcome, (levenshtein(known.outcome, lower(mentions.named)), known.outcome))
                    from definitions as known
                    where known.outcome <> mentions.outcome
                ) || '''?'
            when not definitions.is_binary then 'that is not a yes/no outcome.'
            when definitions.any_of <> [] or definitions.among is not null
                then 'that has an any_of or an among of its own; name its parts.'
        end as problem
    from mentions
    left join definitions on mentions.named = definitions.outcome
)

select distinct printf('The outcome %s names ''%s'', but %s', outcome, named, problem) as message
from misnamed
where problem is not null

union all

select
    printf(
        'The outcome %s lists ''%s'' under competing_events, but that event is the outcome itself.',
        competing.outcome, competing.event
    ) as message
from competing
left join {{ ref('who_scales') }} as support on support.scale = 'support' and competing.event = support.level
where list_contains(competing.events, competing.event) or support.who_low >= competing.at_least

union all

select
    printf(
        'The dataset ''%s'' cannot give %s: %s.',
        dataset, string_agg(outcome, ', ' order by outcome), arg_min(doubt, outcome)
    ) as message
from {{ ref('int_outcome_coverage') }}
where doubt is not null and (is_declared or (dataset, outcome) in (select (dataset, outcome) from required))
group by dataset, regexp_replace(doubt, '\d+', '', 'g')

union all

select
    min(
        coalesce(
            {{ format_cell_location('outcomes.source_row') }},
            'A derived value in the dataset ''' || outcomes.dataset || ''''
        )
        || printf(': ''%s'' cannot be the outcome %s, because %s', outcomes.label, outcomes.outcome, outcomes.problem)
    ) || {{ format_remaining_count('count(*)') }} || '.' as message
from {{ ref('int_variable_outcomes') }} as outcomes
left join {{ ref('stg_fields') }} as fields on outcomes.field_id = fields.field_id
where outcomes.problem is not null
group by outcomes.dataset, outcomes.outcome
