{# Variables that change too slowly to expire during a stay. #}
{% macro get_stable_variables() %}
    {{ return([
        'age', 'sex', 'ethnicity', 'hispanic_origin', 'blood_group', 'smoking', 'height', 'weight', 'bmi',
        'bmi_category', 'clinical_frailty_scale', 'hypercapnic_target', 'hypertension', 'diabetes', 'obesity',
        'cardiovascular_disease', 'coronary_artery_disease', 'chronic_lung_disease', 'copd', 'asthma', 'sleep_apnoea',
        'chronic_kidney_disease', 'liver_disease', 'dementia', 'neurological_disease', 'connective_tissue_disease',
        'inflammatory_bowel_disease', 'hiv', 'cancer', 'transplant', 'immunosuppression', 'pregnancy',
        'chronic_disease', 'comorbidity_count', 'surgical_status', 'pre_icu_stay', 'aids', 'metastatic_cancer',
        'haematological_cancer', 'severe_organ_insufficiency'
    ]) }}
{% endmacro %}

{# What a patient breathes. Each but the device follows from the others. #}
{% macro get_oxygen_variables() %}
    {{ return(['on_oxygen', 'fio2', 'oxygen_flow', 'oxygen_device']) }}
{% endmacro %}

{# The variables from which `name` is derived, directly or not. `variables` maps names to rows of get_variables. #}
{% macro list_derivation_inputs(name, variables) %}
    {% set found = [name] %}
    {# The loop also reaches the names that it appends. #}
    {% for each in found %}
        {% set direct = 'spo2 on_oxygen' if each == 'spo2_room_air' else variables.get(each, {}).get('derived_from') %}
        {% do found.extend((direct or '').split() | reject('in', found) | list) %}
    {% endfor %}
    {{ return(found[1:]) }}
{% endmacro %}

{# The variables whose readings can give a reading of `name`, itself included. #}
{% macro list_series_sources(name, variables) %}
    {% set sources = [name] + list_derivation_inputs(name, variables) %}
    {% set needs_oxygen = sources | select('in', get_oxygen_variables()[:3]) | list %}
    {{ return((sources + (get_oxygen_variables() if needs_oxygen else [])) | unique | list) }}
{% endmacro %}

{#
    The readings of the variables `names` in `scope`, derived ones included: one row per patient, variable, time, and
    time at which it became known. `low` and `high` bound the value, and are a ranked category's severity. Where
    `n` readings share a row, they are its mean (the worst of a boolean or category), while min_, max_ and sum_
    cover each reading. `repeats` makes one reading of them. `mapped` lists the variables that some file has.
#}
{% macro select_series(names, scope, variables, mapped) %}
{% set sources, targets = [], {} %}
{% for name in names %}
    {% do sources.extend(list_series_sources(name, variables)) %}
    {% if list_derivation_inputs(name, variables) and list_series_sources(name, variables)[1:] | select('in', mapped) | list %}
        {% do targets.update({name: list_derivation_inputs(name, variables)}) %}
    {% endif %}
{% endfor %}
{% set has_oxygen = 'on_oxygen' in sources and get_oxygen_variables() | select('in', mapped) | list %}
{% set inexact = get_irregular_variables()['ranges']
    + variables.values() | selectattr('type', '==', 'category') | map(attribute='variable') | list %}
{% set exact_sources = sources | unique | reject('in', inexact) | list %}

with recorded as {{ 'materialized' if has_oxygen or targets }} (
    {% for is_exact, part in ((true, exact_sources), (false, sources | unique | reject('in', exact_sources) | list)) if part %}
        select * from ({{ select_recorded_series(part, scope, is_exact) }})
        {{ 'union all' if not loop.last }}
    {% endfor %}
),

measured as {{ 'materialized' if has_oxygen and targets }} (
    select * from recorded
    {% if has_oxygen %}
        union all by name
        {{ select_derived_readings(select_oxygen_series('recorded'), 'recorded') }}
    {% endif %}
)

select * from measured
{% if targets %}
    union all by name
    {{ select_derived_readings(select_moment_values('measured', targets, variables), 'measured') }}
{% endif %}
{% endmacro %}

{# `is_exact` says that none of `names` has a range or a label, which halves the work of grouping them. #}
{% macro select_recorded_series(names, scope, is_exact) %}
{% set fields = ref('stg_fields') %}
{% set has_median = fetch_rows('select 1 from ' ~ fields ~ " where repeats = 'median' limit 1", [fields]) %}

with fields as (
    select
        fields.field_id,
        fields.is_dated,
        fields.is_by_person,
        min(fields.repeats) over (partition by fields.dataset, fields.name) as shared_repeats,
        coalesce(shared_repeats, if(variables.type = 'number', 'mean', 'max'))
            ::enum('mean', 'median', 'min', 'max', 'sum', 'any', 'all') as rule
    from {{ fields }} as fields
    left join {{ ref('stg_variables') }} as variables on fields.name = variables.variable
),

readings as (
    select * from {{ ref('stg_readings') }}
    where rejection is null and variable in ({{ quote_literals(names) }})
    {% if 'who_score' in names %}
        union all by name
        {{ select_status_readings() }}
    {% endif %}
),

timed as (
    select
        readings.patient_key,
        readings.variable::enum({{ quote_literals(names) }}) as variable,
        fields.is_by_person,
        fields.shared_repeats is not null as is_combined,
        fields.rule,
        {{ convert_to_seconds('readings.days') }} as seconds,
        -- Times of day still order a day's readings where the index has a date alone.
        coalesce(
            case
                when patients.index_instant is null and readings.instant is not null
                    then date_diff('second', patients.index_at, readings.measured_at)
            end,
            seconds
        ) as order_seconds,
        -- An undated value is always known. Beside an index with a time of day, a date stands for the end of its day.
        case
            when not fields.is_dated then -{{ get_unlimited_seconds() }}
            else greatest(
                seconds,
                {{ convert_to_seconds('readings.available_days') }},
                case
                    when {{ is_date_only('readings.days', 'readings.instant') }}
                        then seconds + 86399 - patients.index_clock_seconds
                end
            )
        end as known_seconds,
        case when readings.end_days > readings.days then {{ convert_to_seconds('readings.end_days') }} end as end_seconds,
        {% if is_exact %}
            readings.value as low
        {% else %}
            coalesce(readings.value, readings.low, ranks.severity) as low,
            coalesce(readings.value, readings.high, ranks.severity) as high,
            case when readings.value is null and readings.low is null then readings.label end as label
        {% endif %}
    from readings
    inner join fields on readings.field_id = fields.field_id
    inner join {{ select_index_times() }} as patients on readings.patient_key = patients.patient_key
    {% if not is_exact %}
        left join {{ ref('level_ranks') }} as ranks on readings.variable = ranks.variable and readings.label = ranks.level
    {% endif %}
),

grouped as (
    select
        patient_key,
        variable,
        seconds,
        order_seconds,
        known_seconds,
        end_seconds,
        is_combined,
        count(*) as n,
        {% for bound in ('low', 'high') %}
            {% set value = 'readings.' ~ ('low' if is_exact else bound) %}
            if(n = 1, min({{ value }}), {{ combine_repeats(value, 'rule', has_median) }}) as {{ bound }},
            min({{ value }}) as min_{{ bound }},
            max({{ value }}) as max_{{ bound }},
            sum({{ value }}) as sum_{{ bound }},
        {% endfor %}
        {% if is_exact %}
            null::varchar as label
        {% else %}
            case
                when min(readings.label) = max(readings.label) then min(readings.label)
                when rule = 'min' then arg_min(readings.label, readings.low)
                else arg_max(readings.label, readings.low)
            end as label
        {% endif %}
    from ({{ select_records_in_scope('timed', scope, ('order_seconds', 'end_seconds')) }}) as readings
    group by patient_key, variable, seconds, order_seconds, known_seconds, end_seconds, is_combined, rule
)

select
    * exclude (is_combined) replace (
        variable::varchar as variable,
        {% for bound in ('low', 'high') %}
            {% for aggregate in ('min', 'max', 'sum') %}
                if(is_combined, {{ bound }}, {{ aggregate }}_{{ bound }}) as {{ aggregate }}_{{ bound }},
            {% endfor %}
        {% endfor %}
        if(is_combined, 1, n) as n
    )
from grouped
{% endmacro %}

{# The rows of the query `derived` as rows of a series, except where `series` has a recorded value, which wins. #}
{% macro select_derived_readings(derived, series) %}
select
    derived.* exclude (value),
    {% for column in ('low', 'high', 'min_low', 'min_high', 'max_low', 'max_high', 'sum_low', 'sum_high') %}
        derived.value as {{ column }},
    {% endfor %}
    (derived.value is not null or derived.label is not null)::integer as n
from ({{ derived }}) as derived
anti join {{ series }} as others
    on
        derived.patient_key = others.patient_key and derived.variable = others.variable
        and derived.order_seconds = others.order_seconds and derived.known_seconds >= others.known_seconds
{% endmacro %}

{# on_oxygen, fio2 and oxygen_flow at each time that `series` has any sign of what the patient breathed. #}
{% macro select_oxygen_series(series) %}
with signs as (
    select
        patient_key,
        seconds,
        order_seconds,
        known_seconds,
        max(end_seconds) as end_seconds,
        {% for name in get_oxygen_variables() %}
            {% set column = 'device_severity' if name == 'oxygen_device' else name %}
            max(low) filter (where variable = '{{ name }}' and low = high) as {{ column }},
            {{ column }} as highest_{{ column }},
        {% endfor %}
    from {{ series }}
    where variable in ({{ quote_literals(get_oxygen_variables()) }})
    group by patient_key, seconds, order_seconds, known_seconds
),

derived as (
    select
        patient_key,
        seconds,
        order_seconds,
        known_seconds,
        end_seconds,
        is_on_oxygen and not lag(is_on_oxygen) over (partition by patient_key order by order_seconds, known_seconds)
            as starts_oxygen,
        {{ render_oxygen_values() }}
    from ({{ select_oxygen_moments('signs') }})
)

-- A row with no value ends the FiO2 and flow of room air, when oxygen starts at an unknown dose.
select
    * exclude (starts_oxygen),
    null::varchar as label
from derived
where value is not null or starts_oxygen
{% endmacro %}

{#
    Derives each of `targets` (a map from its name to its inputs) at each time that `series` has one of its inputs.
    The others must be of the same time, but a stable or undated value holds, as does an oxygen setting for some hours.
    Only those, and intervals, take a default value: a measurement that was not made then gives no reading.
#}
{% macro select_moment_values(series, targets, variables) %}
{% set setting_hours = 4 %}
{% set input_names = targets.values() | sum(start=[]) | unique | list %}
{% set formulas = {'spo2_fio2': 'round(spo2 / fio2, 9)', 'spo2_room_air': 'case when not on_oxygen then spo2 end'} %}
{% set stable, settings = get_stable_variables(), get_oxygen_variables() + ['ventilated'] %}
{% set continuous = stable + settings + get_irregular_variables()['intervals'] %}

with inputs (target, variable) as (
    values
    {% for target, names in targets.items() %}
        {% for name in names %}({{ quote_literal(target) }}, {{ quote_literal(name) }}), {% endfor %}
    {% endfor %}
),

-- An undated value precedes every moment.
readings as (
    select
        *,
        known_seconds < seconds as is_undated,
        if(is_undated, known_seconds, order_seconds) as start_seconds,
        coalesce(end_seconds - 1, order_seconds + case
            when is_undated or variable in ({{ quote_literals(stable) }}) then {{ get_unlimited_seconds() }}
            when variable in ({{ quote_literals(settings) }}) then {{ setting_hours * 3600 }}
            else 0
        end) as holds_until
    from {{ series }}
    where variable in ({{ quote_literals(input_names) }})
    qualify row_number() over (partition by patient_key, variable, order_seconds order by known_seconds, end_seconds) = 1
),

-- A window carries the inputs forward: DuckDB can plan an `asof` join of CTEs as a nested loop.
carried as (
    select
        target,
        patient_key,
        max(seconds) as _seconds,
        max(order_seconds) as _order_seconds,
        {% for name in input_names %}
            last_value(
                first({
                    'value': {{ 'label' if variables[name]['type'] == 'category' else 'if(low = high, low, null)' }},
                    'known_seconds': known_seconds,
                    'holds_until': holds_until
                }) filter (where variable = {{ quote_literal(name) }})
                ignore nulls
            ) over by_time as input_{{ loop.index }},
        {% endfor %}
    from readings
    inner join inputs using (variable)
    group by target, patient_key, start_seconds
    window by_time as (partition by target, patient_key order by start_seconds rows unbounded preceding)
),

moments as (
    select
        target as _target,
        patient_key,
        _seconds,
        _order_seconds,
        {% for name in input_names %}
            if(input_{{ loop.index }}.holds_until >= _order_seconds, input_{{ loop.index }}.value, null)
                as {{ quote_identifier(name) }},
        {% endfor %}
        greatest(
            {% for name in input_names %}
                if(input_{{ loop.index }}.holds_until >= _order_seconds, input_{{ loop.index }}.known_seconds, null),
            {% endfor %}
            -{{ get_unlimited_seconds() }}
        ) as _known_seconds
    from carried
),

moment_values as (
    select
        moments._target,
        moments._seconds,
        moments._order_seconds,
        moments._known_seconds,
        {{ render_patient_columns('moments.patient_key') }},
        {% for name, each in variables.items() %}
            {{ 'moments.' ~ quote_identifier(name) if name in input_names else 'null' }}::{{ get_sql_type(each['type']) }}
                as {{ quote_identifier(name) }},
        {% endfor %}
        moments._seconds / 3600 as hours_from_index,
        null::map(varchar, double[]) as ranges,
        null::varchar[] as _defaulted
    from moments
    inner join {{ ref('stg_patients') }} as patients on moments.patient_key = patients.patient_key
),

derived as (
    select
        patient_key,
        _target as variable,
        _seconds as seconds,
        _order_seconds as order_seconds,
        _known_seconds as known_seconds,
        case _target
            {% for name in targets %}
                when {{ quote_literal(name) }} then
                    {{ 'null' if variables[name]['type'] == 'category' else formulas.get(name, quote_identifier(name)) }}::double
            {% endfor %}
        end as _value,
        case _target
            {% for name in targets %}
                when {{ quote_literal(name) }} then
                    {{ render_column(variables[name]) if variables[name]['type'] == 'category' else 'null::varchar' }}
            {% endfor %}
        end as _label
    from ({{ add_computed_values('moment_values', continuous | reject('in', targets) | list, is_one_moment=true) }})
)

select
    derived.* exclude (_value, _label),
    coalesce(derived._value, ranks.severity) as value,
    derived._label as label
from derived
left join {{ ref('level_ranks') }} as ranks on derived.variable = ranks.variable and derived._label = ranks.level
where derived._value is not null or derived._label is not null
{% endmacro %}
