{# An aggregate: the values of one time, combined as the `repeats` key in `rule` says. Null with no rule.
   The median keeps every value in memory, so a caller that has no such rule leaves it out. #}
{% macro combine_repeats(value, rule, with_median=true) -%}
    case
        when {{ rule }} in ('min', 'all') then min({{ value }})
        when {{ rule }} in ('max', 'any') then max({{ value }})
        when {{ rule }} = 'mean' then round(avg({{ value }}), 9)
        when {{ rule }} = 'sum' then round(sum({{ value }}), 9)
        {% if with_median %}
            when {{ rule }} = 'median' then round(median({{ value }}), 9)
        {% endif %}
    end
{%- endmacro %}

{# An aggregate over readings: the one value of `variable`, or its values combined by `repeats`, or else null. #}
{% macro resolve_repeats(variable, value='value') -%}
    {%- set own = "case when variable = '" ~ variable ~ "' then " ~ value ~ ' end' -%}
    case
        when min({{ own }}) = max({{ own }}) then min({{ own }})
        else {{ combine_repeats(own, "min(case when variable = '" ~ variable ~ "' then repeats end)") }}
    end
{%- endmacro %}

{# Every reading that could be a baseline. A derived one has no field_id, and names its record as its origin. #}
{% macro select_baseline_candidates() -%}
    (
        select *, field_id as origin_field_id, source_row as origin_row from {{ ref('int_window_readings') }}
        union all by name
        select * exclude (contradicts_flag) from {{ ref('int_oxygen_readings') }}
    )
{%- endmacro %}
