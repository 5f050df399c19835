{#
    Fills in what can be computed from a patient's other values; a recorded value always wins.
    `patients` has a column per variable. Observed and imputed values both pass through here.
    A result outside the variable's possible range is missing, and is listed in the column `_rejected_values`.
    Working names begin with an underscore, which no variable's can.
    `is_one_moment` says that each row's values were recorded together, which PaO2/FiO2 requires.
#}
{% macro add_derived_values(patients, is_one_moment=false) %}
{% set formulas = {
    'bmi': 'round(weight / pow(height / 100, 2), 9)',
    'mean_arterial_pressure': '(systolic_bp + 2 * diastolic_bp) / 3',
    'neutrophil_lymphocyte_ratio': 'round(neutrophils / nullif(lymphocytes, 0), 9)',
    'lymphocyte_percent': 'round(100 * lymphocytes / nullif(white_cells, 0), 9)',
    'egfr': "case when ranges['egfr'] is null then " ~ compute_ckd_epi('ckd_epi_2021') ~ ' end',
    'egfr_2009': "coalesce(egfr, case when ranges['egfr'] is null then " ~ compute_ckd_epi('ckd_epi_2009') ~ ' end)',
} %}
{% if is_one_moment %}
    {% do formulas.update({'pao2_fio2': 'round(arterial_po2 / fio2, 9)'}) %}
{% endif %}
{% set drugs = ('dopamine', 'dobutamine', 'epinephrine', 'norepinephrine') %}

with computed as (
    select
        patients.*,
        {% for name, formula in formulas.items() %}
            case when {{ name }} is null then {{ formula }} end as _{{ name }},
        {% endfor %}
        {{ find_band('gcs', '_levels') }}.avpu as _avpu,
        _devices.is_ventilated as _is_ventilated
    from {{ patients }} as patients
    cross join (
        select factor as _umol_per_mg from {{ ref('units') }} where variable = 'creatinine' and unit = 'mg/dL'
    )
    {% for version in (2009, 2021) %}
        left join {{ ref('egfr_equations') }} as ckd_epi_{{ version }}
            on patients.sex = ckd_epi_{{ version }}.sex and ckd_epi_{{ version }}.version = {{ version }}
            and patients.age >= ckd_epi_{{ version }}.lowest_age
    {% endfor %}
    left join {{ ref('ventilation_devices') }} as _devices on patients.oxygen_device = _devices.device
    cross join (select list(_level) as _levels from {{ ref('consciousness_levels') }} as _level)
),

arithmetic as (
    select
        computed.* exclude (_{{ formulas | join(', _') }}, _avpu, _is_ventilated) replace (
            {% for name in formulas %}
                coalesce({{ name }}, case when {{ is_within_limits(name) }} then _{{ name }} end) as {{ name }},
            {% endfor %}
            -- A record of one running drug lists them all.
            {% for drug in drugs %}
                coalesce(
                    {{ drug }}, case when not on_vasopressors or greatest({{ drugs | join(', ') }}) > 0 then 0 end
                ) as {{ drug }},
            {% endfor %}
            coalesce(ventilated, _is_ventilated) as ventilated,
            coalesce(altered_consciousness, list_bool_or([avpu <> 'alert', confusion, _avpu <> 'alert']))
                as altered_consciousness,
            coalesce(
                avpu,
                case
                    when confusion and (_avpu = 'alert' or coalesce(gcs, ranges['gcs'][1]) is null) then 'confused'
                    else _avpu
                end
            ) as avpu,
            -- A reported eGFR of ">90" stands for both versions.
            case
                when egfr_2009 is null and ranges['egfr'] is not null
                    then map_concat(map {'egfr_2009': ranges['egfr']}, ranges)
                else ranges
            end as ranges
        ),
        case
            when {% for name in formulas %}not {{ is_within_limits(name) }}{{ ' or ' if not loop.last }}{% endfor %}
                then list_filter([
                    {% for name in formulas %}
                        case
                            when not {{ is_within_limits(name) }} then {'variable': '{{ name }}', 'value': _{{ name }}}
                        end,
                    {% endfor %}
                ], lambda _each: _each is not null)
        end as _rejected_values
    from computed
    cross join (
        select
            {% for name in formulas %}
                min(lowest) filter (where variable = '{{ name }}') as _lowest_{{ name }},
                min(highest) filter (where variable = '{{ name }}') as _highest_{{ name }},
            {% endfor %}
        from {{ ref('variables') }}
    )
),

bmi_classes as (
    select
        list(_class) as _classes,
        min(bmi_from) filter (where is_obese) as _obese_from
    from {{ ref('bmi_categories') }} as _class
),

with_bmi_category as (
    select
        arithmetic.* replace (
            coalesce(bmi_category, {{ find_band('bmi', '_classes') }}.bmi_category) as bmi_category,
            -- A range such as ">30" settles obesity, though not its class.
            coalesce(
                obesity,
                case when ranges['bmi'][1] >= _obese_from then true when ranges['bmi'][2] < _obese_from then false end
            ) as obesity
        )
    from arithmetic
    cross join bmi_classes
),

with_obesity as (
    select
        with_bmi_category.* replace (
            coalesce(obesity, classes.is_obese) as obesity,
            coalesce(with_bmi_category.bmi_category, 'unknown') as bmi_category
        )
    from with_bmi_category
    left join {{ ref('bmi_categories') }} as classes on with_bmi_category.bmi_category = classes.bmi_category
)

select
    with_obesity.* replace (
        coalesce(
            comorbidity_count,
            {% for variable in get_variables() if variable['variable'] == 'comorbidity_count' %}
                {{ variable['derived_from'].split() | join('::integer + ') }}::integer,
            {% endfor %}
            null
        ) as comorbidity_count
    )
from with_obesity

{% endmacro %}

{% macro is_within_limits(variable) -%}
    (_{{ variable }} between _lowest_{{ variable }} and _highest_{{ variable }})
{%- endmacro %}

{% macro compute_ckd_epi(equation) -%}
    {%- set ratio -%} creatinine / _umol_per_mg / {{ equation }}.creatinine_knot_mg_dl {%- endset -%}
    {{ equation }}.constant
    * pow({{ ratio }}, case when {{ ratio }} < 1 then {{ equation }}.exponent_below else {{ equation }}.exponent_above end)
    * pow({{ equation }}.age_base, age)
    * {{ equation }}.sex_factor
    * case when ethnicity = 'black' then {{ equation }}.black_factor else 1 end
{%- endmacro %}

{# The seed row, from a list of them, whose band holds the variable's value or its whole range. #}
{% macro find_band(variable, bands) -%}
    (list_filter(
        {{ bands }},
        lambda _band: coalesce({{ variable }}, ranges['{{ variable }}'][1]) >= _band.{{ variable }}_from
        and coalesce({{ variable }}, ranges['{{ variable }}'][2]) < _band.{{ variable }}_below
    )[1])
{%- endmacro %}
