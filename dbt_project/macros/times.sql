{# Calendar days from the index day, which is day 0. #}
{% macro compute_calendar_day(clock, day_number) -%}
    coalesce(date_diff('day', index_at::date, {{ clock }}::date), floor({{ day_number }}))::integer
{%- endmacro %}

{# Elapsed days where both times are known to the minute, and otherwise calendar days. #}
{% macro compute_elapsed_days(clock, instant, day_number) -%}
    coalesce(
        date_diff('second', index_instant, {{ instant }}) / 86400,
        date_diff('day', index_at::date, {{ clock }}::date),
        {{ day_number }}
    )
{%- endmacro %}

{# The time at a number of `days`, in whole seconds, after `start`. #}
{% macro add_days(start, days) -%}
    ({{ start }} + to_microseconds(round({{ days }} * 86400)::bigint * 1000000))
{%- endmacro %}

{# Compares instants where both records have one, and otherwise days. Null if either is undated. #}
{% macro is_after(record, other_prefix) -%}
    coalesce({{ record }}.instant > {{ other_prefix }}_instant, {{ record }}.day > {{ other_prefix }}_day)
{%- endmacro %}

{% macro is_in_baseline_window(reading, window_days) -%}
    ({{ reading }}.days <= {{ window_days }} and ({{ reading }}.days >= -({{ window_days }}) or {{ reading }}.is_flagged))
{%- endmacro %}

{# A flagged reading, then the closest to the index time, the earlier, and a recorded before a derived one. The rest
   only keeps row order from deciding among readings of one time, which int_combined_readings then compares. #}
{% macro render_baseline_order() -%}
    is_flagged desc, abs(days), days, instant nulls first, field_id is null, low is not null, coalesce(value, low), label
{%- endmacro %}
