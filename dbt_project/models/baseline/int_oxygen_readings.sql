-- Readings derived from what a patient was breathing at one moment: on_oxygen, fio2 and oxygen_flow, and for an
-- SpO2 or PaO2 taken then, spo2_room_air, spo2_fio2 and pao2_fio2. A recorded FiO2 wins over one from device and flow.
{% set pairing_hours = 1 %}

with readings as (
    select
        readings.*,
        fields.is_dated,
        fields.repeats,
        ranks.severity,
        -- Where only the day is known, the rows of a wide file are still separate moments.
        case
            when fields.is_wide and fields.is_dated and readings.instant is null
                then [fields.file_id, readings.source_row]
        end as moment
    from {{ ref('int_window_readings') }} as readings
    inner join {{ ref('stg_fields') }} as fields on readings.field_id = fields.field_id
    left join {{ ref('level_ranks') }} as ranks on readings.variable = ranks.variable and readings.label = ranks.level
    where readings.variable in ('spo2', 'arterial_po2', 'on_oxygen', 'fio2', 'oxygen_flow', 'oxygen_device')
),

recorded as (
    select
        patient_key,
        days,
        day,
        instant,
        is_dated,
        moment,
        bool_or(is_flagged) as is_flagged,
        min({ 'has_no_rule': repeats is null, 'field_id': field_id, 'source_row': source_row }) as origin,
        -- Records that disagree, with no `repeats`, leave a value unknown. Any sign of oxygen still rules out room air.
        {% for variable in ('on_oxygen', 'fio2', 'oxygen_flow') %}
            {{ resolve_repeats(variable) }} as {{ variable }},
            max(case when variable = '{{ variable }}' then value end) as highest_{{ variable }},
        {% endfor %}
        {{ resolve_repeats('oxygen_device', 'severity') }} as device_severity,
        max(severity) as highest_device_severity
    from readings
    where variable not in ('spo2', 'arterial_po2')
    group by patient_key, days, day, instant, is_dated, moment
),

moments as (
    {{ select_oxygen_moments('recorded') }}
),

-- An undated record, such as a column of the patients table, describes the baseline SpO2 or PaO2 and no other.
saturations as (
    select
        *,
        row_number() over (partition by patient_key, variable order by {{ render_baseline_order() }}) = 1 as is_baseline
    from readings
    where
        variable in ('spo2', 'arterial_po2') and value is not null
        and patient_key in (select patient_key from moments)
),

paired as (
    select
        saturations.*,
        moments.is_on_oxygen,
        moments.breathed_fio2
    from saturations
    inner join moments on saturations.patient_key = moments.patient_key
    where
        case
            when not moments.is_dated then saturations.is_baseline
            when not saturations.is_dated then true
            else coalesce(
                abs(date_diff('second', saturations.instant, moments.instant)) <= {{ pairing_hours }} * 3600,
                saturations.day = moments.day
            )
        end
    qualify row_number() over (
        partition by saturations.patient_key, saturations.field_id, saturations.source_row
        order by
            moments.is_dated desc,
            moments.moment is distinct from saturations.moment asc,
            coalesce(
                abs(date_diff('second', saturations.instant, moments.instant)) / 86400,
                abs(moments.days - saturations.days)
            ) asc,
            moments.days asc, moments.is_on_oxygen desc, moments.breathed_fio2 desc
    ) = 1
),

derived as (
    select
        patient_key,
        days,
        instant,
        is_flagged,
        origin.field_id as origin_field_id,
        origin.source_row as origin_row,
        is_on_oxygen and on_oxygen = 0 as contradicts_flag,
        {{ render_oxygen_values() }}
    from moments
    union all by name
    select
        patient_key,
        days,
        instant,
        is_flagged,
        field_id as origin_field_id,
        source_row as origin_row,
        unnest(['spo2_room_air', case when variable = 'spo2' then 'spo2_fio2' else 'pao2_fio2' end]) as variable,
        unnest([
            case when variable = 'spo2' and not is_on_oxygen then value end, round(value / breathed_fio2, 9)
        ]) as value
    from paired
)

select derived.* from derived
inner join {{ ref('variables') }} as limits on derived.variable = limits.variable
where
    derived.value is not null
    and (derived.variable <> 'pao2_fio2' or derived.value between limits.lowest and limits.highest)
