{#
    `recorded`, with `is_on_oxygen` and `breathed_fio2`. It has a row per moment, with on_oxygen, fio2, oxygen_flow
    and device_severity, and the highest_ of each, which stands in where that moment's records disagree.
#}
{% macro select_oxygen_moments(recorded) %}
with devices as (
    select
        devices.*,
        ranks.severity
    from {{ ref('oxygen_devices') }} as devices
    inner join {{ ref('level_ranks') }} as ranks on ranks.variable = 'oxygen_device' and devices.device = ranks.level
)

select
    recorded.*,
    list_bool_or([
        coalesce(recorded.on_oxygen, recorded.highest_on_oxygen) = 1,
        coalesce(recorded.fio2, recorded.highest_fio2) > air.fio2_base,
        coalesce(recorded.oxygen_flow, recorded.highest_oxygen_flow) > 0,
        coalesce(recorded.device_severity, recorded.highest_device_severity) > air.severity
    ]) as is_on_oxygen,
    coalesce(
        recorded.fio2,
        case when not is_on_oxygen then air.fio2_base end,
        case
            when devices.device <> air.device
                then round(devices.fio2_base + devices.fio2_per_litre * recorded.oxygen_flow, 9)
        end
    ) as breathed_fio2
from {{ recorded }} as recorded
inner join devices as air on air.device = 'room_air'
left join devices
    on
        recorded.device_severity = devices.severity
        and recorded.oxygen_flow >= devices.flow_from and recorded.oxygen_flow < devices.flow_below
{% endmacro %}

{# The columns `variable` and `value`, which make three readings of each row of select_oxygen_moments. #}
{% macro render_oxygen_values() -%}
    unnest(['on_oxygen', 'fio2', 'oxygen_flow']) as variable,
    unnest([is_on_oxygen::double, breathed_fio2, case when not is_on_oxygen then 0 end]) as value
{%- endmacro %}
