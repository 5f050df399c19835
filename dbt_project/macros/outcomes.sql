{# The columns of int_outcome_plans (`plans`) that `classify_windows` reads. #}
{% macro select_window_plan() -%}
    plans.outcome,
    plans.in_hospital,
    coalesce(plans.within_days, 'infinity'::double) as horizon,
    -- Someone still in hospital when the data were cut has no in-hospital outcome yet.
    plans.after_follow_up = 'event_free' and (plans.within_days is not null or not plans.records_discharge)
        as is_assumed_well
{%- endmacro %}

{# `windows`, with how and when each ended. All of its times count from the window's start, and its end is included. #}
{% macro classify_windows(windows) -%}
    (
        select
            *,
            least(death_days, competing_days, case when in_hospital then discharge_days end) as closed_days,
            closed_days is null and (has_died or has_competing_event or (in_hospital and is_discharged))
                as is_close_undated,
            case
                when event_days <= horizon or (has_happened and isinf(horizon)) then 'event'
                when possible_days <= horizon then 'unknown'
                -- A death after follow-up for the event has ended does not show that the event had not come first.
                when followed_days < least(closed_days, horizon) then 'censored'
                when closed_days <= horizon or is_close_undated then 'competing'
                when follow_up_days >= horizon or is_assumed_well then 'event_free'
                when follow_up_days is not null then 'censored'
                else 'unknown'
            end as ending,
            case when ending = 'event' then 1 when ending in ('competing', 'event_free') then 0 end::double as value,
            case ending
                when 'event' then event_days
                when 'competing' then closed_days
                when 'event_free' then nullif(horizon, 'infinity'::double)
                when 'censored' then follow_up_days
            end as days
        from {{ windows }}
    )
{%- endmacro %}

{# One row per patient_key and outcome of `parts`, which has the value, ending and days of each part of an `any_of`. #}
{% macro combine_parts(parts) -%}
    (
        select
            patient_key,
            outcome,
            value,
            case
                when value = 1 then 'event'
                when value = 0 then coalesce(last_ending, 'event_free')
                when is_censored then 'censored'
                else 'unknown'
            end as ending,
            case when value = 1 then event_days when value = 0 then last_days when is_censored then censored_days end
                as days
        from (
            select
                parts.patient_key,
                parts.outcome,
                case when bool_or(parts.value = 1) then 1 when count(parts.value) = count(*) then 0 end::double as value,
                -- One undated part leaves the time of the first unknown.
                arg_min_null(parts.days, coalesce(parts.days, -1)) filter (where parts.value = 1) as event_days,
                max(parts.days) as last_days,
                arg_max(parts.ending, (parts.days, parts.ending)) filter (where parts.days is not null) as last_ending,
                bool_and(coalesce(parts.ending = 'censored', false)) filter (where parts.value is null) as is_censored,
                min(parts.days) filter (where parts.value is null) as censored_days
            from {{ parts }} as parts
            group by all
        )
    )
{%- endmacro %}

{# One row per row of `fields` and event that its mapping declares, under the event's standard name. #}
{% macro select_declared_events(fields) -%}
    (
        select
            declared.dataset,
            declared.file_id,
            coalesce(spellings.level, {{ normalise_spelling('declared.spelling') }}) as event
        from (select dataset, file_id, unnest(declared_events) as spelling from {{ fields }}) as declared
        left join {{ ref('spellings') }} as spellings
            on spellings.vocabulary = 'event' and spellings.spelling = {{ normalise_spelling('declared.spelling') }}
    )
{%- endmacro %}
